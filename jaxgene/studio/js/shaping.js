// The workshop's controls for the picked sphere's place in the body.
import { linkOf, RULES, sharing, through } from "studio/body.js";
import * as limbs from "studio/limbs.js";
import { button, field, listed, note, number, row, select } from "studio/parts.js";
import { h } from "studio/render.js";
import { sphereName } from "view/dom.js";

/** @typedef {import("studio/workshop.js").Editor} Editor */

const DEGREE = Math.PI / 180;
const SEPARATES = "first gives every sphere genes of its own, so that the rest of the body stays as it is.";

/** "the root and spheres 3 and 4" @param {import("studio/body.js").Part[]} parts */
export function named(parts) {
  const numbers = parts.map((part) => part.number).filter(Boolean);
  const spheres = numbers.length > 0 && `sphere${numbers.length > 1 ? "s" : ""} ${listed(numbers)}`;
  return [parts[0].root && "the root", spheres].filter(Boolean).join(" and ");
}

/**
 * With a field for an exact number.
 * @param {Editor["edit"]} edit @param {number[]} range its least, its most, and its step
 * @param {(work: import("studio/draft.js").Work, value: number) => void} change
 */
export function slider(edit, label, range, value, unit, change) {
  const [min, max, step] = range;
  const set = (to) => edit((work) => to === null || change(work, to), label);
  const oninput = ({ target }) => set(Number(target.value));
  const exact = { min, max, step: unit ? "any" : 1, "aria-label": `${label} number` };
  const [entry, hint] = number(+value.toFixed(2), set, exact);
  const track = h("input", { type: "range", min, max, step, value, oninput, "aria-label": label });
  return h("div", { class: "slider" }, h("span", {}, label), track, entry, h("span", {}, unit), hint);
}

/** Says which other spheres an edit would change. @param {Editor} editor */
function kin({ creature, body, part, edit }) {
  const [shaped, wired] = [sharing(body, part, "link"), sharing(body, part, "node")];
  if (!wired.length) return null;
  const added = limbs.alsoAddedTo(body, part);
  const repeats = !limbs.separatesToRepeat(creature, part);
  const alone = limbs.isPlain(limbs.separate, creature, part);
  const separate = () => edit((work) => limbs.carefully(limbs.separate, work));
  return h(
    "div",
    { class: "kin" },
    h(
      "p",
      {},
      h("b", {}, "It shares genes with the spheres ringed in purple. "),
      `Changing its brain${repeats ? " or Repeat" : ""} also changes ${named(wired)}. `,
      shaped.length
        ? `Changing its size or angles also changes ${named(shaped)}. `
        : "Its size and angles are its own. ",
      added.length > 0 && `A part added to it also grows on ${named(added)}.`,
    ),
    button(alone ? "Give it genes of its own" : "Give every sphere genes of its own", separate),
  );
}

/** @param {Editor} editor */
function structure({ creature, body, part, edit, pick }) {
  const going = body.filter(({ path }) => through(path, part));
  const numbers = body.map((_, i) => [String(i), sphereName(i)]);
  return [
    row(
      field("Picked", select({ "": numbers }, String(part.number), pick)),
      button("Add a part to it", () => edit(limbs.add), { class: "primary" }),
      button("Remove it", () => edit((work) => limbs.carefully(limbs.remove, work)), { disabled: part.root }),
    ),
    !part.root &&
      note(
        going.length > 1 && `Removing it also removes ${named(going.slice(1))}. `,
        !limbs.isPlain(limbs.remove, creature, part) && `Remove ${SEPARATES}`,
      ),
  ];
}

/** @param {Editor} editor */
export function shaping(editor) {
  const { creature, part, edit } = editor;
  const link = linkOf(creature, part.link);
  const { length } = limbs.chainOf(creature, part);
  const gene = (label, key, range, value, unit, size) =>
    slider(edit, label, range, value, unit, (work, to) => {
      linkOf(work.creature, part.link)[key] = +(to * size).toFixed(6);
    });
  const angle = (label, key, least) => {
    const degrees = Math.atan2(Math.sin(link[key]), Math.cos(link[key])) / DEGREE;
    return gene(label, key, [degrees < least ? -180 : least, 180, 1], +degrees.toFixed(1), "°", DEGREE);
  };
  const [least, most] = [creature.body.min_radius, creature.body.max_radius].map((m) => +(100 * m).toFixed(2));
  const resize = (work, to) => limbs.carefully(limbs.resizing(to / 100), work);
  return [
    structure(editor),
    kin(editor),
    slider(edit, "Radius", [least, most, 0.5], 100 * part.radius, "cm", resize),
    link && [
      angle("Down its parent", "polar", 0),
      angle("Around its parent", "azimuth", -180),
      angle("Twist", "twist", -180),
    ],
    slider(edit, "Repeat", [1, Math.max(RULES.repeats, length), 1], length, "", limbs.repeat),
    link && link.parent === link.child && gene("Each next one is", "scale", [...RULES.scale, 0.01], link.scale, "×", 1),
    note(
      "Repeat makes it a chain of like spheres.",
      limbs.separatesToRepeat(creature, part) && ` Here it ${SEPARATES}`,
    ),
  ];
}

/** How large the whole creature may grow. @param {Editor} editor */
export function limits({ creature, edit }) {
  const limit = (label, key, min, max) => {
    const set = (to) => edit((work) => to === null || Object.assign(work.creature.body, { [key]: to }), label);
    return field(label, ...number(creature.body[key], set, { min, max, step: 1 }));
  };
  return [
    h("h3", {}, "Limits of the whole creature"),
    row(
      limit("Most spheres", "max_spheres", 2, RULES.spheres),
      limit("Most neurons", "max_neurons", 1, RULES.brain_size),
    ),
    note(`The paper allows ${RULES.body.max_spheres} spheres and ${RULES.body.max_neurons} neurons.`),
  ];
}
