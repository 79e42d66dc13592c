// The swarm's members: who they are, and the owner's nickname for and trust in each.

import { get } from "./api.js";
import { byId, el, fill, setText } from "./dom.js";
import { drawn, paged } from "./lists.js";
import { change } from "./store.js";
import { toast } from "./toast.js";
import { ago, count, nameOf } from "./words.js";

const TRUST = { 0: "Never counts", 0.5: "Counts less", 1: "Counts as usual", 1.5: "Counts more", 2: "Counts double" };
const FAVOURITES = 5;

const list = byId("members");
const opened = () => list.querySelector("details[open]");
let listed;

function about({ name, nickname, last_heard, invited_by, admin, upgraded, trust }) {
  const parts = [
    nickname && name && `calls themselves ${name}`,
    last_heard ? `heard ${ago(last_heard)}` : "not heard yet",
    invited_by && `invited by ${invited_by}`,
    admin && "admin",
    !upgraded && "has yet to upgrade",
    trust !== 1 && trustWords(trust).toLowerCase(),
  ];
  return parts.filter(Boolean).join(" · ");
}

const trustWords = (trust) => TRUST[trust] ?? `Trust ${trust}`;

function settings(member, mayRemove) {
  const path = `members/${member.id}`;
  const levels = [...new Set([...Object.keys(TRUST).map(Number), member.trust])].sort();
  const options = levels.map((value) => el("option", { value, selected: value === member.trust }, trustWords(value)));
  const nickname = el("input", { type: "text", maxlength: 40, value: member.nickname });
  const trust = el("select", null, options);
  const along = el("input", { type: "checkbox" });
  const done = (form) => (form.closest("details").open = false);

  async function onsubmit(event) {
    event.preventDefault();
    await change("PATCH", path, { nickname: nickname.value.trim(), trust: Number(trust.value) });
    done(form);
  }

  async function remove() {
    const who = along.checked ? `${member.label}, and all who came through them,` : member.label;
    if (!confirm(`Remove ${who} from the swarm for good? Every invite so far stops working.`)) return;
    const { removed } = await change("DELETE", `${path}?invitees=${along.checked ? "remove" : "keep"}`);
    done(form);
    toast(`Removed ${removed.join(", ")}`);
  }

  const form = el(
    "form",
    { onsubmit },
    el("div", { class: "labelled" }, el("label", null, "Nickname", nickname), el("label", null, "Trust", trust)),
    el(
      "div",
      { class: "fields" },
      el("button", { class: "primary" }, "Save"),
      mayRemove && el("button", { type: "button", onclick: remove }, "Remove from the swarm"),
    ),
    mayRemove && member.invited.length > 0 &&
      el("label", { class: "check small" }, along, `With those whom they invited: ${member.invited.join(", ")}`),
  );
  return form;
}

function tasteOf({ in_common, agreement, favourites }) {
  const agreeing = `You are within a star on ${Math.round(100 * agreement)}% of ${count(in_common, "title")} in common.`;
  const liked = `Favourites: ${favourites.slice(0, FAVOURITES).map(nameOf).join("; ")}`;
  const sentences = [in_common > 0 && agreeing, favourites.length > 0 && liked];
  return sentences.filter(Boolean).map((sentence) => el("p", { class: "small" }, sentence));
}

function memberRow(member, { admin, founder }) {
  const name = el("bdi", { title: member.id }, member.label);
  const summary = el("summary", null, name, el("p", { class: "muted small" }, about(member)));
  const more = el("div");
  async function ontoggle({ target }) {
    if (!target.open) return;
    const whole = await get(`members/${member.id}`);
    fill(more, tasteOf(whole), settings(whole, founder || (admin && !whole.admin)));
  }
  return el("li", null, el("details", { class: "what", ontoggle }, summary, more));
}

/** The list holds still while somebody's settings are open. */
export async function listMembers(status) {
  const { members } = await get("members");
  const words = `${count(members.length, "other member")}. Anyone can choose any name, so see who invited them. Nicknames and trust stay on your peer.`;
  setText(byId("members-words"), members.length ? words : "Nobody else yet.");
  const now = JSON.stringify([status.admin, members.map((member) => [member.id, member.label, about(member)])]);
  if (now === listed || opened()) return;
  paged(list, members, (member) => memberRow(member, status), drawn(list));
  listed = now;
}
