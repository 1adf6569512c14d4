// Controls and pictures that several screens show.
import { h } from "studio/render.js";
import { Camera, SLANT } from "view/camera.js";
import { html } from "view/dom.js";
import { Scene } from "view/scene.js";

export const heading = (...children) => h("h1", { tabindex: -1, made: (element) => element.focus() }, children);
export const problem = (text) => h("p", { class: "problem", role: "alert" }, text);
export const note = (...children) => h("p", { class: "note" }, children);
export const row = (...children) => h("div", { class: "row" }, children);
export const link = (text, href) => h("a", { href }, text);
/** @param {string[]} sentences of which the first is the answer */
export const verdict = ([answer, ...rest]) =>
  answer &&
  h(
    "div",
    { class: "verdict" },
    h("p", {}, h("strong", {}, answer)),
    rest.map((text) => h("p", {}, text)),
  );
/** @param {string[]} names of runs */
export function reportLink(names) {
  const href = `report${location.search}&${new URLSearchParams(names.map((name) => ["runs", name]))}`;
  return h("a", { href, target: "_blank", title: "It may take a minute to make." }, "Open the report");
}
export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
export const listed = (things) => new Intl.ListFormat("en-GB").format(things.map(String));

/** A double click on it counts as one. */
export const button = (text, action, more = {}) => stepper(text, (event) => event.detail > 1 || action(), more);

/** A button that is meant to be clicked several times in a row. */
export const stepper = (text, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, text);

/** @param {string} label @param {import("studio/render.js").Description} control */
export function field(label, control, ...after) {
  control.attributes["aria-label"] ??= label;
  return h("label", { class: "field" }, h("span", {}, label), control, after);
}

/**
 * A menu that shows `value`, even if that is not among its options.
 * @param {Record<string, string[][]>} groups each option's value and label, under headings or ""
 * @param {(value: string) => void} choose
 */
export function select(groups, value, choose, more = {}) {
  const options = (pairs) => pairs.map(([each, label]) => h("option", { key: each, value: each }, label ?? each));
  const known = Object.values(groups).some((pairs) => pairs.some(([each]) => each === value));
  const grouped = Object.entries(groups).map(([label, pairs]) =>
    label ? pairs.length > 0 && h("optgroup", { label }, options(pairs)) : options(pairs),
  );
  const onchange = ({ target }) => choose(target.value);
  return h("select", { value, onchange, ...more }, grouped, !known && options([[value]]));
}

/**
 * A field and the hint that shows while its text is no number within its bounds. `set` then gets null.
 * @param {(value: number | null) => void} set
 */
export function number(value, set, { min, max, step = /** @type {number | string} */ ("any"), ...more }) {
  const oninput = ({ target }) => set(target.validity.valid ? target.valueAsNumber : null);
  const hint = `${step === 1 ? "A whole number" : "A number"} from ${min} to ${max}`;
  return /** @type {const} */ ([
    h("input", { type: "number", required: true, min, max, step, value, oninput, ...more }),
    h("small", { class: "hint" }, hint),
  ]);
}

/** @type {WeakMap<object, HTMLCanvasElement>} */
const portraits = new WeakMap();

/** @param {import("view/scene.js").Sphere[]} spheres */
export function portrait(spheres, width = 160, height = 116) {
  if (!portraits.has(spheres)) {
    const scene = new Scene(html("canvas"), new Camera(SLANT));
    scene.frame(spheres);
    scene.draw(spheres, width, height);
    portraits.set(spheres, scene.canvas);
  }
  return portraits.get(spheres);
}
