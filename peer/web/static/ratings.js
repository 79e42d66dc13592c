// Everything that the owner rated or marked: filter it, change it, export it.

import { change, get, request } from "./api.js";
import { currentDomain } from "./domains.js";
import { byId, el, setText } from "./dom.js";
import { drawn, inUse, paged } from "./lists.js";
import { action, row, UNMARKED } from "./row.js";
import { toast } from "./toast.js";
import { count, nameOf, number, titleOf } from "./words.js";

const list = byId("marks");
const byTitle = new Intl.Collator(undefined, { numeric: true }).compare;
let marks = [];
let sharesSeen = false;
let loaded; // the peer's counts when the marks were fetched

const KINDS = {
  all: () => true,
  private: (mark) => mark.state === "rated" && mark.private,
  loose: (mark) => mark.matched_from,
};

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function actions(mark, set, undo) {
  if (!mark.state) return undo;
  if (mark.state === "visited") return null;
  const toggle = el("input", {
    type: "checkbox",
    checked: mark.private,
    "aria-label": `Private: ${nameOf(mark)}`,
    onclick(event) {
      event.preventDefault(); // it must not look private before it is
      set({ ...mark, private: !mark.private });
    },
  });
  return [
    (mark.state === "rated" || (mark.state === "seen" && sharesSeen)) && el("label", { class: "check" }, toggle, "Private"),
    action("Remove", mark, () => set(UNMARKED)),
  ];
}

/** A title that an import only found a likeness of can be made a title of its own. */
function looseRow(mark) {
  const words = el("p", { class: "muted small" }, `Your file had “${mark.matched_from}”`);
  const part = action("Not the same", mark, async () => {
    await change("PUT", `choices/${encodeURIComponent(mark.item)}`, { item: null });
    toast(`${mark.matched_from} is now a title of its own`);
    await load(drawn(list));
  });
  return el("li", null, el("div", { class: "what" }, titleOf(mark), words), part);
}

function draw(rows) {
  const words = plain(byId("filter").value).split(/\s+/);
  const kind = byId("kind").value;
  const ofKind = KINDS[kind] ?? (({ state }) => state === kind);
  const fitting = marks.filter((mark) => ofKind(mark) && words.every((word) => mark.text.includes(word)));
  const tally = `${number(fitting.length)} of ${count(marks.length, "title")}`;
  setText(byId("marks-count"), marks.length ? tally : "Nothing yet. Rate a title under For you, or import a file.");
  paged(list, fitting, kind === "loose" ? looseRow : (mark) => row(mark, "Removed", actions), rows);
}

/** Fetches the marks and draws them, unless `held()` says by then that the list must not move. */
async function load(rows, held = () => false) {
  const [answer, preferences] = await Promise.all([get("marks", { domain: currentDomain() }), get("preferences")]);
  if (held()) return false;
  sharesSeen = preferences.share_seen;
  marks = answer.marks
    .filter(({ state }) => state !== "want")
    .map((mark) => ({ ...mark, text: plain(`${nameOf(mark)} ${mark.creator}`) }));
  marks.sort((one, other) => byTitle(one.text, other.text));
  draw(rows);
  return true;
}

export async function refresh({ ratings, shared, unsettled, edition }, opening) {
  const counts = [ratings, shared, unsettled, edition].join();
  const held = () => !opening && inUse(list);
  if (!opening && (counts === loaded || held())) return;
  if (await load(opening ? 0 : drawn(list), held)) loaded = counts;
}

for (const id of ["filter", "kind"]) byId(id).addEventListener("input", () => draw(0));

byId("export").addEventListener("click", async () => {
  const href = URL.createObjectURL(await (await request("GET", "export")).blob());
  el("a", { href, download: "swarmix-ratings.csv" }).click();
  URL.revokeObjectURL(href);
});
