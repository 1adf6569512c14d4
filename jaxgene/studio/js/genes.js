// Edits to the contents of a creature file, which keep every name in it meaningful.
import { axesOf, distance, plus, TURN } from "view/vectors.js";

/** @typedef {import("view/scene.js").Sphere & {node: string, path: string[], budget: number}} Part */

export const RULES = JSON.parse(document.getElementById("rules").textContent);
const silence = () => ({ source: "touch", weight: 0 });

export const blank = () => ({
  name: "my creature",
  root_radius: 0.12,
  nodes: [{ id: "root", limit: 0, neurons: [], motor: null, spinal: [] }],
  links: [],
});

export const nodeOf = (creature, id) => creature.nodes.find((node) => node.id === id);
export const linkOf = (creature, id) => creature.links.find((link) => link.id === id);
const loopOf = (creature, id) => creature.links.find((k) => k.parent === id && k.child === id && !k.extremity);
const inputsOf = (node) => [node.motor, ...node.spinal, ...node.neurons.flatMap((n) => n.inputs ?? [])].filter(Boolean);

function freshId(stem, genes) {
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
function tidy(creature) {
  const reached = new Set([creature.nodes[0].id]);
  for (const id of reached) for (const link of creature.links) if (link.parent === id) reached.add(link.child);
  creature.nodes = creature.nodes.filter(({ id }) => reached.has(id));
  creature.links = creature.links.filter(({ parent }) => reached.has(parent));
  for (const node of creature.nodes) {
    const known = Object.values(sources(creature, node)).flat();
    for (const input of inputsOf(node)) if (!known.includes(input.source)) Object.assign(input, silence());
  }
}

/** The first of some directions in which a sphere has room. @param {Part[]} body @param {Part} on */
function room(body, on, radius) {
  const [x, y, z] = axesOf(on.turn);
  const tilts = on.root ? [TURN / 4, 0.6, 0] : [1, 1.6, 0];
  const ways = tilts.flatMap((polar) => [1, -1, 0, 2].map((k) => ({ polar, azimuth: (k * TURN) / 4 })));
  const fits = ({ polar, azimuth }) => {
    const [out, up] = [Math.sin(polar), Math.cos(polar)].map((k) => k * (on.radius + radius));
    const centre = plus(plus(plus(on.centre, x, out * Math.cos(azimuth)), y, out * Math.sin(azimuth)), z, up);
    return body.every((other) => other === on || distance(centre, other.centre) > radius + other.radius);
  };
  const { polar, azimuth } = ways.find(fits) ?? ways[0];
  return { polar: +polar.toFixed(3), azimuth: +azimuth.toFixed(3) };
}

/** A sphere whose motor turns steadily. Gives its path. @param {Part[]} body @param {Part} on */
export function addPart(creature, body, on) {
  const id = freshId("part", [...creature.nodes, ...creature.links]);
  const { min_radius = 0, max_radius = 1 } = creature.body ?? {};
  const radius = Math.min(Math.max(0.15, min_radius), max_radius);
  const place = room(body, on, radius);
  // Wheels on opposite sides must turn opposite ways to drive ahead.
  const steady = { id: "steady", type: "constant", parameters: { value: place.azimuth < 0 ? -1 : 1 } };
  creature.nodes.push({ id, limit: 0, neurons: [steady], motor: { source: "steady", weight: 1 }, spinal: [] });
  // Only an extremity grows where the limit has been reached.
  creature.links.push({ id, parent: on.node, child: id, radius, scale: 1, twist: 0, ...place, extremity: !on.budget });
  return [...on.path, id];
}

/** @param {Part} part */
export function removePart(creature, part) {
  creature.links = creature.links.filter(({ id }) => id !== part.path.at(-1));
  tidy(creature);
}

/** @param {Part[]} body @param {Part} part the first of a chain of like spheres */
export const chainStart = (body, part) =>
  body.find((other) => other.node === part.node && other.path.every((id, k) => id === part.path[k]));

/** @param {Part} first */
export const repeats = (creature, first) => (loopOf(creature, first.node) ? first.budget + 1 : 1);

/** Makes it the first of a chain of so many. @param {Part} first */
export function repeatPart(creature, first, count) {
  const [node, loop] = [nodeOf(creature, first.node), loopOf(creature, first.node)];
  if (count === 1) {
    creature.links = creature.links.filter((link) => link !== loop);
    if (!creature.links.some((link) => link.parent === node.id && !link.extremity)) node.limit = 0;
    return tidy(creature);
  }
  const shape = { radius: first.radius, scale: 1, polar: 0.6, azimuth: 0, twist: 0, extremity: false };
  if (!loop) creature.links.push({ id: freshId("repeat", creature.links), parent: node.id, child: node.id, ...shape });
  node.limit = count - 1;
  // Each ordinary link on the way here uses up one of its parent's limit.
  for (const [k, link] of first.path
    .map((id) => linkOf(creature, id))
    .reverse()
    .entries()) {
    if (link.extremity) break;
    const parent = nodeOf(creature, link.parent);
    parent.limit = Math.min(Math.max(parent.limit, count + k), 32);
  }
}

/** Keeps the inputs and parameters that the new type can use. */
export function retype(neuron, type) {
  const { inputs, parameters } = RULES.neurons[type];
  const old = neuron.parameters ?? {};
  neuron.inputs = Array.from({ length: inputs }, (_, k) => neuron.inputs?.[k] ?? silence());
  neuron.parameters = Object.fromEntries(parameters.map((p) => [p.name, old[p.name] ?? p.default]));
  Object.assign(neuron, { type, channel: 0 });
}

export function addNeuron(node) {
  const neuron = { id: freshId("n", node.neurons) };
  retype(neuron, "sine_wave");
  node.neurons.push(neuron);
}

export function removeNeuron(creature, node, neuron) {
  node.neurons = node.neurons.filter((other) => other !== neuron);
  tidy(creature);
}

/** What a node sends down a spinal channel, after silence on those before. */
export function send(node, channel, input) {
  while (node.spinal.length < channel) node.spinal.push(silence());
  node.spinal[channel] = input ?? silence();
}
