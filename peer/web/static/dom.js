// Builds elements. A string only ever becomes text, so a title from another peer cannot be markup.

/** `el("button", {class: "quiet", onclick}, "Undo")`. False and null are left out everywhere. */
export const el = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

/** Replaces a node's children. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(given));
  return node;
}

/** Leaves the same text alone, so that a selection survives and a live region stays silent. */
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

/** A box that asks for privacy must not lose its tick to a reload, or differ in another tab. */
export function remember(box, key) {
  const recall = () => (box.checked = localStorage.getItem(key) === "true");
  box.addEventListener("change", () => localStorage.setItem(key, box.checked));
  addEventListener("storage", recall);
  recall();
}

/** A click handler that ignores the rest of a double click, which may land on a new button. */
export const single = (onclick) => (event) => event.detail > 1 || onclick();

const given = (value) => value != null && value !== false;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (!given(value)) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}
