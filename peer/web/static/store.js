// The page's one copy of the owner's marks and preferences. Only the peer's answers write to it.

import { ApiError, call, get } from "./api.js";

export const store = { revision: null, marks: new Map(), preferences: null };

const steps = []; // the page's own changes, each with the revisions `before` and `after` it
let queue = Promise.resolve();
let waiting = 0;
let asked = 0;
let answered = 0;

/** Whether a control may be showing a choice that the peer has yet to answer. */
export const saving = () => waiting > 0;

/** Catches up with the peer, whoever changed it. Returns its revision. */
export async function follow() {
  const turn = ++asked;
  const { revision } = await get("revision");
  if (revision === store.revision) return revision;
  const [{ marks }, preferences] = await Promise.all([get("marks"), get("preferences")]);
  if (turn > answered) {
    answered = turn;
    Object.assign(store, { revision, preferences, marks: new Map(marks.map((mark) => [mark.item, mark])) });
    dispatchEvent(new Event("stored"));
  }
  return revision;
}

/** Changes go one at a time, so the last click is the one that stays. */
function inTurn(work) {
  waiting++;
  const done = queue.then(work).finally(() => {
    waiting--;
    dispatchEvent(new Event("stored")); // after a failure, controls go back to what is stored
    dispatchEvent(new Event("changed"));
  });
  queue = done.catch(() => {});
  return done;
}

/**
 * `body` may be a function, which is called once the store is up to date. With `author`, any
 * object, the change can be taken back by `undo(author)`.
 */
export const change = (method, path, body, author) =>
  inTurn(async () => {
    const before = await follow();
    const answer = await call(method, path, typeof body === "function" ? body() : body);
    const after = await follow().catch(() => null); // it is saved, even if the peer stops now
    if (author && after === before + 1) steps.push({ author, before, after });
    return answer;
  });

/** The peer undoes only its last change, so that has to be this author's. */
export const canUndo = (author) => steps.at(-1)?.author === author && steps.at(-1).after === store.revision;

export const undo = (author) =>
  inTurn(async () => {
    if (!canUndo(author)) throw new ApiError(400, "Something else has changed since, so nothing was undone.");
    const { before, after } = steps.at(-1);
    const answer = await call("POST", `undo?revision=${after}`);
    steps.pop();
    if (steps.at(-1)?.after === before) steps.at(-1).after = after + 1; // it is the last one again
    await follow().catch(() => {});
    return answer;
  });
