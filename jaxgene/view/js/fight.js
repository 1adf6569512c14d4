// A fight as `page.pack_fight` packs it.
import { distance, dot, mean, plus } from "view/vectors.js";

function unpack({ low, step, bytes, data }) {
  // Loops, which are many times faster than `from` with a function.
  const text = atob(data);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < raw.length; i++) raw[i] = text.charCodeAt(i);
  const whole = bytes === 2 ? new Uint16Array(raw.buffer) : raw;
  const values = new Float32Array(whole.length);
  for (let i = 0; i < values.length; i++) values[i] = low[i % low.length] + whole[i] * step[i % low.length];
  return values;
}

/** @type {(table: Float32Array, width: number, index: number) => number[]} */
function row(table, width, index) {
  const values = [];
  for (let k = 0; k < width; k++) values.push(table[index * width + k]);
  return values;
}

export class Fight {
  constructor(packed) {
    this.packed = packed;
    /** @type {number[]} */
    this.time = packed.time;
    this.duration = this.time.at(-1);
    this.count = packed.radius.length;
    this.target = unpack(packed.target);
    this.position = unpack(packed.position);
    this.orientation = unpack(packed.orientation);
    this.signals = packed.signals && unpack(packed.signals);
    // How far the spheres spread about the target, widened and smoothed over a second either way.
    const spread = this.time.map((_, t) => {
      const away = (i) => distance(this.centre(t, i), row(this.target, 3, t));
      return Math.max(...packed.radius.map((radius, i) => radius + away(i)));
    });
    const reach = Math.ceil(this.time.length / Math.max(this.duration, 1));
    const around = (values, t) => values.slice(Math.max(t - reach, 0), t + reach + 1);
    const widest = spread.map((_, t) => Math.max(...around(spread, t)));
    this.spread = widest.map((_, t) => mean(around(widest, t)));
  }

  centre(frame, sphere) {
    return row(this.position, 3, frame * this.count + sphere);
  }

  /** A sphere's number within its own creature. */
  number(sphere) {
    return sphere - this.packed.side.indexOf(this.packed.side[sphere]);
  }

  /** The spheres at that time, between two frames. */
  at(time) {
    const next = this.time.findIndex((t) => t > time);
    const [a, b] = next < 0 ? [this.time.length - 1, this.time.length - 1] : [next - 1, next];
    const share = a === b ? 0 : (time - this.time[a]) / (this.time[b] - this.time[a]);
    const mix = (p, q) => plus(p, plus(q, p, -1), share);
    const { radius, side, parent } = this.packed;
    /** @type {import("view/scene.js").Sphere[]} */
    const spheres = radius.map((own, i) => {
      const [p, q] = [a, b].map((t) => row(this.orientation, 4, t * this.count + i));
      const turn = mix(p, dot(p, q) < 0 ? q.map((x) => -x) : q);
      return {
        radius: own,
        side: side[i],
        root: parent[i] < 0,
        centre: mix(this.centre(a, i), this.centre(b, i)),
        turn: turn.map((x) => x / Math.hypot(...turn)),
      };
    });
    const target = mix(row(this.target, 3, a), row(this.target, 3, b));
    return { spheres, target, frame: a, spread: this.spread[a] * (1 - share) + this.spread[b] * share };
  }

  /** A sensor's, a neuron's or the motor's value in each frame. */
  signal(sphere, name) {
    const { signalNames, neurons } = this.packed;
    const column = signalNames.includes(name)
      ? sphere * signalNames.length + signalNames.indexOf(name)
      : this.count * signalNames.length + neurons.findIndex(([i, id]) => i === sphere && id === name);
    const width = this.signals.length / this.time.length;
    return this.time.map((_, t) => this.signals[t * width + column]);
  }
}
