// A title that can be rated or marked where it stands, and every change taken back.

import { change } from "./api.js";
import { byId, el, fill, setText } from "./dom.js";
import { stars } from "./stars.js";
import { toast } from "./toast.js";
import { count, nameOf, titleOf } from "./words.js";

const STATES = { seen: "Seen", "not-interested": "Not interested", visited: "From your visits" };

export const UNMARKED = { state: null, value: null, private: false, shared: null };

// Somebody who asked for privacy must not lose it to a reload.
const privacy = byId("rate-privately");
privacy.checked = localStorage.getItem(privacy.id) === "true";
privacy.addEventListener("change", () => localStorage.setItem(privacy.id, privacy.checked));

function inWords(mark) {
  const rated = mark.state === "rated";
  const words = rated ? `Rated ${count(mark.value, "star")}${mark.private ? ", privately" : ""}` : STATES[mark.state];
  return mark.private && mark.shared ? `${words}. Your visits still share ${count(mark.shared, "star")}` : words;
}

/** Makes the peer hold `next` in place of `mark`, and returns what it now holds. */
async function store(mark, next) {
  const item = encodeURIComponent(mark.item);
  const names = { title: mark.title ?? "", aliases: mark.aliases };
  if (next.state === "rated") {
    return change("PUT", `ratings/${item}`, { value: next.value, private: next.private, ...names });
  }
  const marking = next.state === "seen" || next.state === "not-interested";
  // A mark never replaces a rating, so the rating has to go first.
  if (!marking || mark.state === "rated") await change("DELETE", `ratings/${item}`);
  return marking ? change("PUT", `marks/${item}`, { state: next.state, ...names }) : next;
}

/** A button whose label tells a screen reader which row it is in. */
export const action = (label, mark, onclick) =>
  el("button", { class: "quiet", "aria-label": `${label}: ${nameOf(mark)}`, onclick }, label);

/**
 * `mark` is kept up to date, and `note` stands under an unmarked title. `actions(mark, set, undo)`
 * gives the controls beside the stars; `undo` is null until something has changed.
 */
export function row(mark, note, actions = (_mark, _set, undo) => [undo]) {
  const earlier = [];
  const words = el("p", { class: "muted small" });
  const controls = el("div", { class: "actions" });
  const rating = stars(nameOf(mark), (value) => {
    const privately = privacy.checked && !byId("view-home").hidden;
    const wasPrivate = !mark.state && earlier.at(-1)?.state === "rated" && earlier.at(-1).private;
    set({ state: "rated", value, private: privately || wasPrivate || null }); // null: as it is
  });
  const what = el("div", { class: "what" }, titleOf(mark), words);
  const node = el("li", null, what, rating.node, controls);

  async function apply(next) {
    const before = { ...UNMARKED, ...mark };
    Object.assign(mark, await store(mark, next), { title: mark.title });
    return before;
  }

  async function set(next) {
    earlier.push(await apply(next));
    announce(undo);
  }

  // One step at a time: going straight back to the start could share what was since made private.
  async function undo() {
    if (!earlier.length) return;
    await apply(earlier.pop());
    announce();
  }

  function announce(takeBack) {
    show();
    toast(`${nameOf(mark)}: ${(inWords(mark) ?? "no rating").toLowerCase()}`, takeBack);
  }

  function show() {
    const changed = earlier.length > 0;
    const focused = controls.contains(document.activeElement);
    node.classList.toggle("changed", changed);
    setText(words, inWords(mark) ?? note);
    rating.show(mark.value);
    fill(controls, actions(mark, set, changed ? action("Undo", mark, undo) : null));
    const stop = controls.querySelector("input, button") ?? node.querySelector("[tabindex='0']");
    if (focused) stop.focus({ preventScroll: true });
  }

  show();
  return node;
}
