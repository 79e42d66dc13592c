// A force layout that knows only the links: whatever order the colours show, gossip made it.

const COOLING = 0.985;
const COLD = 0.02;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

export class Layout {
  constructor(count) {
    this.nodes = Array.from({ length: count }, (_, n) => {
      const radius = Math.sqrt(n + 0.5);
      const angle = n * GOLDEN_ANGLE;
      return { x: radius * Math.cos(angle), y: radius * Math.sin(angle), vx: 0, vy: 0 };
    });
    this.links = [];
    this.heat = 0;
  }

  get moving() {
    return this.heat > COLD;
  }

  /** Takes each node's neighbours, and warms up by as much as they changed. */
  connect(neighbours) {
    const known = new Set(this.links.map(String));
    this.links = neighbours.flatMap((others, from) => others.map((to) => [from, to]));
    const fresh = this.links.filter((link) => !known.has(String(link))).length;
    if (fresh) this.heat = Math.max(this.heat, Math.min(1, 0.15 + (2 * fresh) / this.links.length));
    for (const node of this.nodes) node.degree = 0;
    for (const end of this.links.flat()) this.nodes[end].degree++;
  }

  step() {
    const { nodes, heat } = this;
    for (let i = 0; i < nodes.length; i++) {
      const a = nodes[i];
      for (let j = 0; j < i; j++) {
        const b = nodes[j], dx = a.x - b.x, dy = a.y - b.y;
        const push = (0.06 * heat) / (dx * dx + dy * dy + 0.05);
        a.vx += dx * push; a.vy += dy * push;
        b.vx -= dx * push; b.vy -= dy * push;
      }
    }
    for (const [from, to] of this.links) {
      // Shared out by degree, or a popular peer would be flung about.
      const a = nodes[from], b = nodes[to], dx = b.x - a.x, dy = b.y - a.y;
      const pull = nodes.length > 200 ? 0.6 * heat : 0.25 * heat;
      a.vx += (dx * pull) / a.degree; a.vy += (dy * pull) / a.degree;
      b.vx -= (dx * pull) / b.degree; b.vy -= (dy * pull) / b.degree;
    }
    for (const node of nodes) {
      // Stronger from above and below, since screens are wide.
      node.x += node.vx = 0.6 * (node.vx - 0.04 * heat * node.x);
      node.y += node.vy = 0.6 * (node.vy - 0.07 * heat * node.y);
    }
    this.heat *= COOLING;
  }
}
