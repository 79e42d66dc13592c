// Search as you type, with stars on every result.

import { get } from "./api.js";
import { byId, el, fill, setText } from "./dom.js";
import { row } from "./row.js";
import { count } from "./words.js";

const PAUSE_MS = 120;
const RESULTS = 6;

const box = byId("search");
const query = byId("query");
const found = byId("found");
let timer;
let asked = 0;

function close() {
  clearTimeout(timer);
  asked++;
  found.hidden = true;
}

async function search() {
  const q = query.value.trim();
  if (!q) return close();
  const turn = ++asked;
  const { items, exact, new: outside } = await get("search", { q, n: RESULTS });
  if (turn !== asked) return;
  const rows = items.map((mark) => row(mark, "Not rated"));
  if (outside && !exact.length) {
    rows.push(row(outside, "Not listed? Rate it to add it as typed, best with its year: Title (2021)"));
  }
  fill(found, rows.length ? rows : el("li", { class: "muted" }, "No title fits that."));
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
query.addEventListener("click", () => found.hidden && search());

box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    close();
    query.focus();
    query.select();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    if (found.hidden) search();
    else step(event.key === "ArrowDown" ? 1 : -1);
  }
});

for (const kind of ["pointerdown", "focusin"]) {
  addEventListener(kind, ({ target }) => box.contains(target) || close());
}
