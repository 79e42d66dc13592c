// A title that can be rated or marked where it stands, and every change taken back.

import { byId, el, fill, remember, setText, single } from "./dom.js";
import { stars } from "./stars.js";
import { canUndo, change, store, undo } from "./store.js";
import { toast } from "./toast.js";
import { capital, markWords, nameOf, starWords, titleOf } from "./words.js";

const privacy = byId("rate-privately");
remember(privacy, privacy.id);

const redraws = new WeakMap(); // by each row's node

addEventListener("stored", () => {
  for (const node of document.querySelectorAll(".rows > li")) redraws.get(node)?.();
});

function inWords(mark) {
  if (!mark.state) return null;
  const rated = mark.state === "rated";
  const words = rated ? `rated ${markWords(mark)}${mark.private ? ", privately" : ""}` : markWords(mark);
  if (!mark.shared || (mark.shared === mark.value && !mark.private)) return words;
  const seen = mark.state === "seen" && !mark.private;
  return `${words}, and ${seen ? "shared as" : "your visits share"} ${starWords(mark.shared)}`;
}

/** A button whose label tells a screen reader which row it is in. */
export const action = (label, mark, onclick) =>
  el("button", { class: "quiet", "aria-label": `${label}: ${nameOf(mark)}`, onclick: single(onclick) }, label);

/** Whether others would receive this kind of mark, unless it is private. */
export const shareable = ({ state }) => state === "rated" || (state === "seen" && store.preferences.share_seen);

/**
 * Shows what the store holds for a title, or `note` if that is nothing. `actions(mark, edits, undo)`
 * gives the controls beside the stars; `undo` is null unless the peer's last change was made here.
 */
export function row({ item, title, aliases, creator, genres, domain }, note, actions) {
  const about = { title: title ?? "", aliases, creator, genres, domain };
  const held = () => store.marks.get(item) ?? { item, title, state: null, value: null };
  let wasPrivate = false; // outlasts a removal, so that new stars do not share the title
  let shown;

  // Null leaves it as the peer has it.
  const privately = () => privacy.checked || (wasPrivate && !held().state) || null;
  const enter = (path, said) => send("PUT", path, () => ({ ...about, ...said, private: privately() }));
  const edits = {
    mark: (state) => enter("marks", { state }),
    setPrivate: (wanted) => send("PATCH", "marks", { private: wanted }),
    remove: () => send("DELETE", "ratings"),
  };

  const words = el("p", { class: "muted small" });
  const controls = el("div", { class: "actions" });
  const rating = stars(nameOf(held()), (value) => enter("ratings", { value }));
  const what = el("div", { class: "what" }, titleOf({ item, title, creator }), words);
  const node = el("li", null, what, rating.node, controls);

  async function send(method, path, body) {
    node.style.minHeight = `${node.getBoundingClientRect().height}px`; // or the rows below would move
    const saved = await change(method, `${path}/${encodeURIComponent(item)}`, body, node);
    item = saved?.item ?? item; // a typed title may turn out to be the catalog's
    node.classList.add("changed");
    announce(saved ?? {}, canUndo(node) && takeBack);
  }

  async function takeBack() {
    await undo(node);
    announce(held());
  }

  function announce(mark, onUndo) {
    show();
    toast(`${nameOf({ item, title })}: ${inWords(mark) ?? "no rating"}`, onUndo);
    node.dispatchEvent(new Event("marked", { bubbles: true }));
  }

  function show() {
    const mark = held();
    const now = JSON.stringify([mark, canUndo(node), shareable(mark)]);
    if (now === shown) return;
    shown = now;
    if (mark.state) wasPrivate = shareable(mark) ? mark.private : wasPrivate;
    const focused = controls.contains(document.activeElement);
    setText(words, mark.state ? [capital(inWords(mark)), mark.date].filter(Boolean).join(" · ") : note);
    rating.show(mark.value);
    fill(controls, actions(mark, edits, canUndo(node) ? action("Undo", mark, takeBack) : null));
    const stop = controls.querySelector("input, button") ?? node.querySelector("[tabindex='0']");
    if (focused) stop.focus({ preventScroll: true });
  }

  redraws.set(node, show);
  show();
  return node;
}
