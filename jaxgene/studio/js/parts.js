// What several screens show.
import { Camera, SLANT } from "view/camera.js";
import { html } from "view/dom.js";
import { Scene } from "view/scene.js";
import { Viewer } from "view/viewer.js";

/** The name of the workshop's creature among the others. No file has it. */
export const DRAFT = "/draft";

/** @type {(screen: string, values?: Record<string, string>) => string} */
export const address = (screen, values = {}) => `#${screen}?${new URLSearchParams(values)}`;

export const problemBox = () => html("p", { class: "problem", role: "alert" });
export const note = (text) => html("p", { class: "note" }, text);
export const row = (...children) => html("div", { class: "row" }, children);
export const button = (text, onclick, more = {}) => html("button", { type: "button", onclick, ...more }, text);
export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  control.ariaLabel ??= label;
  return html("label", { class: "field" }, html("span", {}, label), control);
}

/** @param {Record<string, string[][]>} groups each option's value and label, under headings or "" */
export function select(groups, attributes) {
  const options = (pairs) => pairs.map(([value, label]) => html("option", { value }, label ?? value));
  const grouped = Object.entries(groups).map(([label, pairs]) =>
    label ? pairs.length > 0 && html("optgroup", { label }, options(pairs)) : options(pairs),
  );
  return html("select", attributes, grouped);
}

/** A menu of creatures, which also holds `value`. `first` are options that go before them. */
export function creatureMenu(catalogue, value, onchange, first = []) {
  const groups = {
    "": first,
    "Built in": catalogue.built_in.map((name) => [name]),
    "Latest champions": catalogue.runs.map((name) => [`${name}@-1`, name]),
    Files: catalogue.files.map((name) => [name]),
  };
  const listed = Object.values(groups).some((pairs) => pairs.some(([name]) => name === value));
  return select({ ...groups, Picked: listed ? [] : [[value]] }, { value, onchange });
}

/** @param {import("view/scene.js").Sphere[]} spheres */
export function portrait(spheres, width = 160, height = 116) {
  const scene = new Scene(html("canvas"), new Camera(SLANT));
  scene.frame(spheres);
  scene.draw(spheres, width, height);
  return scene.canvas;
}

export function newViewer() {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById("viewer"));
  return new Viewer(/** @type {HTMLElement} */ (document.importNode(template.content.firstElementChild, true)));
}

/** A series of fights in words, and a button for each. */
export function scoreboard(score, play) {
  const { names, wins, draws, losses, invalid, results } = score;
  const broken = invalid ? ` The physics broke in ${invalid}.` : "";
  const buttons = results.map((result, k) =>
    button(`${result[0].toUpperCase()}${k + 1}`, () => press(k), { class: result, title: `Fight ${k + 1}: ${result}` }),
  );
  const mark = (k) => {
    for (const [i, each] of buttons.entries()) each.ariaPressed = String(i === k);
  };
  const press = (k) => {
    mark(k);
    play(k);
  };
  mark(0);
  return [
    html(
      "p",
      { class: "score" },
      html("b", {}, `${names[0]} won ${wins}, drew ${draws} and lost ${losses}.`),
      broken,
      " Pick a win (W), draw (D) or loss (L) to watch it.",
    ),
    html("div", { class: "starts" }, buttons),
  ];
}
