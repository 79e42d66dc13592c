// Everything that the owner rated or marked: filter it, change it, export it.

import { get, request } from "./api.js";
import { byId, el, setText } from "./dom.js";
import { drawn, inUse, paged } from "./lists.js";
import { action, row, UNMARKED } from "./row.js";
import { count, nameOf, number } from "./words.js";

const list = byId("marks");
const byTitle = new Intl.Collator(undefined, { numeric: true }).compare;
let marks = [];
let loaded; // the peer's counts when the marks were fetched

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
    mark.state === "rated" && el("label", { class: "check" }, toggle, "Private"),
    action("Remove", mark, () => set(UNMARKED)),
  ];
}

function draw(rows) {
  const words = plain(byId("filter").value).split(/\s+/);
  const kind = byId("kind").value;
  const ofKind = (mark) =>
    kind === "private" ? mark.state === "rated" && mark.private : [mark.state, "all"].includes(kind);
  const fitting = marks.filter((mark) => ofKind(mark) && words.every((word) => mark.text.includes(word)));
  const tally = `${number(fitting.length)} of ${count(marks.length, "title")}`;
  setText(byId("marks-count"), marks.length ? tally : "Nothing yet. Rate a title under For you, or import a file.");
  paged(list, fitting, (mark) => row(mark, "Removed", actions), rows);
}

export async function refresh({ ratings, shared, unsettled, edition }, opening) {
  const counts = [ratings, shared, unsettled, edition].join();
  if (!opening && (counts === loaded || inUse(list))) return;
  const answer = await get("marks");
  if (!opening && inUse(list)) return;
  loaded = counts;
  marks = answer.marks.map((mark) => ({ ...mark, text: plain(nameOf(mark)) }));
  marks.sort((one, other) => byTitle(one.text, other.text));
  draw(opening ? 0 : drawn(list));
}

for (const id of ["filter", "kind"]) byId(id).addEventListener("input", () => draw(0));

byId("export").addEventListener("click", async () => {
  const href = URL.createObjectURL(await (await request("GET", "export")).blob());
  el("a", { href, download: "swarmix-ratings.csv" }).click();
  URL.revokeObjectURL(href);
});
