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

const given = (value) => value != null && value !== false;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (!given(value)) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}
