// The banner for a peer of which the swarm holds a newer version, as after restoring a backup.

import { byId, fill } from "./dom.js";
import { change } from "./store.js";
import { withCode } from "./words.js";

const banner = byId("conflict");
let shown = null;

export function showConflict({ conflict }) {
  banner.hidden = !conflict;
  if (conflict && conflict !== shown) fill(byId("conflict-words"), withCode(conflict));
  shown = conflict;
}

for (const button of banner.querySelectorAll("button")) {
  button.addEventListener("click", () => change("POST", "conflict", { keep: button.value }));
}
