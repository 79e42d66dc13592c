// Signs in, shows the view that the address names, and keeps it up to date.

import { ApiError, get, signIn } from "./api.js";
import * as choices from "./choices.js";
import { showConflict } from "./conflict.js";
import { currentDomain, showDomains } from "./domains.js";
import { byId, fill } from "./dom.js";
import { showOptions } from "./import.js";
import { listMembers } from "./members.js";
import { drawOrbit, listNeighbors } from "./neighbors.js";
import * as ratings from "./ratings.js";
import * as recommendations from "./recommendations.js";
import "./search.js";
import { showInvite, showShared } from "./sharing.js";
import { showState, showStatus, showWelcome } from "./status.js";
import { follow } from "./store.js";
import { toast } from "./toast.js";
import * as watchlist from "./watchlist.js";
import { withCode } from "./words.js";

const POLL_MS = 1500;

// Each part is called with the peer's status, and whether its view or domain has just opened.
const VIEWS = {
  home: [showWelcome, recommendations.refresh, drawOrbit],
  watchlist: [watchlist.refresh],
  ratings: [ratings.refresh],
  import: [showOptions, choices.refresh],
  swarm: [showInvite, showShared, listMembers, listNeighbors],
};

let open = null;
let timer;
let turn = 0;

function lock(locked) {
  byId("locked").hidden = !locked;
  byId("unlocked").hidden = byId("views").hidden = locked;
  if (locked) byId("domain").hidden = byId("state").hidden = byId("stopped").hidden = true;
}

function show(view) {
  for (const name in VIEWS) {
    byId(`view-${name}`).hidden = name !== view;
    byId("views").querySelector(`[href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const view = Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "home";
  show(view);
  try {
    const [status] = await Promise.all([get("status"), follow()]);
    if (mine !== turn) return;
    showDomains(status);
    const place = `${view} ${currentDomain()}`;
    const opening = place !== open;
    open = place;
    lock(false);
    showStatus(status);
    showConflict(status);
    await Promise.all(VIEWS[view].map((part) => part(status, opening)));
  } catch (error) {
    if (error.status === 401) lock(true);
    else if (error.status === 0) showState("stopped");
    else throw error;
  } finally {
    if (mine === turn && !document.hidden) timer = setTimeout(refresh, POLL_MS);
  }
}

const explain = (message) => fill(byId("locked-why"), withCode(message));

async function navigate() {
  await signIn(location.hash).catch(({ message }) => explain(message));
  await refresh();
}

// A page on an iPhone's home screen shares nothing with the browser in which links open.
byId("pairing").addEventListener("submit", async (event) => {
  event.preventDefault();
  const link = byId("link").value;
  event.target.reset();
  const taken = await signIn(link).catch(({ message }) => explain(message));
  if (!taken) explain("That is not the link from `swarmix open`.");
  await refresh();
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  toast(event.reason.message);
});
addEventListener("hashchange", navigate);
addEventListener("changed", refresh);
document.addEventListener("visibilitychange", refresh);
navigate();
