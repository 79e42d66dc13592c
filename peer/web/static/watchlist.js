// What the owner wants to get to, the latest first. It never leaves the peer.

import { get } from "./api.js";
import { currentDomain } from "./domains.js";
import { byId } from "./dom.js";
import { paged } from "./lists.js";
import { action, row, UNMARKED } from "./row.js";

const actions = (mark, set, undo) =>
  undo ?? [action("Seen", mark, () => set({ state: "seen" })), action("Remove", mark, () => set(UNMARKED))];

/** Drawn only as the view opens, so that a title that was just rated stays there to be undone. */
export async function refresh(_status, opening) {
  if (!opening) return;
  const { marks } = await get("marks", { domain: currentDomain() });
  const wanted = marks.filter(({ state }) => state === "want").reverse();
  wanted.sort((one, other) => (other.date ?? "").localeCompare(one.date ?? ""));
  byId("no-wants").hidden = wanted.length > 0;
  paged(byId("wanted"), wanted, (mark) => row(mark, "Removed", actions));
}
