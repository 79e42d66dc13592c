// Everything that the owner rated or marked: filter it, change it, export it.

import { request } from "./api.js";
import { currentDomain } from "./domains.js";
import { byId, el, setText } from "./dom.js";
import { fitting, plain } from "./filter.js";
import { drawn, due, paged } from "./lists.js";
import { action, row, shareable } from "./row.js";
import { change, store } from "./store.js";
import { toast } from "./toast.js";
import { count, nameOf, number, titleOf } from "./words.js";

const list = byId("marks");
const byTitle = new Intl.Collator(undefined, { numeric: true }).compare;
let revision; // of what is drawn

const KINDS = {
  all: () => true,
  private: (mark) => mark.state === "rated" && mark.private,
  loose: (mark) => mark.matched_from,
};

function actions(mark, edits, undo) {
  if (!mark.state) return undo;
  if (mark.state === "visited") return null;
  const toggle = el("input", {
    type: "checkbox",
    checked: mark.private,
    "aria-label": `Private: ${nameOf(mark)}`,
    onclick(event) {
      event.preventDefault(); // it must not look private before it is
      edits.setPrivate(!mark.private);
    },
  });
  return [
    shareable(mark) && el("label", { class: "check" }, toggle, "Private"),
    action("Remove", mark, edits.remove),
  ];
}

/** A title that an import only found a likeness of can be made a title of its own. */
function looseRow(mark) {
  const words = el("p", { class: "muted small" }, `Your file had “${mark.matched_from}”`);
  const part = action("Not the same", mark, async () => {
    await change("PUT", `choices/${encodeURIComponent(mark.item)}`, { item: null });
    toast(`${mark.matched_from} is now a title of its own`);
    draw(drawn(list));
  });
  return el("li", null, el("div", { class: "what" }, titleOf(mark), words), part);
}

function draw(rows) {
  const marks = [...store.marks.values()]
    .filter(({ state, domain }) => state !== "want" && domain === currentDomain())
    .map((mark) => ({ ...mark, text: plain(`${nameOf(mark)} ${mark.creator}`) }));
  const fits = fitting(byId("filter").value);
  const kind = byId("kind").value;
  const ofKind = KINDS[kind] ?? (({ state }) => state === kind);
  const kept = marks.filter((mark) => ofKind(mark) && fits(mark.text));
  kept.sort((one, other) => byTitle(one.text, other.text));
  const tally = `${number(kept.length)} of ${count(marks.length, "title")}`;
  setText(byId("marks-count"), marks.length ? tally : "Nothing yet. Rate a title under For you, or import a file.");
  paged(list, kept, kind === "loose" ? looseRow : (mark) => row(mark, "Removed", actions), rows);
  revision = store.revision;
}

export function refresh(_status, opening) {
  if (opening) draw(0);
  else if (revision !== store.revision && due(list)) draw(drawn(list));
}

for (const id of ["filter", "kind"]) byId(id).addEventListener("input", () => draw(0));

byId("export").addEventListener("click", async () => {
  const href = URL.createObjectURL(await (await request("GET", "export")).blob());
  el("a", { href, download: "swarmix-ratings.csv" }).click();
  URL.revokeObjectURL(href);
});
