// Ambiguous titles, which only the owner can settle.

import { change, get } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { paged } from "./lists.js";
import { nameOf, starWords, titleOf } from "./words.js";

let expected = 0; // how many are unsettled, unless that changed somewhere else

function choice(mark) {
  const node = el("li", { tabindex: -1 });
  const what = el("div", { class: "what" }, titleOf(mark));
  const option = (label, item, outcome) => {
    async function onclick() {
      expected--;
      const { value, dropped } = await change("PUT", `choices/${encodeURIComponent(mark.item)}`, { item });
      const met = dropped && `. You had rated it twice: ${starWords(value)} stays, and ${starWords(dropped)} gave way`;
      fill(node, what, el("p", { class: "muted" }, outcome, met)).focus();
    }
    return el("button", { class: item ? null : "quiet", onclick }, label);
  };
  const options = mark.candidates.map((one) => option(nameOf(one), one.item, `Settled: ${nameOf(one)}`));
  return fill(node, what, options, option("None of these", null, "Kept as a title of its own"));
}

export async function refresh({ unsettled }, opening) {
  if (!opening && unsettled === expected) return;
  const marks = unsettled ? (await get("marks")).marks : [];
  const ambiguous = marks.filter(({ candidates }) => candidates.length);
  if (!opening && ambiguous.length === expected) return;
  expected = ambiguous.length;
  byId("choices").hidden = !expected;
  paged(byId("ambiguous"), ambiguous, choice);
}
