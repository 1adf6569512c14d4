// The workshop's controls for the picked sphere's brain.
import { nodeOf, RULES, sharing } from "studio/body.js";
import * as genes from "studio/genes.js";
import { button, field, note, number, row, select } from "studio/parts.js";
import { h } from "studio/render.js";
import { named } from "studio/shaping.js";
import { short } from "view/dom.js";

const spaced = (name) => name.replaceAll("_", " ");

/** @param {import("studio/workshop.js").Editor} editor */
export function wiring({ creature, body, part, edit, history }) {
  const node = nodeOf(creature, part.node);
  /** @param {(node: any) => void} change */
  const editNode = (change, gesture = "") =>
    edit((work) => {
      change(nodeOf(work.creature, node.id));
      genes.tidy(work.creature);
    }, gesture);

  /** Something of this node at each step of the history, newest first, for as long as it has been there. */
  function versions(read) {
    const found = [];
    for (const old of history()) {
      const version = read(nodeOf(old, node.id));
      if (!version) break;
      found.push(version);
    }
    return found;
  }

  function sourceName(source) {
    const [signal, link, place] = source.split(".").reverse();
    const child = place && body.find((other) => other.parent === part.number && other.link === link);
    const owner = child ? `sphere ${child.number}: ` : link ? `${short(link)}: ` : "";
    return owner + (Object.hasOwn(RULES.glossary, signal) ? spaced(signal) : `neuron ${short(signal)}`);
  }
  const groups = Object.fromEntries(
    Object.entries(genes.sources(creature, node)).map(([place, all]) => [place, all.map((s) => [s, sourceName(s)])]),
  );

  /** @param {(node: any, value: number) => void} change */
  function amount(owner, label, value, bounds, change) {
    const name = `${owner} ${label}`;
    const set = (to) => editNode((own) => to === null || change(own, to), name);
    return field(label, ...number(value, set, { ...bounds, "aria-label": name }));
  }

  /** An input's source and weight. With `none`, it may have neither. */
  function wire(label, owner, read, write, none = "") {
    const input = read(node);
    const weight = () =>
      (
        input ??
        versions((old) => old)
          .map(read)
          .find(Boolean)
      )?.weight || 1;
    const choose = (source) => editNode((own) => write(own, source ? { source, weight: weight() } : null));
    const weigh = (own, to) => write(own, { ...input, weight: to });
    const menu = select({ "": none ? [["", none]] : [], ...groups }, input?.source ?? "", choose, {
      "aria-label": owner,
    });
    const signal = input?.source.split(".").at(-1);
    return [
      h(
        "div",
        { class: "row wire" },
        field(label, menu),
        input && amount(owner, "times", input.weight, { min: -RULES.weight, max: RULES.weight }, weigh),
      ),
      Object.hasOwn(RULES.glossary, signal) && note(RULES.glossary[signal]),
    ];
  }

  function cell({ id, type, inputs = [], parameters, channel }) {
    const [name, of] = [short(id), (own) => genes.neuronOf(own, id)];
    const types = Object.keys(RULES.neurons).map((each) => [each, spaced(each)]);
    const retype = (to) => editNode((own) => genes.retype(of(own), to, versions(of)));
    const remove = () => editNode((own) => own.neurons.splice(own.neurons.indexOf(of(own)), 1));
    const parameter = ({ name: key, low: min, high: max }) =>
      amount(name, key, parameters[key], { min, max }, (own, to) => Object.assign(of(own).parameters, { [key]: to }));
    const channels = { min: 0, max: RULES.channels - 1, step: 1 };
    const input = (_, k) =>
      wire(
        `Input ${"ABC"[k]}`,
        `${name} input ${"ABC"[k]}`,
        (own) => of(own)?.inputs?.[k],
        (own, to) => of(own).inputs.splice(k, 1, to),
      );
    return h(
      "fieldset",
      { key: id },
      h("legend", {}, `Neuron ${name}`),
      row(
        field("Type", select({ "": types }, type, retype, { "aria-label": `${name} type` })),
        RULES.neurons[type].parameters.map(parameter),
        type === "spinal" &&
          amount(name, "channel", channel, channels, (own, to) => Object.assign(of(own), { channel: to })),
        button("Remove", remove, { "aria-label": `Remove ${name}` }),
      ),
      note(RULES.neurons[type].about),
      inputs.map(input),
    );
  }

  const sent = (_, k) =>
    wire(
      `Channel ${k}`,
      `Channel ${k}`,
      (own) => own.spinal[k],
      (own, input) => genes.send(own, k, input),
      "nothing",
    );
  const motor = wire(
    "Its motor follows",
    "Motor",
    (own) => own.motor,
    (own, input) => Object.assign(own, { motor: input }),
    genes.hasReflexes(creature) ? "only its reflexes" : "nothing: it holds still",
  );
  const owners = [part, ...sharing(body, part, "node")].sort((a, b) => a.number - b.number);
  return [
    h("h3", {}, `Brain of ${named(owners)}`),
    part.root ? note("The root has no motor, but every sphere can read its sensors and neurons.") : motor,
    node.neurons.map(cell),
    row(button("Add a neuron", () => editNode(genes.addNeuron))),
    h(
      "details",
      { key: node.id, made: (element) => Object.assign(element, { open: node.spinal.length > 0 }) },
      h("summary", {}, "What it sends to the spinal neurons of its parts"),
      Array.from({ length: RULES.channels }, sent),
    ),
  ];
}
