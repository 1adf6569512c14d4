// Edits to a brain's genes, which keep every name in the creature's file meaningful.
import { nodeOf, RULES } from "studio/body.js";

export const silence = () => ({ source: "touch", weight: 0 });

export const blank = () => ({
  name: "my creature",
  body: RULES.body,
  root_radius: 0.12,
  nodes: [{ id: "root", limit: 0, neurons: [], motor: null, spinal: [] }],
  links: [],
});

export const neuronOf = (node, id) => node?.neurons.find((neuron) => neuron.id === id);
export const inputsOf = (node) =>
  [node.motor, ...node.spinal, ...node.neurons.flatMap((neuron) => neuron.inputs ?? [])].filter(Boolean);

export const hasReflexes = (creature) =>
  [creature, ...creature.nodes, ...creature.links].some(({ reflexes }) => Object.values(reflexes ?? {}).some(Boolean));

export function freshId(stem, genes) {
  let number = 1;
  while (genes.some(({ id }) => id === stem + number)) number++;
  return stem + number;
}

/** Each signal that a node may read, by where it comes from. */
export function sources(creature, node) {
  const signals = (owner) => [...owner.neurons.map(({ id }) => id), ...RULES.sensors, "motor"];
  const children = creature.links.filter((link) => link.parent === node.id);
  return {
    "This sphere": signals(node),
    "The root": signals(creature.nodes[0]).map((signal) => `root.${signal}`),
    "Parts on it": children.flatMap((k) => signals(nodeOf(creature, k.child)).map((s) => `child.${k.id}.${s}`)),
  };
}

/** Drops what can no longer be reached, and silences the inputs that read it. */
export function tidy(creature) {
  const reached = new Set([creature.nodes[0].id]);
  for (const id of reached) for (const link of creature.links) if (link.parent === id) reached.add(link.child);
  creature.nodes = creature.nodes.filter(({ id }) => reached.has(id));
  creature.links = creature.links.filter(({ parent }) => reached.has(parent));
  for (const node of creature.nodes) {
    const known = Object.values(sources(creature, node)).flat();
    for (const input of inputsOf(node)) if (!known.includes(input.source)) Object.assign(input, silence());
  }
}

/**
 * Each input and parameter is the one that it last had, so that passing through a type with fewer loses none.
 * @param {any[]} versions of the neuron, newest first
 */
export function retype(neuron, type, versions) {
  const { inputs, parameters } = RULES.neurons[type];
  const last = (read) => versions.map(read).find((found) => found !== undefined);
  neuron.inputs = Array.from({ length: inputs }, (_, k) => last((old) => old.inputs?.[k]) ?? silence());
  neuron.parameters = Object.fromEntries(
    parameters.map(({ name, default: usual }) => [name, last((old) => old.parameters?.[name]) ?? usual]),
  );
  neuron.channel = type === "spinal" ? (versions.find((old) => old.type === type)?.channel ?? 0) : 0;
  neuron.type = type;
}

export function addNeuron(node) {
  const neuron = { id: freshId("n", node.neurons) };
  retype(neuron, "sine_wave", []);
  node.neurons.push(neuron);
}

/** What a node sends down a spinal channel, after silence on those before. */
export function send(node, channel, input) {
  while (node.spinal.length < channel) node.spinal.push(silence());
  if (!input && channel === node.spinal.length - 1) node.spinal.pop();
  else node.spinal[channel] = input ?? silence();
}
