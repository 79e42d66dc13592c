// What leaves the peer: the owner's entry, and the invite.

import { change, get } from "./api.js";
import { byId, el, setText } from "./dom.js";
import { drawn, paged } from "./lists.js";
import { toast } from "./toast.js";
import { count, titleOf } from "./words.js";

const list = byId("shared");
const invite = byId("invite");
const interest = byId("share-interest");
let listed;

function sharedRow(shared) {
  const aliases = shared.aliases.length > 0 && el("p", { class: "muted small" }, shared.aliases.join(" · "));
  const what = el("div", { class: "what" }, titleOf(shared), aliases);
  return el("li", null, what, el("span", { class: "number" }, count(+shared.value.toFixed(2), "star")));
}

export async function showShared() {
  const [{ id, address, items }, { share, share_interest }] = await Promise.all([get("shared"), get("preferences")]);
  byId("sharing").querySelector(`[value=${share}]`).checked = true;
  interest.checked = share_interest;
  interest.disabled = share === "none";
  const header = `Your id (${id}), ${address ? `your address (${address}), ` : ""}a timestamp`;
  const ratings = items.length ? `${count(items.length, "rating")}:` : "no ratings.";
  setText(byId("shared-words"), `${header} and ${ratings}`);
  const now = JSON.stringify(items);
  if (now !== listed) paged(list, items, sharedRow, drawn(list));
  listed = now;
}

export async function showInvite() {
  const { invite: link, warning } = await get("invite");
  if (invite.value !== link) invite.value = link;
  setText(byId("invite-warning"), warning ?? "");
  byId("invite-warning").hidden = !warning;
}

byId("sharing").addEventListener("change", ({ target }) =>
  change("PATCH", "preferences", target === interest ? { share_interest: target.checked } : { share: target.value }),
);

byId("copy").addEventListener("click", async () => {
  invite.select();
  try {
    await navigator.clipboard.writeText(invite.value);
    toast("Invite copied");
  } catch {
    // Browsers keep the clipboard from a page that came over plain HTTP from another machine.
    toast("The invite is selected: copy it from there");
  }
});
