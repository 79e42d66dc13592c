// One measure by cycle, beside what a central server would reach.

import { el, fill, setText, svg } from "./dom.js";

const WIDTH = 290, HEIGHT = 110, FOOT = 16;

export function curve(measure, title, about) {
  const target = el("span", { class: "muted small" });
  const value = el("strong", { id: measure }, "–");
  const plot = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT + FOOT}`, role: "img", "aria-label": `${title} by cycle` });
  const node = el("section", { class: "card curve" },
    el("h2", {}, title),
    el("p", {}, value, target),
    el("p", { class: "muted small" }, about),
    plot);

  function show(points, centrals) {
    const central = centrals[measure];
    const last = points.at(-1), values = points.map((point) => point[measure]);
    const low = Math.min(0, central, ...values), high = Math.max(central, ...values);
    // Logarithmic, so that the climb stays in view however long the cluster runs.
    const x = (cycle) => (WIDTH * Math.log1p(cycle / 10)) / Math.log1p(Math.max(last.cycle, 1) / 10);
    const y = (level) => HEIGHT - ((HEIGHT - 4) * (level - low)) / (high - low || 1);
    const line = points.map((point) => `${x(point.cycle)},${y(point[measure])}`).join(" ");
    const rule = (kind, level) => svg("line", { class: kind, x2: WIDTH, y1: y(level), y2: y(level) });
    const label = (cycle, anchor, text) =>
      svg("text", { x: x(cycle), y: HEIGHT + FOOT - 2, "text-anchor": anchor }, text);
    const ticks = [10, 30, 100, 1000].filter((cycle) => x(cycle) > 25 && x(cycle) < WIDTH - 80);
    setText(value, last[measure].toFixed(3));
    setText(target, ` central ${central.toFixed(3)}`);
    fill(plot,
      svg("polygon", { class: "area", points: `${x(points[0].cycle)},${y(0)} ${line} ${x(last.cycle)},${y(0)}` }),
      rule("axis", 0),
      rule("central", central),
      svg("polyline", { class: "line", points: line }),
      label(0, "start", "0"),
      ticks.map((cycle) => label(cycle, "middle", String(cycle))),
      label(Math.max(last.cycle, 1), "end", `cycle ${Math.round(last.cycle)}`));
  }

  return { node, show };
}
