// How numbers and titles read.

import { el } from "./dom.js";

export const number = (n) => n.toLocaleString("en");

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const starWords = (value) => count(+value.toFixed(2), "star");

const STATES = { seen: "seen", want: "on your watchlist", "not-interested": "not interested", visited: "from your visits" };

export const markWords = ({ state, value }) => (state === "rated" ? starWords(value) : STATES[state]);

const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };

/** How long ago a Unix time was. */
export function ago(time) {
  const seconds = Date.now() / 1000 - time;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => seconds >= length) ?? [];
  return unit ? `${count(Math.floor(seconds / length), unit)} ago` : "just now";
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const nameOf = ({ item, title }) => title || `Item ${item}`;

/** The title, with a quieter year. `bdi` keeps a right-to-left title from turning its row around. */
export function titleOf(known) {
  const [, name, year] = nameOf(known).match(/^(.*?)( \(\d{4}\))?$/s);
  const quieter = year && el("span", { class: "year" }, year);
  const creator = known.creator ? el("span", { class: "year" }, " by ", el("bdi", null, known.creator)) : null;
  return el("p", { class: "title" }, el("bdi", null, name), quieter, creator);
}

/** The peer's messages put commands between backticks. */
export const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? el("code", null, part) : part));
