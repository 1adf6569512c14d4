// Growing a body from its genes, as `phenotype/develop.py` does. The workshop does so itself, so that its controls
// always belong to the draft as it is now, and so that it can try an edit before it makes it.
import { axesOf, clamp, distance, plus } from "view/vectors.js";

/**
 * `node` and `link` are the IDs of its genes, `path` those of the links from the root, and `budget` how many more
 * ordinary links may be followed from it.
 * @typedef {import("view/scene.js").Sphere &
 *   {number: number, parent: number, node: string, link?: string, path: string[], budget: number}} Part
 */

export const RULES = JSON.parse(document.getElementById("rules").textContent);

export const nodeOf = (creature, id) => creature.nodes.find((node) => node.id === id);
export const linkOf = (creature, id) => creature.links.find((link) => link.id === id);

/** The product of two quaternions. @type {(a: number[], b: number[]) => number[]} */
const times = ([aw, ax, ay, az], [bw, bx, by, bz]) => [
  aw * bw - ax * bx - ay * by - az * bz,
  aw * bx + ax * bw + ay * bz - az * by,
  aw * by - ax * bz + ay * bw + az * bx,
  aw * bz + ax * by - ay * bx + az * bw,
];

/** Where a link puts a sphere on its parent. @param {Part} parent */
export function placeOn(parent, { polar, azimuth, twist }, radius) {
  const [sin, cos] = [Math.sin(polar / 2), Math.cos(polar / 2)];
  const [sum, gap] = [(twist + azimuth) / 2, (twist - azimuth) / 2];
  const turn = times(parent.turn, [cos * Math.cos(sum), sin * Math.sin(gap), sin * Math.cos(gap), cos * Math.sin(sum)]);
  return { turn, radius, centre: plus(parent.centre, axesOf(turn)[2], parent.radius + radius) };
}

/** Its spheres, breadth first, standing on the floor. It stops at `most` of them. @returns {Part[]} */
export function grow(creature, most = RULES.spheres) {
  const { min_radius, max_radius } = creature.body;
  const [{ id, limit }, size] = [creature.nodes[0], clamp(creature.root_radius, min_radius, max_radius)];
  const root = { centre: [0, 0, 0], turn: [1, 0, 0, 0], radius: size, side: 0, root: true };
  /** @type {Part[]} */
  const body = [{ ...root, number: 0, parent: -1, node: id, path: [], budget: limit }];
  for (const parent of body)
    for (const link of creature.links) {
      const uses = parent.path.filter((other) => other === link.id);
      const follows = link.extremity ? parent.budget === 0 && !uses.length : parent.budget > 0;
      if (link.parent !== parent.node || !follows || body.length === most) continue;
      const scaled = uses.reduce((radius) => radius * link.scale, link.radius);
      body.push({
        ...placeOn(parent, link, clamp(scaled, min_radius, max_radius)),
        side: 0,
        root: false,
        number: body.length,
        parent: parent.number,
        node: link.child,
        link: link.id,
        path: [...parent.path, link.id],
        budget: Math.min(nodeOf(creature, link.child).limit, link.extremity ? Infinity : parent.budget - 1),
      });
    }
  const lift = Math.max(...body.map(({ centre, radius }) => radius - centre[2]));
  return body.map((part) => ({ ...part, centre: plus(part.centre, [0, 0, lift]) }));
}

/** Whether a path leads through a part, or to it. @param {string[]} path @param {Part} part */
export const through = (path, part) => part.path.every((id, k) => id === path[k]);

/** The sphere at that path, or its nearest ancestor that grows. @param {Part[]} body */
export const partAt = (body, path) => body.findLast((part) => through(path, part));

export const overlap = (a, b) => a !== b && distance(a.centre, b.centre) < a.radius + b.radius - 1e-9;

/** The other spheres that grow from its link, or from its node. @param {Part[]} body @param {"link" | "node"} gene */
export const sharing = (body, part, gene) => body.filter((other) => other !== part && other[gene] === part[gene]);
