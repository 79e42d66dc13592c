// Draws the overlay on a canvas, and only while something moves.

import { Layout } from "./layout.js";

const MARGIN = 26;
const REACH = 18; // pixels between the pointer and the peer that it means
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Overlay {
  #frame = 0;
  #spots = [];
  #chosen = -1;
  #online = [];

  constructor(canvas, peers) {
    this.canvas = canvas;
    this.peers = peers;
    this.layout = new Layout(peers.length);
    new ResizeObserver(() => this.#request()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#request());
    canvas.onpointermove = (event) => this.choose(this.#at(event));
    canvas.onpointerleave = () => this.choose(-1);
    canvas.onclick = (event) => {
      const peer = peers[this.#at(event)];
      if (peer) open(peer.url, "_blank", "noopener");
    };
  }

  show(neighbours, online) {
    this.#online = online;
    this.layout.connect(neighbours);
    while (calm.matches && this.layout.moving) this.layout.step();
    this.#request();
  }

  choose(number) {
    this.#chosen = number;
    this.canvas.style.cursor = number < 0 ? "" : "pointer";
    this.#request();
  }

  #at({ offsetX, offsetY }) {
    const distances = this.#spots.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    return distances.indexOf(Math.min(REACH, ...distances));
  }

  #request() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.layout.moving) {
        this.layout.step();
        this.#request();
      }
      this.#draw();
    });
  }

  #fit(width, height) {
    const along = (values, length) => {
      const low = Math.min(...values), span = Math.max(...values) - low || 1;
      return values.map((value) => MARGIN + ((value - low) / span) * (length - 2 * MARGIN));
    };
    const ys = along(this.layout.nodes.map((node) => node.y), height);
    return along(this.layout.nodes.map((node) => node.x), width).map((x, n) => [x, ys[n]]);
  }

  #draw() {
    const { canvas, peers } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d"), style = getComputedStyle(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const colour = (name) => style.getPropertyValue(name);
    const colours = peers.map((peer) => colour(peer.colour));
    const spots = (this.#spots = this.#fit(width, height));
    const radius = Math.max(2, Math.min(7, Math.sqrt((width * height) / peers.length) / 7));
    const stands = (n) => n === this.#chosen || peers[n].user === null;

    for (const [from, to] of this.layout.links) {
      pen.globalAlpha = stands(from) ? 1 : radius / 22;
      pen.lineWidth = stands(from) ? 2 : 1;
      pen.strokeStyle = colours[from];
      pen.beginPath();
      pen.moveTo(...spots[from]);
      pen.lineTo(...spots[to]);
      pen.stroke();
    }
    const dot = (n, size) => {
      pen.beginPath();
      pen.arc(...spots[n], size, 0, 2 * Math.PI);
      pen.fillStyle = colours[n];
      pen.fill();
      pen.stroke();
    };
    pen.strokeStyle = colour("--surface");
    pen.lineWidth = radius / 5;
    for (const n of peers.keys()) {
      pen.globalAlpha = this.#online[n] ? 1 : 0.35;
      dot(n, radius);
    }
    pen.globalAlpha = 1;
    pen.font = `600 13px ${style.fontFamily}`;
    pen.textAlign = "center";
    pen.lineJoin = "round";
    pen.lineWidth = 4;
    for (const n of [...peers.keys()].filter(stands)) {
      dot(n, radius + 5);
      const half = pen.measureText(peers[n].name).width / 2;
      const place = [Math.min(Math.max(spots[n][0], half), width - half), spots[n][1] - radius - 9];
      pen.fillStyle = colour("--text");
      pen.strokeText(peers[n].name, ...place);
      pen.fillText(peers[n].name, ...place);
    }
  }
}
