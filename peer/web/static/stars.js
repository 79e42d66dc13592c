// Half-star rating with one click, or with arrows and Enter, or with the keys 1 to 5.

import { el } from "./dom.js";
import { count } from "./words.js";

const HALVES = 10;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -HALVES, End: HALVES };

/** Returns the control, and `show(value)` to say what is stored. */
export function stars(name, rate) {
  const halves = Array.from({ length: HALVES }, (_, index) => {
    const value = (index + 1) / 2;
    const label = count(value, "star");
    return el("button", { "aria-label": label, title: label, onclick: () => rate(value) });
  });

  // The control is one stop for Tab, not ten. With no rating that is the whole, where Enter rates nothing.
  const stopAt = (stop) => [node, ...halves].forEach((one) => (one.tabIndex = one === stop ? 0 : -1));

  function onkeydown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const digit = /^[1-5]$/.test(event.key);
    if (!digit && !(event.key in STEPS)) return;
    event.preventDefault();
    const index = digit ? 2 * event.key - 1 : halves.indexOf(event.target) + STEPS[event.key];
    const half = halves[Math.max(0, Math.min(HALVES - 1, index))];
    stopAt(half);
    half.focus();
    if (digit) half.click();
  }

  function show(value) {
    const chosen = halves[Math.round(2 * value) - 1];
    for (const half of halves) half.setAttribute("aria-pressed", half === chosen);
    stopAt(chosen ?? node);
  }

  const attributes = { class: "stars", role: "toolbar", "aria-label": `Rate ${name}`, onkeydown };
  const node = el("div", attributes, halves);
  return { node, show };
}
