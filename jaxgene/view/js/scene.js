// Spheres on a floor, on a 2D canvas, which needs no graphics driver. It looks as `render.py` does.
import { axesOf, clamp, distance, dot, mean, plus, TURN } from "view/vectors.js";

/** @typedef {{centre: number[], turn: number[], radius: number, side: number, root: boolean, faded?: number}} Sphere */
/** @typedef {Sphere & {i: number, x: number, y: number, size: number, order: number}} Disc */
/** @typedef {ReturnType<import("view/camera.js").Camera["lens"]>} Lens */

export const [INK, GOLD, ALARM] = ["#1e2228", "#ffd700", "#b3261e"];
const [LIGHT, NEAR] = [[-0.3, -0.35, 0.887], 0.1];
// By side: the limbs, then the root. A ball is a third side.
const COLOURS = [["250,190,120", "220,60,20"], ["150,200,245", "20,80,205"], ["255,255,255"]];
const RIM = Array.from({ length: 16 }, (_, k) => [Math.cos((k * TURN) / 16), Math.sin((k * TURN) / 16), 0]);

/** A lit sphere, drawn once, since gradients are slow without a graphics driver. */
function ball(colour) {
  const pen = new OffscreenCanvas(256, 256).getContext("2d");
  const light = pen.createRadialGradient(110, 72, 0, 110, 72, 205);
  light.addColorStop(0, "rgba(255,255,255,0.45)");
  light.addColorStop(0.3, "rgba(255,255,255,0)");
  light.addColorStop(0.35, "rgba(0,0,0,0)");
  light.addColorStop(1, "rgba(0,0,0,0.5)");
  pen.arc(128, 128, 127, 0, TURN);
  for (pen.fillStyle of [`rgb(${colour})`, light]) pen.fill();
  return pen.canvas.transferToImageBitmap();
}
const BALLS = COLOURS.map((side) => side.map(ball));

export class Scene {
  /** @type {Disc[]} from back to front */
  discs = [];
  /** The radii of what is marked on the floor, about the origin. */
  floor = { ring: 0, spot: 0 };
  /** The pitch and the goals, as `Floor.patches` gives them. */
  patches = [];
  /** 1 if side 0 has the second colour. */
  flip = 0;

  /** @param {HTMLCanvasElement} canvas @param {import("view/camera.js").Camera} camera */
  constructor(canvas, camera) {
    this.canvas = canvas;
    this.camera = camera;
    this.pen = canvas.getContext("2d", { alpha: false });
  }

  /** Aim at one body, so that it fills the picture. @param {Sphere[]} spheres */
  frame(spheres) {
    const along = (k, sign) => Math.max(...spheres.map((s) => sign * s.centre[k] + s.radius));
    const target = [0, 1, 2].map((k) => (along(k, 1) - along(k, -1)) / 2);
    const reach = Math.max(0.3, ...spheres.map((s) => distance(s.centre, target) + s.radius));
    Object.assign(this.camera, { target, distance: 4.9 * reach });
  }

  /** @param {Sphere[]} spheres */
  draw(spheres, width = this.canvas.clientWidth, height = this.canvas.clientHeight) {
    const { canvas, pen } = this;
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.imageSmoothingQuality = "medium";
    pen.fillStyle = "#e6e9ed";
    pen.fillRect(0, 0, width, height);
    const lens = this.camera.lens(width, height);
    this.drawMarks(lens, width, height);
    this.drawFloor(lens);
    this.drawShadows(lens, spheres);
    this.discs = spheres
      .flatMap((sphere, i) => {
        const point = lens.local(sphere.centre);
        const [x, y] = lens.screen(point);
        const [size, order] = [(lens.focal * sphere.radius) / point[2], dot(point, point) - sphere.radius ** 2];
        return point[2] > sphere.radius ? [{ ...sphere, i, x, y, size, order }] : [];
      })
      .sort((a, b) => Number(b.faded > 0.5) - Number(a.faded > 0.5) || b.order - a.order);
    for (const disc of this.discs) this.drawSphere(lens, disc);
    // Over everything, since a body may hide it.
    Object.assign(pen, { strokeStyle: "#146e37", lineWidth: 2 });
    if (this.floor.spot) pen.stroke(circle(lens, this.floor.spot));
  }

  /** The sphere at a point of the picture, or -1. */
  under(x, y) {
    return this.discs.findLast((disc) => Math.hypot(disc.x - x, disc.y - y) < disc.size + 2)?.i ?? -1;
  }

