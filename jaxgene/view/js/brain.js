// One sphere's brain: a row for each signal, with its course over the fight, and wires between them.
import { html, short, sphereName, svg } from "view/dom.js";

const GUTTER = 40; // pixels
const MOST_ROWS = 60;
const UNITS = {
  distance: "m",
  azimuth: "rad",
  elevation: "rad",
  angle: "rad",
  velocity: "rad/s",
  motor: "of top speed",
};
const spaced = (name) => name.replaceAll("_", " ");
const rounded = (value) => +value.toPrecision(3);

/**
 * As `wiring.py` makes it. A key is "SPHERE.SIGNAL".
 * @typedef {{kind: string, inputs: [string | null, number][], parameters?: Record<string, number>,
 *   reflexes?: [string, number][]}} Cell
 */

/** @type {(key: string) => [number, string]} */
const parts = (key) => [Number.parseInt(key, 10), key.slice(key.indexOf(".") + 1)];

/** The keys of all that drives a motor, nearest first. */
function upstream(wiring, motor) {
  const keys = new Set([motor]);
  for (const key of keys) for (const [source] of wiring[key]?.inputs ?? []) if (source) keys.add(source);
  return [...keys];
}

export class Brain {
  /**
   * @param {HTMLElement} box whose `data-words` explain each sensor and each type of neuron
   * @param {import("view/fight.js").Fight} fight
   * @param {number} sphere
   */
  constructor(box, fight, sphere) {
    const { signalNames, neurons, wiring } = fight.packed;
    this.fight = fight;
    this.sphere = sphere;
    this.words = new Map(Object.entries(JSON.parse(box.dataset.words)));
    /** @type {Record<string, Cell>} A fight that a run stored, opened by itself, has none. */
    this.wiring = wiring ?? {};
    const driving = fight.number(sphere) ? upstream(this.wiring, `${sphere}.motor`) : [];
    const wired = driving.slice(0, MOST_ROWS);
    const own = [...neurons.filter(([i]) => i === sphere).map(([, id]) => id), ...signalNames.slice(0, -1)];
    const rest = own.map((name) => `${sphere}.${name}`).filter((key) => !driving.includes(key));
    this.rows = new Map([...wired, ...rest].map((key) => [key, this.row(key)]));
    this.wires = wired.flatMap((key) =>
      (this.wiring[key]?.inputs ?? [])
        .map(([source, weight], k) => ({ source, weight, end: this.rows.get(key).inputs[k], path: svg("path") }))
        .filter(({ source }) => wired.includes(source)),
    );
    const list = (keys) =>
      html(
        "ul",
        {},
        keys.map((key) => this.rows.get(key).element),
      );
    const note = (text) => html("p", { class: "note" }, text);
    const paths = this.wires.map(({ path }) => path);
    this.gutter = svg("svg", { width: GUTTER, "aria-hidden": true }, paths);
    const byPolicy = this.wiring[`${sphere}.motor`]?.kind === "policy";
    const idle = wired.length ? "These do not reach its motor:" : "A root has no motor, but any sphere can read these:";
    const others = byPolicy ? "The policy can read these, and those of every other sphere:" : idle;
    const shown = html(
      "div",
      {},
      paths.length > 0 &&
        note(
          "Signals flow up to the motor. A wire is blue where it adds and red where it takes away, and thicker the more it does.",
        ),
      html("div", { class: paths.length ? "wired" : "" }, this.gutter, list(wired)),
      driving.length > MOST_ROWS && note(`${driving.length - MOST_ROWS} more signals, farther back, are left out.`),
      note(wiring ? others : "This recording does not hold the wiring."),
      list(rest),
    );
    box.replaceChildren(shown);
    box.scrollTop = 0;
    new ResizeObserver(() => this.layWires()).observe(shown);
  }

  /** A neuron goes by the name that its designer gave it. An evolved one is numbered within its sphere. */
  label(key, from = this.sphere) {
    const [sphere, name] = parts(key);
    const place = sphere === from ? "" : ` of ${sphereName(this.fight.number(sphere)).replace("root", "the root")}`;
    const number = this.fight.packed.neurons.filter(([i]) => i === sphere).findIndex(([, id]) => id === name) + 1;
    if (!number) return spaced(name) + place;
    return `neuron ${short(name) === name ? `“${name}”` : number}${place}`;
  }

  row(key) {
    const [sphere, name] = parts(key);
    const cell = this.wiring[key];
    const isNeuron = this.fight.packed.neurons.some(([i, id]) => i === sphere && id === name);
    const values = this.fight.signal(sphere, name);
    const [low, high] = [Math.min(0, ...values), Math.max(0.01, ...values)];
    const y = (value) => 20 - (19 * (value - low)) / (high - low);
    const points = values.map((value, t) => `${this.across(this.fight.time[t])},${y(value).toFixed(1)}`);
    const [reading, cursor] = [html("span"), svg("line", { class: "now", y2: 21 })];
    const inputs = (cell?.inputs ?? []).map(([source, weight], k) => {
      const term = source ? `${rounded(weight)} × ${this.label(source)}` : "0, as nothing is wired to it";
      return html("p", { class: "input" }, isNeuron && cell.kind !== "spinal" ? `${"ABC"[k]} = ${term}` : `= ${term}`);
    });
    const settings = Object.entries(cell?.parameters ?? {}).map(([word, value]) => `${word} ${rounded(value)}`);
    const meaning = this.words.get(cell?.kind ?? (isNeuron ? "" : name));
    const title = this.label(key) + (isNeuron && cell ? `: ${spaced(cell.kind)}` : "");
    const element = html(
      "li",
      {},
      html("div", {}, html("b", { title: isNeuron && `Its ID is ${short(name)}` }, title), reading),
      svg(
        "svg",
        { viewBox: "0 0 100 21", preserveAspectRatio: "none", "aria-hidden": true },
        svg("line", { class: "zero", x2: 100, y1: y(0), y2: y(0) }),
        svg("polyline", { points: points.join(" ") }),
        cursor,
      ),
      html("small", {}, meaning, settings.length > 0 && ` Here: ${settings.join(", ")}.`),
      inputs,
      cell?.reflexes && html("p", { class: "note" }, "Its reflexes add up to this command, each by its strength:"),
      (cell?.reflexes ?? []).map(([words, strength]) =>
        html("p", { class: "input" }, `${strength.toFixed(2)} ${words}`),
      ),
    );
    return { element, values, reading, cursor, inputs, unit: isNeuron ? "" : (UNITS[name.split("_").at(-1)] ?? "") };
  }

  /** Each from its source's title to the input that reads it, with an arrowhead. Rows wrap, so they are measured. */
  layWires() {
    const top = this.gutter.getBoundingClientRect().top;
    const level = (element) => element.getBoundingClientRect().top - top + 9;
    for (const { source, end, path } of this.wires) {
      const [from, to] = [level(this.rows.get(source).element), level(end)];
      const bend = Math.max(GUTTER - 18 - Math.abs(from - to) / 8, -10);
      path.setAttribute("d", `M${GUTTER},${from} C${bend},${from} ${bend},${to} ${GUTTER - 2},${to} m-6,-4 l6,4 l-6,4`);
    }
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
