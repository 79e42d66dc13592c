// Import of a dropped or chosen file, and its report.

import { ApiError, change } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { paged } from "./lists.js";
import { count, number, withCode } from "./words.js";

const report = byId("report");
const chooser = byId("file");

function details(summary, lines) {
  if (!lines.length) return null;
  const list = el("ul", { class: "rows compact small" });
  paged(list, lines, (line) => el("li", null, line));
  return el("details", null, el("summary", null, summary), list);
}

function told(name, { matched, outside, ambiguous, seen, changed, visits, ...lists }) {
  const figures = { matched, "outside the catalog": outside, "to settle": ambiguous, skipped: lists.skipped.length };
  const figure = ([label, n]) => el("div", null, el("dt", null, label), el("dd", null, number(n)));
  const skipped = ({ line, title, reason }) => `Line ${line}${title && `, ${title}`}: ${reason}`;
  const sentences = [
    changed ? `${number(changed)} added or changed.` : "Nothing changed.",
    seen && `${number(seen)} came without a rating: marked as seen.`,
    visits && `${count(visits, "visit")} read.`,
  ];
  return [
    el("h2", null, `Imported ${name}`),
    el("dl", { class: "figures" }, Object.entries(figures).map(figure)),
    el("p", null, sentences.filter(Boolean).join(" "), " ", el("a", { href: "#home" }, "See your recommendations")),
    details("Outside the catalog: kept, and counted like the rest", lists.outside_titles),
    details("Skipped, and why", lists.skipped.map(skipped)),
  ];
}

async function importFile(file) {
  const query = new URLSearchParams({
    name: file.name,
    private: byId("import-privately").checked,
    scale: byId("scale").value.trim(),
  });
  report.hidden = false;
  fill(report, el("p", null, `Reading ${file.name}…`));
  try {
    fill(report, told(file.name, await change("POST", `import?${query}`, file)));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const message = error.message.replace("--scale", "the scale above");
    if (message !== error.message) byId("scale").closest("details").open = true;
    fill(report, el("h2", null, `Could not import ${file.name}`), el("p", { class: "notice" }, withCode(message)));
  }
}

byId("choose").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  const [file] = chooser.files;
  chooser.value = ""; // or choosing the same file again would do nothing
  if (file) importFile(file);
});

// A file can be dropped anywhere. Dragging one in opens this view, with its choice of privacy.
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    location.hash = "import";
    byId("drop").classList.toggle("over", kind === "dragover");
    if (kind === "drop") for (const file of [...event.dataTransfer.files]) await importFile(file);
  });
}
