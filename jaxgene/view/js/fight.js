// A fight as `packing.py` packs it.
import { distance, dot, mean, plus, TURN, times, turned } from "view/vectors.js";

/** Its rows. */
function unpack({ low, step, bytes, data }, width = low.length) {
  // Loops, which are many times faster than `from` with a function.
  const text = atob(data);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < raw.length; i++) raw[i] = text.charCodeAt(i);
  const whole = bytes === 2 ? new Uint16Array(raw.buffer) : raw;
  const rows = [];
  for (let i = 0; i < whole.length; i++) {
    if (i % width === 0) rows.push([]);
    rows.at(-1).push(low[i % low.length] + whole[i] * step[i % low.length]);
  }
  return rows;
}

/** @type {(p: number[], q: number[], share: number) => number[]} */
export const mix = (p, q, share) => plus(p, plus(q, p, -1), share);

const BLOW_SECONDS = 0.3;

/** Of the pose at `place`, in the rows a and b. */
function between(rows, place, a, b, share) {
  const [p, q] = [a, b].map((t) => rows[t].slice(7 * place, 7 * place + 7));
  const [from, to] = [p.slice(3), q.slice(3)];
  const turn = mix(from, dot(from, to) < 0 ? to.map((x) => -x) : to, share);
  return { centre: mix(p, q, share).slice(0, 3), turn: turn.map((x) => x / Math.hypot(...turn)) };
}

export class Fight {
  /** The camera's paths, by what it follows. */
  paths = new Map();

  constructor(packed) {
    this.packed = packed;
    /** @type {number[]} */
    this.time = packed.time;
    this.duration = this.time.at(-1);
    this.count = packed.radius.length;
    this.mounts = unpack(packed.mounts);
    this.roots = unpack(packed.roots, 7 * packed.names.length);
    this.angles = unpack(packed.angles, this.count);
    this.signals = packed.signals && unpack(packed.signals);
    this.ball = packed.ball && unpack(packed.ball);
    this.tally = unpack(packed.tally.values);
  }

  /** A sphere's number within its own creature. */
  number(sphere) {
    return sphere - this.packed.side.indexOf(this.packed.side[sphere]);
  }

  /** The spheres at that time, with any ball last, and the frame before it. */
  at(time) {
    const next = this.time.findIndex((t) => t > time);
    const [a, b] = next < 0 ? [this.time.length - 1, this.time.length - 1] : [next - 1, next];
    const share = a === b ? 0 : (time - this.time[a]) / (this.time[b] - this.time[a]);
    const { radius, side, parent } = this.packed;
    /** @type {import("view/scene.js").Sphere[]} */
    const spheres = [];
    for (let i = 0; i < this.count; i++) {
      const pose =
        parent[i] < 0 ? between(this.roots, side[i], a, b, share) : this.limb(i, spheres[parent[i]], a, b, share);
      spheres.push({ radius: radius[i], side: side[i], root: parent[i] < 0, ...pose });
    }
    if (this.ball)
      spheres.push({ radius: this.packed.ballRadius, side: 2, root: false, ...between(this.ball, 0, a, b, share) });
    return { spheres, frame: a };
  }

  /** Who is ahead, as in `tally.py`. */
  standing(frame) {
    const { tally, labels } = this.packed;
    const digits = tally.unit === "m" ? 2 : 0;
    const amount = (value) => `${value.toFixed(digits)} ${tally.unit}`;
    const [a, b] = this.tally[frame].map((value) => Number(value.toFixed(digits)));
    if (b === undefined) return `${tally.what} ${amount(a)}.`;
    const lead = tally.better * (a - b);
    const leader = lead ? ` ${labels[Number(lead < 0)]} leads by ${amount(Math.abs(lead))}.` : "";
    return `${tally.what}: ${labels[0]} ${amount(a)}, ${labels[1]} ${amount(b)}.${leader}`;
  }

  /** Those that show at that time, each with its age from 0 to 1. */
  blows(time) {
    return this.packed.blows
      .map(([at, sphere, struck, damage]) => ({ pair: [sphere, struck], age: (time - at) / BLOW_SECONDS, damage }))
      .filter(({ age }) => age >= 0 && age < 1);
  }

  limb(i, parent, a, b, share) {
    const step = this.angles[b][i] - this.angles[a][i];
    const half = (this.angles[a][i] + share * (step - TURN * Math.round(step / TURN))) / 2;
    return {
      centre: plus(parent.centre, turned(parent.turn, this.mounts[i].slice(0, 3))),
      turn: times(times(parent.turn, this.mounts[i].slice(3)), [Math.cos(half), 0, 0, Math.sin(half)]),
    };
  }

  /**
   * Where a camera looks at that time, and how far its subject spreads about there.
   * @param {string} subject a side's number, "all" or "ring"
   */
  aim(subject, time) {
    if (subject === "ring") return { target: [0, 0, 0], spread: this.packed.floor.ring };
    if (!this.paths.has(subject)) this.paths.set(subject, this.path(subject));
    const path = this.paths.get(subject);
    const place = (path.length - 1) * (time / (this.duration || 1));
    const aim = mix(path[Math.floor(place)], path[Math.ceil(place)], place % 1);
    return { target: aim.slice(0, 3), spread: aim[3] };
  }

  /** Ten times a second, and smoothed so that the camera glides. */
  path(subject) {
    const steps = Math.ceil(10 * this.duration) || 1;
    const marks = this.packed.landmarks.map(([x, y, radius]) => ({ centre: [x, y, 0], radius }));
    const moments = Array.from({ length: steps + 1 }, (_, k) => {
      const { spheres } = this.at((k * this.duration) / steps);
      if (subject !== "all") return spheres.filter(({ side }) => side === Number(subject) || side === 2);
      return [...spheres, ...marks];
    });
    const around = (values, t, reach) => values.slice(Math.max(t - reach, 0), t + reach + 1);
    const smooth = (values, reach) => values.map((_, t) => mean(around(values, t, reach)));
    const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
    const along = [0, 1, 2].map((k) => moments.map((seen) => middle(seen.map(({ centre }) => centre[k]))));
    const [x, y, z] = along.map((values) => smooth(smooth(values, 5), 5));
    const spread = moments.map((seen, t) =>
      Math.max(...seen.map(({ centre, radius }) => radius + distance(centre, [x[t], y[t], z[t]]))),
    );
    const widest = spread.map((_, t) => Math.max(...around(spread, t, 10)));
    return smooth(widest, 10).map((reach, t) => [x[t], y[t], z[t], reach]);
  }

  /** From 0 to 1 over the last second before a winning touch, as in `film.py`. */
  closeness(time) {
    if (this.packed.finish.marked.length < 2) return 0;
    const x = Math.max(1 - (this.duration - time) / Math.min(1, this.duration / 2), 0);
    return x * x * (3 - 2 * x);
  }

  /** A sensor's, a neuron's or the motor's value in each frame. A sensor that the game lacks reads 0. */
  signal(sphere, name) {
    const { signalNames, neurons } = this.packed;
    const neuron = neurons.findIndex(([i, id]) => i === sphere && id === name);
    if (neuron < 0 && !signalNames.includes(name)) return this.time.map(() => 0);
    const column =
      neuron < 0 ? sphere * signalNames.length + signalNames.indexOf(name) : this.count * signalNames.length + neuron;
    return this.signals.map((frame) => frame[column]);
  }
}
