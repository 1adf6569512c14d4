// Beside the workshop's body: its test fight, and mutants of it to pick from.
import { gameMenu, picker } from "studio/fighters.js";
import { Finder } from "studio/finder.js";
import { button, note, portrait, problem, row } from "studio/parts.js";
import { distance, record, Series } from "studio/player.js";
import { h } from "studio/render.js";

const STARTS = 8;

/**
 * Its `view` describes it, for a creature and the server's check of that, and `game` names the one that is played.
 * @param {import("studio/screen.js").Screen} screen @param {(creature: any, gesture?: string) => void} adopt
 */
export function bench(screen, adopt) {
  const [series, litter] = [new Series(screen), screen.query("mutants")];
  const finder = new Finder(screen, adopt);
  const breed = () => screen.set({ mutants: Math.floor(Math.random() * 2 ** 32) });

  function card({ draft, spheres, changes, ...score }) {
    const take = () => {
      adopt(draft);
      breed();
      screen.root.querySelector(".breed").closest("button").focus({ preventScroll: true });
    };
    const result = h(
      "span",
      { class: "record" },
      score.solo ? distance(score.mean_fitness, score.unit) : record(score),
    );
    return button([portrait(spheres), h("b", {}, draft.name), result, changes.join(", ")], take, { class: "card" });
  }

  /** @param {{problem: string} | undefined} check */
  const view = (creature, check) => {
    const [opponent, seed] = [screen.get("opponent", "dummy"), screen.get("mutants")];
    const match = check?.problem === "" && { a: creature, b: opponent, game: screen.get("game") };
    const stamped = series.stamped(match);
    const { answer: mutants, problem: refused } = litter.of(
      stamped && seed && { match: stamped, seed, starts: STARTS },
    );
    const choose = (source) => screen.set({ opponent: source, fight: null });
    return [
      h(
        "section",
        { class: "bench" },
        h("h2", {}, "Test fight"),
        row(picker(screen.catalogue.answer, "Opponent", opponent, choose), gameMenu(screen, "their own")),
        finder.view({ a: creature, b: opponent, game: screen.get("game") }, !check?.problem),
        series.view(match, STARTS),
        check?.problem && note("It can fight once its body is valid."),
      ),
      h(
        "section",
        {},
        h("h2", {}, "Breed by eye"),
        note("Each mutant fights that opponent. Pick one to make it your creature, and see its own. Undo goes back."),
        row(button("Make mutants", breed, { class: "breed" })),
        problem(refused),
        seed && !mutants && !refused && note(check?.problem ? "Mend its body first." : "Breeding and fighting…"),
        h("div", { class: "gallery" }, mutants?.map(card)),
      ),
    ];
  };
  return { view, game: () => series.score.last?.game ?? screen.get("game") };
}
