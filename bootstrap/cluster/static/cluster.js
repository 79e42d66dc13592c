// The cluster's page: asks the launcher how things stand, and hands that to each part.

import { curve } from "./curve.js";
import { byId, el, fill, setText } from "./dom.js";
import { Overlay } from "./overlay.js";

const POLL_MILLISECONDS = 700;

const get = async (path) => (await fetch(path)).json();
const cluster = await get("/cluster");

// The visitor's token comes only in the terminal's link: the launcher would tell any local user.
const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.token;
if (token) sessionStorage.token = token;
history.replaceState(null, "", "/");

const peers = cluster.peers.map((peer) => {
  const url = `http://${peer.api}/`;
  if (peer.user !== null) {
    const colour = peer.taste === null ? "--edge" : `--taste-${peer.taste}`;
    return { ...peer, colour, url };
  }
  return { ...peer, name: "You", colour: "--gold", url: token ? `${url}#${new URLSearchParams({ token })}` : url };
});
const visitor = peers.find((peer) => peer.user === null);
if (visitor && token) Object.assign(byId("own"), { href: visitor.url, hidden: false });

function dot(colour) {
  const node = el("span", { class: "dot" });
  node.style.background = `var(${colour})`;
  return node;
}

fill(byId("tastes"), cluster.tastes.map((titles, taste) =>
  el("li", {}, dot(`--taste-${taste}`), el("span", { class: "muted" }, titles.join(" · ")))));

const overlay = new Overlay(byId("overlay"), peers);
const rows = peers.map((peer, number) => {
  const found = el("span", { class: "muted small" });
  const choose = () => overlay.choose(number), drop = () => overlay.choose(-1);
  const link = el("a", { href: peer.url, target: "_blank", onfocus: choose, onpointerenter: choose, onblur: drop, onpointerleave: drop },
    dot(peer.colour), el("span", { class: "name" }, peer.name), found);
  return { found, node: el("li", {}, link) };
});
byId("peers").append(...rows.map((row) => row.node));
if (visitor) byId("peers").prepend(rows.at(-1).node);
byId("filter").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  rows.forEach((row, number) => (row.node.hidden = !peers[number].name.toLowerCase().includes(wanted)));
};

const curves = [
  curve("recall", "Recall", "The share of their true nearest neighbours that peers have found."),
  curve("similarity", "Similarity", "How alike peers and their neighbours are."),
  cluster.central.hit_rate !== null && curve("hit_rate", "Hit rate", "How often a hidden item is in the top ten."),
].filter(Boolean);
byId("curves").prepend(...curves.map(({ node }) => node));

let state = { points: [], peers: peers.map(() => null) };
let atStart = false;
for (const [id, start] of [["show-buddies", true], ["show-links", false]]) {
  byId(id).onclick = () => {
    atStart = start;
    byId("show-buddies").ariaPressed = start;
    byId("show-links").ariaPressed = !start;
    show();
  };
}

function standing(peer) {
  if (!peer) return state.points.length ? "no answer" : "";
  return peer.recall === null ? `${peer.ratings} rated` : `${Math.round(100 * peer.recall)}%`;
}

function show() {
  const last = state.points.at(-1), size = peers.length - (visitor ? 1 : 0);
  const count = last && last.answering < size ? `${last.answering} of ${size}` : size;
  setText(byId("about"), `${count} peers · ${cluster.data}${last ? ` · cycle ${Math.round(last.cycle)}` : ""}`);
  overlay.show(
    peers.map((peer, number) => (atStart ? peer.buddies : state.peers[number]?.links ?? [])),
    state.peers.map((peer) => Boolean(peer) || !last));
  rows.forEach((row, number) => setText(row.found, standing(state.peers[number])));
  if (last) for (const each of curves) each.show(state.points, { recall: 1, ...state.central });
}

let ended = false;
let ending = null; // a request that the launcher answers as it stops, with the last round

function receive(fresh) {
  if (ended) return;
  byId("stopped").hidden = Boolean(fresh);
  state = fresh ?? state;
  show();
}

function end(last) {
  receive(last);
  ended = true;
  byId("stopped").hidden = false;
}

async function poll() {
  if (ended) return;
  setTimeout(poll, POLL_MILLISECONDS + peers.length);
  ending ??= get("/last").then(end, () => (ending = null));
  if (!document.hidden) receive(await get("/state").catch(() => null));
}

poll();
