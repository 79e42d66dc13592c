// The domain that the page shows, and the switch that appears once there are several.

import { byId, el, fill } from "./dom.js";
import { capital } from "./words.js";

const KNOWN = ["films", "series", "books", "music", "albums", "games"];
const toggle = byId("domain");
let held = []; // the peer's domains, its usual one first
let chosen = sessionStorage.getItem(toggle.id);

export const currentDomain = () => chosen ?? held[0] ?? KNOWN[0];

/** The peer's domains, and the one that the owner is about to begin. */
export const domainsInUse = () => [...new Set([...held, currentDomain()])].sort();

export const everyDomain = () => [...new Set([...KNOWN, ...held])];

export function chooseDomain(domain) {
  sessionStorage.setItem(toggle.id, (chosen = domain));
  dispatchEvent(new Event("changed"));
}

/** Gives a `select` these domains, after its options that have no value. An open list stays open. */
export function offer(select, domains) {
  const [options, value] = [[...select.options], select.value];
  if (String(options.map((option) => option.value).filter(Boolean)) === String(domains)) return;
  const named = domains.map((domain) => el("option", { value: domain }, capital(domain)));
  fill(select, options.filter((option) => !option.value), named).value = value;
}

export function showDomains({ domains }) {
  held = domains.map(({ domain }) => domain);
  if (held.length) chosen ??= held[0]; // the page must not turn by itself when another grows larger
  offer(toggle, domainsInUse());
  toggle.value = currentDomain();
  toggle.hidden = toggle.length < 2;
}

toggle.addEventListener("change", () => chooseDomain(toggle.value));
