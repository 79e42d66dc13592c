// The neighbours: drawn around the owner, and listed.

import { get } from "./api.js";
import { currentDomain } from "./domains.js";
import { byId, el, fill, setText, svg } from "./dom.js";
import { count } from "./words.js";

const [NEAREST, FARTHEST] = [38, 100];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const planets = new Map(); // by id: a neighbour keeps its direction for as long as it stays
let listed;

const nearest = () => get("neighbors", { domain: currentDomain() });

const whoIs = ({ id, name }) => name || id.slice(0, 8);

/** A neighbour's similarity beside the best one's, from 0 to 1. */
const closeness = ({ similarity }, [best]) =>
  best.similarity > 0 ? Math.min(1, Math.max(0, similarity / best.similarity)) : 0;

function place(neighbor, neighbors) {
  if (!planets.has(neighbor.id)) {
    const taken = new Set([...planets.values()].map(({ slot }) => slot));
    let slot = 0;
    while (taken.has(slot)) slot++;
    const node = svg("g", null, svg("line"), svg("circle"), svg("title"));
    byId("planets").append(node);
    planets.set(neighbor.id, { node, slot });
  }
  const { node, slot } = planets.get(neighbor.id);
  const [line, dot, title] = node.children;
  const near = closeness(neighbor, neighbors);
  const distance = FARTHEST - (FARTHEST - NEAREST) * near ** 2;
  const [x, y] = [Math.cos, Math.sin].map((along) => distance * along(slot * GOLDEN_ANGLE));
  line.x2.baseVal.value = dot.cx.baseVal.value = x;
  line.y2.baseVal.value = dot.cy.baseVal.value = y;
  dot.r.baseVal.value = 3.5 + 2.5 * near;
  node.classList.toggle("silent", !neighbor.reachable);
  setText(title, `${whoIs(neighbor)}: similarity ${neighbor.similarity.toFixed(2)}`);
}

export async function drawOrbit() {
  const { neighbors } = await nearest();
  for (const [id, { node }] of planets) {
    if (neighbors.some((neighbor) => neighbor.id === id)) continue;
    node.remove();
    planets.delete(id);
  }
  for (const neighbor of neighbors) place(neighbor, neighbors);
}

function neighborRow(neighbor, _index, neighbors) {
  const { ratings, similarity } = neighbor;
  return el(
    "li",
    null,
    el(
      "div",
      { class: "what" },
      el("p", { title: neighbor.id }, el("bdi", null, whoIs(neighbor))),
      el("p", { class: "muted small" }, count(ratings, "rating")),
    ),
    el("progress", { value: closeness(neighbor, neighbors), "aria-hidden": "true" }),
    el("span", { class: "number" }, el("span", { class: "unseen" }, "similarity "), similarity.toFixed(2)),
  );
}

export async function listNeighbors({ summary }) {
  const { neighbors } = await nearest();
  const order = neighbors.length ? " These are nearest your taste, the most similar first." : "";
  setText(byId("neighbors-words"), summary + order);
  const now = JSON.stringify(neighbors);
  if (now !== listed) fill(byId("neighbors"), neighbors.map(neighborRow));
  listed = now;
}
