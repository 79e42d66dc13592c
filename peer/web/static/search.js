// Search as you type, with stars on every result.

import { get } from "./api.js";
import { chooseDomain, currentDomain, everyDomain, offer } from "./domains.js";
import { byId, el, fill, setText } from "./dom.js";
import { action, row } from "./row.js";
import { count } from "./words.js";

const PAUSE_MS = 120;
const RESULTS = 6;

const box = byId("search");
const query = byId("query");
const found = byId("found");
let timer;
let asked = 0;

// The way into a domain that the peer does not have yet.
const domain = el("select", null);
const lookIn = el("li", { class: "look-in" }, el("label", { class: "check muted small" }, "Look in", domain));

const actions = (mark, set, undo) => undo ?? (!mark.state && action("Want", mark, () => set({ state: "want" })));

function close() {
  clearTimeout(timer);
  asked++;
  found.hidden = true;
}

async function search() {
  const q = query.value.trim();
  if (!q) return close();
  const turn = ++asked;
  const { items, exact, new: outside } = await get("search", { q, n: RESULTS, domain: currentDomain() });
  if (turn !== asked) return;
  const choosing = document.activeElement === domain;
  const rows = items.map((mark) => row(mark, "Not rated", actions));
  if (outside && !exact.length) {
    rows.push(row(outside, "Not listed? Rate it to add it as typed, best with its year: Title (2021)", actions));
  }
  fill(found, rows.length ? rows : el("li", { class: "muted" }, "No title fits that."), lookIn);
  offer(domain, everyDomain());
  domain.value = currentDomain();
  if (choosing) domain.focus();
  setText(byId("found-count"), `${count(items.length, "title")} found`);
  found.hidden = false;
}

/** Up and down walk from the field through the results. */
function step(by) {
  const stops = [query, ...found.querySelectorAll(".stars [tabindex='0']")];
  const at = [...found.children].findIndex((result) => result.contains(document.activeElement));
  stops[at + 1 + by]?.focus();
}

query.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, PAUSE_MS);
});
domain.addEventListener("change", () => {
  chooseDomain(domain.value);
  return search();
});
query.addEventListener("click", () => found.hidden && search());

box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    close();
    query.focus();
    query.select();
  } else if (["ArrowDown", "ArrowUp"].includes(event.key) && event.target !== domain) {
    event.preventDefault();
    if (found.hidden) search();
    else step(event.key === "ArrowDown" ? 1 : -1);
  }
});

for (const kind of ["pointerdown", "focusin"]) {
  addEventListener(kind, ({ target }) => box.contains(target) || close());
}
