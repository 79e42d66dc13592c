// How numbers and titles read.

import { el } from "./dom.js";

export const number = (n) => n.toLocaleString("en");

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const nameOf = ({ item, title }) => title || `Item ${item}`;

/** The title, with a quieter year. `bdi` keeps a right-to-left title from turning its row around. */
export function titleOf(known) {
  const [, name, year] = nameOf(known).match(/^(.*?)( \(\d{4}\))?$/s);
  const quieter = year && el("span", { class: "year" }, year);
  return el("p", { class: "title" }, el("bdi", null, name), quieter);
}

/** The peer's messages put commands between backticks. */
export const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? el("code", null, part) : part));