  /** Over everything, so that it shows where a hidden sphere is. */
  ring(sphere, colour, gap = 2) {
    const disc = this.discs.find(({ i }) => i === sphere);
    if (!disc) return;
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 3 });
    this.pen.beginPath();
    this.pen.arc(disc.x, disc.y, disc.size + gap, 0, TURN);
    this.pen.stroke();
  }

  /** A star where two spheres meet. A blow's shrinks as it ages, and has a number. @param {number[]} pair */
  spark(pair, age = 0, text = "") {
    const [a, b] = pair.map((sphere) => this.discs.find(({ i }) => i === sphere));
    if (!a || !b) return;
    const [x, y] = ["x", "y"].map((k) => (a[k] * b.size + b[k] * a.size) / (a.size + b.size));
    Object.assign(this.pen, { strokeStyle: INK, fillStyle: "#fff", lineWidth: 1 });
    this.pen.beginPath();
    for (const [k, way] of RIM.entries()) {
      const reach = (k % 2 ? 5 : 13) * (1 - age);
      this.pen.lineTo(x + way[0] * reach, y + way[1] * reach);
    }
    this.pen.closePath();
    this.pen.fill();
    this.pen.stroke();
    if (text) this.write(text, x, y - 18 * (1 + age), `rgb(${COLOURS[a.side ^ this.flip][1]})`);
  }

  write(text, x, y, colour = INK) {
    const font = "bold 13px system-ui, sans-serif";
    Object.assign(this.pen, { font, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(this.pen, { strokeStyle: "#fff", lineWidth: 3, fillStyle: colour });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /** Each name above its body. If the two would meet, the second is lifted. @param {string[]} names */
  name(names) {
    let taken = { x: -Infinity, y: 0, half: 0 };
    names.forEach((text, side) => {
      const own = this.discs.filter((disc) => disc.side === side);
      if (!own.some(({ x }) => x > 0 && x < this.canvas.clientWidth)) return;
      const half = 4.2 * text.length;
      const x = clamp(mean(own.map((disc) => disc.x)), half, this.canvas.clientWidth - half);
      let y = Math.max(Math.min(...own.map((disc) => disc.y - disc.size)) - 12, 26);
      if (Math.abs(x - taken.x) < half + taken.half && Math.abs(y - taken.y) < 16) y = taken.y - 16;
      this.write(text, x, y, `rgb(${COLOURS[side ^ this.flip][1]})`);
      taken = { x, y, half };
    });
  }

  /** @param {Lens} lens */
  drawMarks(lens, width, height) {
    const { pen, floor } = this;
    if (floor.ring) {
      pen.fillStyle = "#c3c8cf";
      pen.fillRect(0, 0, width, height);
      Object.assign(pen, { fillStyle: "#e6e9ed", strokeStyle: ALARM, lineWidth: 4 });
      pen.fill(circle(lens, floor.ring));
      pen.stroke(circle(lens, floor.ring));
    }
    pen.fillStyle = "#2ea05a";
    if (floor.spot) pen.fill(circle(lens, floor.spot));
    for (const [colour, x, length, width] of this.patches) {
      pen.fillStyle = `rgba(${colour},0.7)`;
      pen.fill(outline(lens, 4, (k) => [x + (k % 4 < 2 ? length : -length), (k + 1) % 4 < 2 ? width : -width, 0]));
    }
  }

  /** Lines a metre apart, which fade with distance from the target. @param {Lens} lens */
  drawFloor(lens) {
    const { pen, camera } = this;
    const reach = Math.ceil(clamp((1.5 * camera.distance) / camera.zoom, 3, 16));
    const [x, y] = camera.target.map(Math.round);
    const bands = [1, 2, 3, 4].map(() => new Path2D());
    for (let i = -reach; i <= reach; i++)
      for (let j = -reach; j <= reach; j++) {
        const band = bands[Math.floor((4 * distance([x + i, y + j], camera.target)) / reach)];
        if (!band) continue;
        const corner = [
          lens.local([x + i + 1, y + j, 0]),
          lens.local([x + i, y + j, 0]),
          lens.local([x + i, y + j + 1, 0]),
        ];
        if (corner.some((point) => point[2] < NEAR)) continue;
        band.moveTo(...lens.screen(corner[0]));
        for (const point of corner.slice(1)) band.lineTo(...lens.screen(point));
      }
    bands.forEach((band, k) => {
      Object.assign(pen, { lineWidth: 1, strokeStyle: `rgba(120,128,142,${0.5 - 0.13 * k})` });
      pen.stroke(band);
    });
  }

  /** @param {Lens} lens @param {Sphere[]} spheres */
  drawShadows(lens, spheres) {
    const { pen } = this;
    pen.beginPath();
    for (const { centre, radius } of spheres) {
      const foot = plus(centre, LIGHT, -centre[2] / LIGHT[2]);
      const rim = RIM.map((way) => lens.local(plus(foot, way, radius)));
      if (rim.some((point) => point[2] < NEAR)) continue;
      pen.moveTo(...lens.screen(rim[0]));
      for (const point of rim) pen.lineTo(...lens.screen(point));
    }
    pen.fillStyle = "rgba(30,34,40,0.27)";
    pen.fill();
  }

  /** @param {Lens} lens @param {Disc} disc */
  drawSphere(lens, { x, y, size, turn, side, root, faded = 0 }) {
    const { pen } = this;
    pen.globalAlpha = 1 - 0.75 * faded;
    pen.drawImage(BALLS[side < 2 ? side ^ this.flip : side][Number(root)], x - size, y - size, 2 * size, 2 * size);
    pen.fillStyle = root ? "#fff" : "rgba(0,0,0,0.38)";
    for (const axis of axesOf(turn)) {
      // Of the two spots on each axis, one faces the camera.
      const [u, v, depth] = lens.turned(axis);
      const out = depth < 0 ? 0.94 * size : -0.94 * size;
      pen.beginPath();
      pen.ellipse(x + out * u, y + out * v, 0.34 * size * Math.abs(depth), 0.34 * size, Math.atan2(v, u), 0, TURN);
      pen.fill();
    }
    pen.globalAlpha = 1;
  }
}

/** On the floor about the origin. @param {Lens} lens */
const circle = (lens, radius) =>
  outline(lens, 96, (k) => [radius * Math.cos((k * TURN) / 96), radius * Math.sin((k * TURN) / 96), 0]);

/** A polygon, less what lies behind the camera. @param {Lens} lens */
function outline(lens, corners, corner) {
  const path = new Path2D();
  for (let k = 0; k < corners; k++) {
    const [p, q] = [lens.local(corner(k)), lens.local(corner(k + 1))];
    if (p[2] >= NEAR) path.lineTo(...lens.screen(p));
    if (p[2] < NEAR !== q[2] < NEAR)
      path.lineTo(...lens.screen(plus(p, plus(q, p, -1), (NEAR - p[2]) / (q[2] - p[2]))));
  }
  path.closePath();
  return path;
}
