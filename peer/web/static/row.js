// A title that can be rated or marked where it stands, and every change taken back.

import { change } from "./api.js";
import { byId, el, fill, setText } from "./dom.js";
import { stars } from "./stars.js";
import { toast } from "./toast.js";
import { capital, markWords, nameOf, starWords, titleOf } from "./words.js";

export const UNMARKED = { state: null, value: null, private: false, shared: null };

// Somebody who asked for privacy must not lose it to a reload.
const privacy = byId("rate-privately");
privacy.checked = localStorage.getItem(privacy.id) === "true";
privacy.addEventListener("change", () => localStorage.setItem(privacy.id, privacy.checked));

function inWords(mark) {
  if (!mark.state) return null;
  const rated = mark.state === "rated";
  const words = rated ? `rated ${markWords(mark)}${mark.private ? ", privately" : ""}` : markWords(mark);
  if (!mark.shared || (mark.shared === mark.value && !mark.private)) return words;
  const seen = mark.state === "seen" && !mark.private;
  return `${words}, and ${seen ? "shared as" : "your visits share"} ${starWords(mark.shared)}`;
}

/** Makes the peer hold `next` in place of `mark`, and returns what it now holds. */
async function store(mark, next) {
  const item = encodeURIComponent(mark.item);
  const { aliases, creator, genres, domain } = mark;
  // With no `date` it is today. An undone change brings its own, or null.
  const about = { title: mark.title ?? "", aliases, creator, genres, domain, date: next.date, private: next.private };
  if (next.state === "rated") return change("PUT", `ratings/${item}`, { value: next.value, ...about });
  const marking = ["seen", "want", "not-interested"].includes(next.state);
  // A mark never replaces one that says more, so that has to go first.
  if (!marking || mark.state) await change("DELETE", `ratings/${item}`);
  return marking ? change("PUT", `marks/${item}`, { state: next.state, ...about }) : next;
}

/** Whether what is entered now is to stay private. Null leaves it as it is. */
export const privately = () => (privacy.checked && !byId("view-home").hidden) || null;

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
    const wasPrivate = !mark.state && earlier.at(-1)?.state === "rated" && earlier.at(-1).private;
    set({ state: "rated", value, private: wasPrivate || privately() });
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
    node.style.minHeight = `${node.getBoundingClientRect().height}px`; // or the rows below would move
    show();
    toast(`${nameOf(mark)}: ${inWords(mark) ?? "no rating"}`, takeBack);
  }

  function show() {
    const changed = earlier.length > 0;
    const focused = controls.contains(document.activeElement);
    node.classList.toggle("changed", changed);
    setText(words, mark.state ? [capital(inWords(mark)), mark.date].filter(Boolean).join(" · ") : note);
    rating.show(mark.value);
    fill(controls, actions(mark, set, changed ? action("Undo", mark, undo) : null));
    const stop = controls.querySelector("input, button") ?? node.querySelector("[tabindex='0']");
    if (focused) stop.focus({ preventScroll: true });
  }

  show();
  return node;
}
