// The recommendations, and the choice of method. The list holds still while it is in use.

import { get } from "./api.js";
import { currentDomain } from "./domains.js";
import { byId, el, fill, setText } from "./dom.js";
import { inUse } from "./lists.js";
import { action, row } from "./row.js";
import { change, saving, store } from "./store.js";
import { withCode } from "./words.js";

const STEP = 10;
const MOST = 200;

const list = byId("recommended");
const method = byId("method");
let methods = []; // each with its label and a sentence about it
let wanted = STEP;
let shown = { items: [] };
let asked = 0;
let demanded = false; // the owner asked for a new list, which a later request may be the one to bring

const same = (one, other, fields) => JSON.stringify(one, fields) === JSON.stringify(other, fields);

const MARKS = { Want: "want", Seen: "seen", "Not interested": "not-interested" };

function actions(mark, edits, undo) {
  if (undo || mark.state === "rated") return undo;
  const others = Object.entries(MARKS).filter(([, state]) => state !== mark.state);
  return others.map(([label, state]) => action(label, mark, () => edits.mark(state)));
}

export async function refresh(_status, now = false) {
  const turn = ++asked;
  demanded ||= now;
  const [advice, listed] = await Promise.all([
    get("recommendations", { n: wanted, explain: true, default: "next", domain: currentDomain() }),
    methods.length ? null : get("methods"),
  ]);
  if (turn !== asked) return;
  if (!methods.length) {
    methods = listed.methods;
    fill(method, methods.map((one) => el("option", { value: one.method }, one.label)));
    showMethod();
  }
  const held = !demanded && shown.items.length > 0 && inUse(list);
  demanded = false;
  byId("newer").classList.toggle("waiting", !held || same(advice.items, shown.items, ["item"]));
  if (!held && (!same(advice, shown) || list.querySelector(".changed"))) draw(advice);
}

function draw(advice) {
  const { method: used, items, reason } = (shown = advice);
  fill(list, items.map(({ item, title, domain, reason }) => row({ item, title, domain }, reason, actions)));
  setText(byId("method-words"), methods.find((one) => one.method === used).about);
  byId("more-advice").hidden = items.length < wanted || wanted >= MOST;
  byId("nothing").hidden = items.length > 0;
  fill(byId("nothing-why"), withCode(reason ?? ""));
}

function showMethod() {
  const saved = store.preferences?.method ?? "next";
  if (!saving() && method.value !== saved) method.value = saved;
}

addEventListener("stored", showMethod);

// What was just rated in the search is no longer a pick.
byId("found").addEventListener("marked", () => refresh(null, true));

method.addEventListener("change", async () => {
  await change("PATCH", "preferences", { method: method.value });
  await refresh(null, true);
});

byId("newer").addEventListener("click", () => {
  byId("advice-heading").focus();
  return refresh(null, true);
});

byId("more-advice").addEventListener("click", () => {
  wanted += STEP;
  return refresh(null, true);
});
