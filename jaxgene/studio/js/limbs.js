// Edits to a body's genes. In an evolved body one gene grows many spheres, so the plain way to make an edit may
// change far more than was meant. Such an edit is therefore an `Attempt`, which is first tried on a copy.
import { Refusal } from "studio/api.js";
import { grow, linkOf, nodeOf, overlap, partAt, placeOn, RULES, sharing, through } from "studio/body.js";
import { freshId, hasReflexes, inputsOf, silence, tidy } from "studio/genes.js";
import { clamp, TURN } from "view/vectors.js";

/** @typedef {import("studio/body.js").Part} Part */
/** @typedef {import("studio/draft.js").Work} Work */
/** @typedef {(creature: any, part: Part) => boolean} Attempt it edits, and says whether only what was meant changed */

const COMPARED = 500; // spheres, so that bodies that grow too large can be told apart too

const pathsOf = (creature) => grow(creature, COMPARED).map(({ path }) => path);
const outline = (paths) => String([...new Set(paths.map((path) => path.join("/")))].sort());
const loopOf = (creature, id) => creature.links.find((k) => k.parent === id && k.child === id && !k.extremity);
const copyId = (id, genes) => freshId(`${id.slice(0, 26)}-`, genes);

/** Whether the edit can be made without separating the genes. @param {Attempt} attempt @param {Part} part */
export const isPlain = (attempt, creature, part) => attempt(structuredClone(creature), part);

/** Makes the edit, after separating the genes if it needs that. @param {Attempt} attempt @param {Work} work */
export function carefully(attempt, work) {
  const part = () => partAt(grow(work.creature), work.picked);
  if (!isPlain(attempt, work.creature, part())) separateAll(work);
  attempt(work.creature, part());
}

/** Points a node's inputs at its renamed links. One whose link is gone reads 0, as it did when that did not grow. */
function rewire(node, renamed) {
  for (const input of inputsOf(node)) {
    const [place, link, signal] = input.source.split(".");
    if (place !== "child" || !signal) continue;
    Object.assign(input, renamed.has(link) ? { source: `child.${renamed.get(link)}.${signal}` } : silence());
  }
}

/** Gives every sphere a node and a link of its own. The body and the brain grow as before. @param {Work} work */
function separateAll(work) {
  const { creature } = work;
  const body = grow(creature, RULES.spheres + 1);
  if (body.length > RULES.spheres) throw new Refusal("This body has too many spheres to separate. Undo a step.");
  const [nodes, links] = [[], []];
  const free = (id, made, old) => (made.some((gene) => gene.id === id) ? copyId(id, [...made, ...old]) : id);
  for (const part of body) {
    const id = free(part.node, nodes, creature.nodes);
    nodes.push({ ...structuredClone(nodeOf(creature, part.node)), id, limit: 0 });
    if (part.root) continue;
    const place = { parent: nodes[part.parent].id, child: id, radius: part.radius, scale: 1, extremity: true };
    links.push({ ...linkOf(creature, part.link), id: free(part.link, links, creature.links), ...place });
  }
  for (const [i, node] of nodes.entries()) {
    const children = body.filter(({ parent }) => parent === i);
    rewire(node, new Map(children.map(({ link, number }) => [link, links[number - 1].id])));
  }
  const { number } = partAt(body, work.picked);
  work.picked = grow(Object.assign(creature, { nodes, links }))[number].path;
}

/** Gives a sphere a copy of its node. @type {Attempt} */
export function separate(creature, part) {
  const shape = (body) => JSON.stringify(body.map(({ centre, radius }) => [centre, radius]));
  const before = grow(creature, COMPARED);
  if (!sharing(before, before[part.number], "node").length) return true;
  if (part.root || sharing(before, before[part.number], "link").length) return false;
  const node = { ...structuredClone(nodeOf(creature, part.node)), id: copyId(part.node, creature.nodes) };
  const renamed = new Map();
  for (const link of creature.links.filter(({ parent }) => parent === part.node)) {
    renamed.set(link.id, copyId(link.id, creature.links));
    creature.links.push({ ...link, id: renamed.get(link.id), parent: node.id });
  }
  rewire(node, renamed);
  creature.nodes.push(node);
  linkOf(creature, part.link).child = node.id;
  return shape(grow(creature, COMPARED)) === shape(before);
}

/** The chain of like spheres that a part is in, from its first on. Most are chains of one. @param {Part} part */
export function chainOf(creature, part) {
  const [body, loop] = [grow(creature, COMPARED), loopOf(creature, part.node)?.id];
  let first = body[part.number];
  while (loop && first.link === loop) first = body[first.parent];
  const chain = [first];
  for (const other of body) if (loop && other.link === loop && other.parent === chain.at(-1).number) chain.push(other);
  return chain;
}

