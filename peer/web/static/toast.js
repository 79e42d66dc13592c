// One passing message at the foot of the page.

import { byId, el, fill, single } from "./dom.js";

const SECONDS = 8;
let timer;

export function toast(message, undo) {
  const box = byId("toast");
  fill(box, el("p", null, message, undo && el("button", { onclick: single(undo) }, "Undo")));
  clearTimeout(timer);
  timer = setTimeout(() => fill(box), SECONDS * 1000);
}
