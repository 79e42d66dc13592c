// What the owner wants to get to, the latest first. It never leaves the peer.

import { currentDomain } from "./domains.js";
import { byId } from "./dom.js";
import { drawn, due, paged } from "./lists.js";
import { action, row } from "./row.js";
import { store } from "./store.js";

const list = byId("wanted");
let revision; // of what is drawn

const actions = (mark, edits, undo) =>
  undo ?? (mark.state === "want" && [action("Seen", mark, () => edits.mark("seen")), action("Remove", mark, edits.remove)]);

export function refresh(_status, opening) {
  if (!opening && (revision === store.revision || !due(list))) return;
  revision = store.revision;
  const marks = [...store.marks.values()];
  const wanted = marks.filter(({ state, domain }) => state === "want" && domain === currentDomain()).reverse();
  wanted.sort((one, other) => (other.date ?? "").localeCompare(one.date ?? ""));
  byId("no-wants").hidden = wanted.length > 0;
  paged(list, wanted, (mark) => row(mark, "Removed", actions), opening ? 0 : drawn(list));
}