/** @param {Part} first */
function setLength(creature, first, count) {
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
  for (const [k, id] of first.path.toReversed().entries()) {
    const link = linkOf(creature, id);
    if (link.extremity) break;
    const parent = nodeOf(creature, link.parent);
    parent.limit = clamp(count + k, parent.limit, RULES.limit);
  }
}

/** Makes a part's chain so many spheres long. Nothing else may come or go. @returns {Attempt} */
const repeating = (count) => (creature, part) => {
  const besides = () => {
    const loop = loopOf(creature, part.node)?.id;
    return outline(pathsOf(creature).map((path) => path.filter((id) => id !== loop)));
  };
  const [[first], before] = [chainOf(creature, part), besides()];
  setLength(creature, first, count);
  return besides() === before && chainOf(creature, partAt(grow(creature), first.path)).length === count;
};

/** Whether it is in no chain, and making one of it may take separating the genes. */
export const separatesToRepeat = (creature, part) =>
  chainOf(creature, part).length === 1 && [2, RULES.repeats].some((n) => !isPlain(repeating(n), creature, part));

/** @param {Work} work */
export function repeat(work, count) {
  const part = partAt(grow(work.creature), work.picked);
  const { length } = chainOf(work.creature, part);
  if (count === length) return;
  if (length > 1 && !isPlain(repeating(count), work.creature, part))
    throw new Refusal(
      `A chain of ${count} here would add or remove other spheres too. Remove its last sphere instead, or give ` +
        "that genes of its own and repeat it.",
    );
  carefully(repeating(count), work);
}

/** Removes a sphere and those on it, and no other. @type {Attempt} */
export function remove(creature, part) {
  const left = outline(pathsOf(creature).filter((path) => !through(path, part)));
  const chain = chainOf(creature, part);
  const place = chain.findIndex(({ number }) => number === part.number);
  if (place > 0) setLength(creature, chain[0], place);
  else creature.links = creature.links.filter(({ id }) => id !== part.link);
  tidy(creature);
  return outline(pathsOf(creature)) === left;
}

/** The spheres that also get a part that is added to this one. @param {Part[]} body @param {Part} on */
export const alsoAddedTo = (body, on) => sharing(body, on, "node").filter(({ budget }) => !budget === !on.budget);

/** Sets a sphere's radius, which a chain's scale may have changed from that of its gene. @returns {Attempt} */
export const resizing = (radius) => (creature, part) => {
  const link = linkOf(creature, part.link);
  const gene = link ? radius / link.scale ** (part.path.filter((id) => id === link.id).length - 1) : radius;
  (link ?? creature)[link ? "radius" : "root_radius"] = +gene.toFixed(6);
  return Math.abs(clamp(gene, creature.body.min_radius, creature.body.max_radius) - gene) < 1e-9;
};

/**
 * Adds a sphere where there is room for one, and picks it. It follows the body's reflexes. In a body that has only
 * neurons, it turns steadily.
 * @param {Work} work
 */
export function add(work) {
  const { creature } = work;
  const body = grow(creature);
  const on = partAt(body, work.picked);
  const radius = clamp(0.15, creature.body.min_radius, creature.body.max_radius);
  const tilts = on.root ? [TURN / 4, 0.6, 0] : [1, 1.6, 0];
  const ways = tilts.flatMap((polar) =>
    [1, -1, 0, 2].map((k) => ({ polar: +polar.toFixed(3), azimuth: +((k * TURN) / 4).toFixed(3), twist: 0 })),
  );
  const place = ways.find((way) => !body.some((other) => overlap(placeOn(on, way, radius), other))) ?? ways[0];
  const id = freshId("part", [...creature.nodes, ...creature.links]);
  // Wheels on opposite sides must turn opposite ways to drive ahead.
  const steady = { id: "steady", type: "constant", parameters: { value: place.azimuth < 0 ? -1 : 1 } };
  if (!hasReflexes(creature) && !creature.nodes.some(({ motor }) => motor)) creature.reflexes = { turn: 0.3, roll: 3 };
  const brain = hasReflexes(creature)
    ? { neurons: [], motor: null }
    : { neurons: [steady], motor: { source: "steady", weight: 1 } };
  creature.nodes.push({ id, limit: 0, ...brain, spinal: [] });
  // Only an extremity grows where the limit has been reached.
  creature.links.push({ id, parent: on.node, child: id, radius, scale: 1, ...place, extremity: !on.budget });
  work.picked = [...on.path, id];
}
