// How the peer is doing, in plain words, and the welcome for a peer with few ratings.

import { currentDomain } from "./domains.js";
import { byId, fill, setText } from "./dom.js";
import { count, number, withCode } from "./words.js";

const STATES = {
  alone: "Alone so far",
  joining: "Joining…",
  connected: "Connected",
  "cut-off": "Cut off",
  removed: "Removed",
  stopped: "Stopped",
};
const FIRST_RATINGS = 5;
let summary;

const ofDomain = ({ domains }) =>
  domains.find(({ domain }) => domain === currentDomain()) ?? { voters: 0, ratings: 0, shared: 0 };

export function showState(state) {
  const pill = byId("state");
  pill.hidden = false;
  pill.dataset.state = state;
  setText(pill, STATES[state]);
  byId("stopped").hidden = state !== "stopped";
}

export function showStatus(status) {
  showState(status.removed ? "removed" : status.state);
  if (summary !== status.summary) fill(byId("summary"), withCode((summary = status.summary)));
  for (const figure of ["voters", "ratings", "shared"]) {
    setText(byId(`count-${figure}`), number(ofDomain(status)[figure]));
  }
  setText(byId("unsettled"), number(status.unsettled));
  byId("unsettled").hidden = !status.unsettled;
}

/** The welcome comes and goes only as the view opens, since it moves all that is under it. */
export function showWelcome(status, opening) {
  const { ratings } = ofDomain(status);
  if (opening) byId("welcome").hidden = ratings >= FIRST_RATINGS;
  byId("progress").value = ratings;
  const words =
    ratings < FIRST_RATINGS ? `${ratings} of ${FIRST_RATINGS} rated` : `${count(ratings, "rating")}. All set!`;
  setText(byId("progress-words"), words);
}
