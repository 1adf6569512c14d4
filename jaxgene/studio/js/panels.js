// The workshop's controls for one part's shape and brain.
import * as genes from "studio/genes.js";
import { button, field, note, row, select } from "studio/parts.js";
import { html, short } from "view/dom.js";
import { clamp } from "view/vectors.js";

/** @typedef {(change: (creature: any) => void, gesture?: string) => void} Edit */

const DEGREE = Math.PI / 180;

/** @param {Edit} edit @param {number[]} range its least, its most, and its step */
function slider(edit, label, range, value, unit, change) {
  const [min, max, step] = range;
  const text = (number) => `${+Number(number).toFixed(2)}${unit}`;
  const shown = html("output", {}, text(value));
  const oninput = ({ target }) => {
    shown.textContent = text(target.value);
    edit((creature) => change(Number(target.value), creature), label);
  };
  const input = html("input", { type: "range", min, max, step, value, oninput, "aria-label": label });
  return html("label", { class: "slider" }, label, input, shown);
}

/** @param {import("studio/genes.js").Part[]} body @param {import("studio/genes.js").Part} part @param {Edit} edit */
export function shapePanel(creature, body, part, edit) {
  const link = genes.linkOf(creature, part.path.at(-1));
  const first = genes.chainStart(body, part);
  const sizes = [100 * creature.body.min_radius, 100 * creature.body.max_radius, 0.5];
  const setter = (gene, key, unit) => (value) => {
    gene[key] = +(value * unit).toFixed(4);
  };
  const angle = (label, key, least) => {
    const degrees = Math.round(Math.atan2(Math.sin(link[key]), Math.cos(link[key])) / DEGREE);
    return slider(edit, label, [Math.min(least, degrees), 180, 1], degrees, "°", setter(link, key, DEGREE));
  };
  const [gene, key] = link ? [link, "radius"] : [creature, "root_radius"];
  const alike = body.filter((other) => other.path.at(-1) === link?.id).length;
  return [
    slider(edit, "Radius", sizes, 100 * gene[key], " cm", setter(gene, key, 0.01)),
    link && [
      angle("Down its parent", "polar", 0),
      angle("Around its parent", "azimuth", -180),
      angle("Twist", "twist", -180),
    ],
    link?.parent === link?.child &&
      link &&
      slider(edit, "Each next one is", [...genes.RULES.scale, 0.01], link.scale, "×", setter(link, "scale", 1)),
    slider(edit, "Repeat", [1, 12, 1], genes.repeats(creature, first), "", (count) =>
      genes.repeatPart(creature, first, count),
    ),
    alike > 1 && note(`${alike} spheres grow from these genes, and change together.`),
  ];
}

/** @param {import("studio/genes.js").Part} part @param {Edit} edit */
export function brainPanel(creature, part, edit) {
  const node = genes.nodeOf(creature, part.node);
  const readable = (source) =>
    source
      .split(".")
      .map(short)
      .slice(source.includes(".") ? -2 : 0)
      .join(": ")
      .replaceAll("_", " ");
  const groups = Object.entries(genes.sources(creature, node)).map(([place, all]) => [
    place,
    all.map((s) => [s, readable(s)]),
  ]);
  const number = (owner, label, value, min, max, set) => {
    const onchange = ({ target }) => {
      target.value = clamp(Number(target.value), min, max);
      edit(() => set(Number(target.value)), `${owner} ${label}`);
    };
    return field(
      label,
      html("input", { type: "number", step: "any", min, max, value, onchange, "aria-label": `${owner} ${label}` }),
    );
  };
  /** An input's source and weight. With `none`, it may have neither. */
  const wire = (label, owner, input, set, none = "") => {
    const onchange = ({ target: { value: source } }) => {
      if (!input || !source) return edit(() => set(source ? { source, weight: 1 } : null));
      // In place, and with no new panel, so that a weight that is being typed is not lost.
      const weight = input.weight || 1;
      edit(() => Object.assign(input, { source, weight }), owner);
      times.lastChild.value = weight;
    };
    const menu = select(
      { "": none ? [["", none]] : [], ...Object.fromEntries(groups) },
      { value: input?.source ?? "", onchange, "aria-label": owner },
    );
    const limit = genes.RULES.weight;
    const weigh = (weight) => Object.assign(input, { weight });
    const times = input && number(owner, "times", input.weight, -limit, limit, weigh);
    return row(field(label, menu), times);
  };
  const cell = (neuron) => {
    const name = short(neuron.id);
    const types = Object.keys(genes.RULES.neurons).map((type) => [type, type.replaceAll("_", " ")]);
    const onchange = ({ target }) => edit(() => genes.retype(neuron, target.value));
    const parameter = ({ name: key, low, high }) =>
      number(name, key, neuron.parameters[key], low, high, (value) =>
        Object.assign(neuron.parameters, { [key]: value }),
      );
    const channel = (value) => Object.assign(neuron, { channel: Math.round(value) });
    return html(
      "fieldset",
      {},
      html("legend", {}, `Neuron ${name}`),
      row(
        field("Type", select({ "": types }, { value: neuron.type, onchange, "aria-label": `${name} type` })),
        genes.RULES.neurons[neuron.type].parameters.map(parameter),
        neuron.type === "spinal" && number(name, "channel", neuron.channel, 0, genes.RULES.channels - 1, channel),
        button("Remove", () => edit(() => genes.removeNeuron(creature, node, neuron)), {
          "aria-label": `Remove ${name}`,
        }),
      ),
      (neuron.inputs ?? []).map((input, k) =>
        wire(`Input ${k + 1}`, `${name} input ${k + 1}`, input, (to) => neuron.inputs.splice(k, 1, to)),
      ),
    );
  };
  const sent = (_, k) =>
    wire(`Channel ${k}`, `Channel ${k}`, node.spinal[k], (input) => genes.send(node, k, input), "nothing");
  return [
    part.root
      ? note("The root has no motor, but every sphere can read its sensors and neurons.")
      : wire(
          "Its motor follows",
          "Motor",
          node.motor,
          (motor) => Object.assign(node, { motor }),
          "nothing: it holds still",
        ),
    node.neurons.map(cell),
    row(button("Add a neuron", () => edit(() => genes.addNeuron(node)))),
    html(
      "details",
      { open: node.spinal.length > 0 },
      html("summary", {}, "What it sends to the spinal neurons of its parts"),
      Array.from({ length: genes.RULES.channels }, sent),
    ),
  ];
}
