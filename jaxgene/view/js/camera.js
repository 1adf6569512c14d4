// A camera that orbits a target, and the gestures that move it.
import { clamp, distance, dot, plus } from "view/vectors.js";

const FOCAL = 2.2; // in picture heights
/** A yaw from which neither a left and a right part, nor a front and a back one, hide each other. */
export const SLANT = 2.4;

export class Camera {
  pitch = 0.42;
  zoom = 1;
  target = [0, 0, 0];
  distance = 5;
  /** Added to the yaw, by whoever aims it. */
  turn = 0;

  constructor(yaw = 1.35) {
    this.yaw = yaw;
  }

  move(yaw, pitch, zoom) {
    this.yaw += yaw;
    this.pitch = clamp(this.pitch + pitch, 0.05, 1.55);
    this.zoom = clamp(this.zoom * zoom, 0.2, 8);
  }

  /** Takes the keys W A S D + and -, and says whether this was one. */
  press(key) {
    const moves = {
      a: [0.1, 0, 1],
      d: [-0.1, 0, 1],
      w: [0, 0.1, 1],
      s: [0, -0.1, 1],
      "+": [0, 0, 1.2],
      "=": [0, 0, 1.2],
      "-": [0, 0, 1 / 1.2],
    };
    if (key in moves) this.move(moves[key][0], moves[key][1], moves[key][2]);
    return key in moves;
  }

  lens(width, height) {
    const yaw = this.yaw + this.turn;
    const [c, s, flat, steep] = [Math.cos(yaw), Math.sin(yaw), Math.cos(this.pitch), Math.sin(this.pitch)];
    const axes = [
      [s, -c, 0],
      [-c * steep, -s * steep, -flat],
      [c * flat, s * flat, -steep],
    ];
    const eye = plus(this.target, axes[2], -this.distance / this.zoom);
    const focal = FOCAL * Math.min(height, width / 1.4);
    const turned = (vector) => axes.map((axis) => dot(axis, vector));
    return {
      focal,
      turned,
      local: (point) => turned(plus(point, eye, -1)),
      /** @type {(local: number[]) => [number, number]} */
      screen: ([x, y, depth]) => [width / 2 + (focal * x) / depth, height / 2 + (focal * y) / depth],
    };
  }
}

/**
 * A drag orbits and a pinch zooms. The wheel and an upward swipe are left to the page.
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {() => void} moved
 * @param {(x: number, y: number) => void} tapped
 */
export function orbit(canvas, camera, moved, tapped) {
  const fingers = new Map();
  let dragged = 0;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, [event.clientX, event.clientY]);
    dragged = fingers.size > 1 ? Infinity : 0;
  };
  canvas.onpointermove = (event) => {
    const [before, now] = [fingers.get(event.pointerId), [event.clientX, event.clientY]];
    if (!before) return;
    const other = [...fingers.values()].find((finger) => finger !== before);
    if (other) camera.move(0, 0, (distance(now, other) + 1) / (distance(before, other) + 1));
    else camera.move((before[0] - now[0]) / 200, (now[1] - before[1]) / 200, 1);
    dragged += distance(now, before);
    fingers.set(event.pointerId, now);
    moved();
  };
  canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
  canvas.onpointerup = (event) => {
    fingers.delete(event.pointerId);
    if (dragged < 6) tapped(event.offsetX, event.offsetY);
  };
  const zoom = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a touchpad's pinch comes with Ctrl
    event.preventDefault();
    camera.move(0, 0, Math.exp(-clamp(event.deltaY, -120, 120) / 300));
    moved();
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
}
