// A generation's creatures, or a zoo's map, as pictures to pick from.
import { button, counted, field, link, note, number, portrait, problem, row, stepper } from "studio/parts.js";
import { h } from "studio/render.js";
import { address } from "studio/screen.js";

const LOOKING = 5000; // milliseconds
const CROWNED =
  "A fitness is the mean of a few fights, against different opponents. Under racing, the champion is the winner of a " +
  "play-off among the best, so another's fitness can be higher.";

/** @param {any} axes @param {(cell: string) => any} card */
function zoo({ names, heights, paces, bodies, about }, card) {
  const width = heights.length * paces.length;
  const cell = (name) => h("td", {}, card(name));
  const line = ([spheres, limbs], k) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, `${spheres} spheres, ${limbs} on the root`),
      names.slice(k * width, (k + 1) * width).map(cell),
    );
  const head = (label, texts, colspan) =>
    h(
      "tr",
      {},
      h("th", {}, label),
      texts.map((text) => h("th", { colspan }, text)),
    );
  const everyPace = heights.flatMap(() => paces);
  const heads = [head("Height, m", heights, paces.length), head("Pace, m/s", everyPace, 1)];
  return [note(about.join(" ")), h("div", { class: "wide" }, h("table", { class: "map" }, heads, bodies.map(line)))];
}

/**
 * Gives the function that describes it, for the run's status. The address may name a `generation`, a `page` of it
 * and the `pick`. With none, it follows the newest generation.
 * @param {import("studio/screen.js").Screen} screen
 */
export function gallery(screen, name) {
  const population = screen.query("population");
  let [newest, movedAt] = [-1, -Infinity];

  function card({ generation, cards }, label, small) {
    if (!(label in cards)) return null;
    const { name: source, spheres, fitness, champion, species } = cards[label];
    const pressed = source === `${name}@${generation}:${screen.get("pick")}`;
    const details = [species, counted(spheres.length, "sphere")].filter(Boolean).join(", ");
    const lines = [details, Number.isFinite(fitness) && `fitness ${fitness}`].map((text) => h("span", {}, text));
    const parts = small ? [portrait(spheres, 72, 56), label] : [portrait(spheres), h("b", {}, label), lines];
    const made = button(parts, () => screen.set({ generation, pick: source.split(":").at(-1) }), {
      class: champion ? "card champion" : "card",
      title: champion ? "The champion" : undefined,
      "aria-pressed": pressed,
      made: (element) => pressed && element.focus(),
    });
    // The links follow their card, so that Tab leads to them and Shift-Tab back.
    return h("div", { key: source, class: "entry" }, made, pressed && actions(source, generation));
  }

  function actions(source, generation) {
    const watch = () => {
      screen.set({ watch: generation, member: source.split(":").at(-1) });
      const section = screen.root.querySelector(".watching");
      section.scrollIntoView();
      section.dispatchEvent(new Event("rewind", { bubbles: true }));
    };
    return h(
      "div",
      { class: "row level picked" },
      h("code", {}, source),
      link("Fight it", address("arena", { a: source })),
      link("Edit it", address("workshop", { open: source })),
      link("Start a run from it", address("start", { founders: source })),
      button("Watch it", watch),
    );
  }

  function pictures(shown) {
    const crowned = Object.values(shown.cards).some(({ champion }) => champion);
    const empty = Object.keys(shown.cards).length === 0 && note("No cell is filled yet.");
    const uncrowned = !crowned && note("This generation's champion holds no cell, so none is marked.");
    if (shown.map) return [empty || uncrowned, zoo(shown.map, (cell) => card(shown, cell, true))];
    const cards = Object.keys(shown.cards).map((label) => card(shown, label, false));
    const all = Object.values(shown.cards);
    const outdone = all.some((a) => a.champion && all.some((b) => b.species === a.species && b.fitness > a.fitness));
    return [outdone && note(CROWNED), h("div", { class: "gallery" }, cards)];
  }

  return ({ generation: latest, state }) => {
    // While a run goes on, it moves slowly enough to be looked at.
    if (state !== "running" || performance.now() - movedAt > LOOKING) [newest, movedAt] = [latest, performance.now()];
    const generation = screen.get("generation", String(newest));
    const {
      answer,
      last: shown,
      problem: refused,
    } = population.of({ name, generation, page: screen.get("page", "1") });
    const go = (to, page = null) => to === null || screen.set({ generation: to, page, pick: null });
    const turn = (text, page) =>
      stepper(text, () => go(generation, page), { disabled: page < 1 || page > shown.pages });
    return h(
      "section",
      { class: "creatures" },
      h("h2", {}, "Creatures"),
      note("Pick one to fight it, edit it or breed from it."),
      row(
        field("Generation", ...number(generation, go, { min: 0, max: latest, step: 1 })),
        button("Latest", () => {
          movedAt = -Infinity;
          screen.set({ generation: null, page: null, pick: null });
        }),
        shown?.pages > 1 &&
          h(
            "span",
            { class: "more" },
            turn("Previous", shown.page - 1),
            `Page ${shown.page} of ${shown.pages}`,
            turn("Next", shown.page + 1),
          ),
      ),
      problem(refused),
      h("div", { "aria-busy": !answer }, shown && !refused && pictures(shown)),
    );
  };
}
