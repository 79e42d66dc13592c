// What an import would do, or did: its figures, and each of its rows.

import { el } from "./dom.js";
import { paged } from "./lists.js";
import { capital, count, markWords, number, starWords, titleOf } from "./words.js";

const MATCHES = {
  exact: (row) => row.matched && row.matched !== row.title && `Matched to ${row.matched}`,
  inexact: (row) => `Loosely matched to ${row.matched}`,
  outside: () => "Outside the catalog",
  ambiguous: () => "Fits several titles, or one loosely: you choose after importing",
};
const EFFECTS = {
  new: () => null,
  replaces: ({ was }) => (was ? `replaces ${markWords(was)}` : "replaces what you had"),
  same: () => "as you have it",
  older: ({ was }) => `left out: yours is newer${was ? ` (${markWords(was)})` : ""}`,
  removed: () => "left out: you have removed it since",
};

const needsALook = ({ match, effect }) =>
  ["inexact", "ambiguous"].includes(match) || !["new", "same"].includes(effect);

function placedRow(row, withDomain) {
  const about = [withDomain && capital(row.domain), MATCHES[row.match](row), row.date, EFFECTS[row.effect](row)];
  const words = el("p", { class: `small ${needsALook(row) ? "warning" : "muted"}` }, about.filter(Boolean).join(" · "));
  const shared = row.shared === row.value ? "shared" : `shared as ${starWords(row.shared ?? 0)}`;
  return el(
    "li",
    null,
    el("div", { class: "what" }, titleOf(row), words),
    el("div", { class: "number" }, markWords(row), el("p", { class: "muted small" }, row.shared ? shared : "not shared")),
  );
}

/** The rows that need a look come first. */
export function rowsOf({ rows }) {
  const list = el("ul", { class: "rows compact", "aria-label": "Rows of the import" });
  const withDomain = rows.some(({ domain }) => domain !== "films");
  paged(list, rows.toSorted((a, b) => needsALook(b) - needsALook(a)), (row) => placedRow(row, withDomain));
  return list;
}

export function figuresOf({ matched, outside, ambiguous, skipped }) {
  const figures = { matched, "outside the catalog": outside, "to settle": ambiguous, skipped: skipped.length };
  const figure = ([label, n]) => el("div", null, el("dt", null, label), el("dd", null, number(n)));
  return el("dl", { class: "figures" }, Object.entries(figures).map(figure));
}

export function summaryOf({ format, changed, seen, wanted, visits, rows, inexact, preferences }) {
  const replaced = rows.filter(({ effect }) => effect === "replaces").length;
  const settings = Object.entries(preferences).map(([name, value]) => `${name} = ${value}`);
  const sentences = [
    `Read as ${format}.`,
    `${number(changed)} added or changed${replaced ? `, ${number(replaced)} of them in place of yours` : ""}.`,
    inexact.length && `${number(inexact.length)} loosely matched, which you can take back under Ratings.`,
    seen && `${number(seen)} seen, with no rating.`,
    wanted && `${number(wanted)} for your watchlist.`,
    visits && `${count(visits, "visit")}.`,
    `${number(rows.filter(({ shared }) => shared).length)} shared with your swarm.`,
    preferences.share === "none" && "It switches sharing off.",
    settings.length && `It sets your preferences: ${settings.join(", ")}.`,
  ];
  return el("p", null, sentences.filter(Boolean).join(" "));
}

export function skippedOf({ skipped }) {
  if (!skipped.length) return null;
  const list = el("ul", { class: "rows compact small" });
  paged(list, skipped, ({ line, title, reason }) => el("li", null, `Line ${line}${title && `, ${title}`}: ${reason}`));
  return el("details", null, el("summary", null, "Skipped, and why"), list);
}
