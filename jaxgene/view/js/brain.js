// One sphere's brain: a row for each signal, with its course over the fight, and wires between them.
import { html, short, sphereName, svg } from "view/dom.js";

const [ROW, GUTTER, MOST_ROWS] = [62, 40, 60]; // the first two in pixels, as in page.css
const UNITS = {
  distance: "m",
  azimuth: "rad",
  elevation: "rad",
  angle: "rad",
  velocity: "rad/s",
  motor: "of top speed",
};

/** @typedef {{kind: string, inputs: [string, number][]}} Cell the keys of its sources, with weights */

/** The keys of all that drives a motor, nearest first. A key is "SPHERE.SIGNAL". */
function upstream(wiring, motor) {
  const keys = new Set([motor]);
  for (const key of keys) for (const [source] of wiring[key]?.inputs ?? []) if (keys.size < MOST_ROWS) keys.add(source);
  return [...keys];
}

export class Brain {
  /** @param {HTMLElement} box @param {import("view/fight.js").Fight} fight @param {number} sphere */
  constructor(box, fight, sphere) {
    this.fight = fight;
    this.sphere = sphere;
    /** @type {Record<string, Cell>} Only a fight of known creatures has it. */
    this.wiring = fight.packed.wiring ?? {};
    const { signalNames, neurons, wiring } = fight.packed;
    const motor = fight.number(sphere) ? [`${sphere}.motor`] : [];
    const own = [...signalNames.slice(0, -1), ...neurons.filter(([i]) => i === sphere).map(([, id]) => id)];
    const wired = motor.flatMap((key) => upstream(this.wiring, key));
    const rest = own.map((name) => `${sphere}.${name}`).filter((key) => !wired.includes(key));
    this.rows = new Map([...wired, ...rest].map((key) => [key, this.row(key)]));
    this.wires = wired.flatMap((key, to) =>
      (this.wiring[key]?.inputs ?? [])
        .filter(([source]) => wired.includes(source))
        .map(([source, weight]) => ({ source, weight, path: wire(wired.indexOf(source), to) })),
    );
    const list = (keys) =>
      html(
        "ul",
        {},
        keys.map((key) => this.rows.get(key).element),
      );
    const paths = this.wires.map(({ path }) => path);
    const note = (text) => html("p", { class: "note" }, text);
    const parts = [
      paths.length &&
        note(
          "Signals flow up to the motor. A wire is blue where it adds and red where it takes away, and thicker the more it does.",
        ),
      html(
        "div",
        { class: paths.length ? "wired" : "" },
        svg("svg", { width: GUTTER, height: ROW * wired.length }, paths),
        list(wired),
      ),
      wiring &&
        note(motor.length ? "These do not reach its motor:" : "A root has no motor, but any sphere can read these:"),
      list(rest),
    ];
    box.replaceChildren(html("div", {}, parts.filter(Boolean)));
    box.scrollTop = 0;
  }

  label(key) {
    const [sphere, name] = key.split(/\.(.*)/);
    const place = Number(sphere) === this.sphere ? "" : `${sphereName(this.fight.number(Number(sphere)))}: `;
    if (this.fight.packed.signalNames.includes(name)) return place + name.replaceAll("_", " ");
    return `${place}${this.wiring[key]?.kind.replaceAll("_", " ") ?? "neuron"} ${short(name)}`;
  }

  row(key) {
    const [sphere, name] = key.split(/\.(.*)/);
    const values = this.fight.signal(Number(sphere), name);
    const [low, high] = [Math.min(0, ...values), Math.max(0.01, ...values)];
    const y = (value) => 20 - (19 * (value - low)) / (high - low);
    const points = values.map((value, t) => `${this.across(this.fight.time[t])},${y(value).toFixed(1)}`);
    const [reading, cursor] = [html("span"), svg("line", { class: "now", y2: 21 })];
    const inputs = (this.wiring[key]?.inputs ?? []).map(([s, weight]) => `${+weight.toFixed(2)} × ${this.label(s)}`);
    const detail = inputs.length ? `from ${inputs.join(", ")}` : `${low.toFixed(2)} to ${high.toFixed(2)}`;
    const element = html(
      "li",
      {},
      html("div", {}, html("b", { title: this.label(key) }, this.label(key)), reading),
      svg(
        "svg",
        { viewBox: "0 0 100 21", preserveAspectRatio: "none", "aria-hidden": true },
        svg("line", { class: "zero", x2: 100, y1: y(0), y2: y(0) }),
        svg("polyline", { points: points.join(" ") }),
        cursor,
      ),
      html("small", { title: detail }, detail),
    );
    const unit = this.fight.packed.signalNames.includes(name) ? UNITS[name.split("_").at(-1)] : "";
    return { element, values, reading, cursor, unit: unit ?? "" };
  }

  across(time) {
    return ((100 * time) / (this.fight.duration || 1)).toFixed(2);
  }

  show(frame, time) {
    for (const { values, reading, cursor, unit } of this.rows.values()) {
      reading.textContent = `${values[frame].toFixed(2)} ${unit}`;
      cursor.setAttribute("transform", `translate(${this.across(time)})`);
    }
    for (const { source, weight, path } of this.wires) {
      const push = weight * this.rows.get(source).values[frame];
      path.setAttribute("stroke", push < 0 ? "#dc3c14" : "#1450cd");
      path.setAttribute("stroke-width", 0.7 + 3 * Math.tanh(Math.abs(push)));
    }
  }
}

/** From the top of one row to the foot of another, with an arrowhead. */
function wire(from, to) {
  const [start, end] = [ROW * from + 12, ROW * to + 40];
  const bend = Math.max(GUTTER - 14 - 11 * Math.abs(from - to), -10);
  return svg("path", {
    d: `M${GUTTER},${start} C${bend},${start} ${bend},${end} ${GUTTER - 2},${end} m-6,-4 l6,4 l-6,4`,
  });
}
