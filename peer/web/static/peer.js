// Signs in, shows the view that the address names, and keeps it up to date.

import { ApiError, get, signIn } from "./api.js";
import * as choices from "./choices.js";
import { byId, fill } from "./dom.js";
import "./import.js";
import { drawOrbit, listNeighbors } from "./neighbors.js";
import * as ratings from "./ratings.js";
import * as recommendations from "./recommendations.js";
import "./search.js";
import { showInvite, showShared } from "./sharing.js";
import { showState, showStatus, showWelcome } from "./status.js";
import { toast } from "./toast.js";
import { withCode } from "./words.js";

const POLL_MS = 1500;

// Each part is called with the peer's status, and whether its view has just opened.
const VIEWS = {
  home: [showWelcome, recommendations.refresh, drawOrbit],
  ratings: [ratings.refresh],
  import: [choices.refresh],
  swarm: [showInvite, showShared, listNeighbors],
};

let open = null;
let timer;
let turn = 0;

function lock(locked) {
  byId("locked").hidden = !locked;
  byId("unlocked").hidden = byId("views").hidden = locked;
  if (locked) byId("state").hidden = byId("stopped").hidden = true;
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
    const status = await get("status");
    if (mine !== turn) return;
    const opening = view !== open;
    open = view;
    lock(false);
    showStatus(status);
    await Promise.all(VIEWS[view].map((part) => part(status, opening)));
  } catch (error) {
    if (error.status === 401) lock(true);
    else if (error.status === 0) showState("stopped");
    else throw error;
  } finally {
    if (mine === turn && !document.hidden) timer = setTimeout(refresh, POLL_MS);
  }
}

async function navigate() {
  await signIn().catch((error) => fill(byId("locked-why"), withCode(error.message)));
  await refresh();
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  toast(event.reason.message);
});
addEventListener("hashchange", navigate);
addEventListener("changed", refresh);
document.addEventListener("visibilitychange", refresh);
navigate();
