// Beside the workshop's body: its test fight, and mutants of it to pick from.
import { ask, oneAtATime, reporting } from "studio/api.js";
import { button, creatureMenu, field, newViewer, note, portrait, problemBox, row, scoreboard } from "studio/parts.js";
import { html } from "view/dom.js";

/** `again` takes a copy of a draft that was found valid, or null. The draft itself may be edits ahead of that. */
export function testFight(catalogue) {
  const [problem, board, viewer] = [problemBox(), html("div"), newViewer()];
  let [fighter, version, timer] = [null, 0, 0];
  const request = () => ({ a: fighter, b: opponent.value });
  const play = (start) => reporting(problem, async () => viewer.load(await ask("fight", { ...request(), start })));
  const test = oneAtATime(() =>
    reporting(problem, async () => {
      const mine = version;
      if (!fighter) return;
      const fight = await ask("fight", request());
      if (mine !== version) return;
      viewer.load(fight);
      viewer.box.classList.remove("stale");
      const score = await ask("series", { ...request(), starts: 8 });
      if (mine === version) board.replaceChildren(...scoreboard(score, play));
    }),
  );
  function again(checked) {
    [fighter, version] = [checked, version + 1];
    viewer.box.classList.add("stale");
    board.replaceChildren(fighter ? "" : note("It can fight once its body is valid."));
    clearTimeout(timer);
    timer = setTimeout(test, 80); // a slider's drag ends first
  }
  const opponent = creatureMenu(catalogue, "dummy", () => again(fighter));
  const parts = [html("h2", {}, "Test fight"), problem, viewer.box, board, row(field("Opponent", opponent))];
  return { element: html("section", { class: "bench" }, parts), again };
}

/** @param {import("studio/draft.js").Draft} draft @param {(creature: any) => void} adopt */
export function litter(draft, adopt) {
  const [problem, grid] = [problemBox(), html("div", { class: "gallery" })];
  const breed = oneAtATime(() =>
    reporting(problem, async () => {
      const born = await ask("mutants", { draft: draft.creature, seed: Math.floor(Math.random() * 2 ** 32) });
      const take = (child) => () => {
        adopt(child.draft);
        more.focus({ preventScroll: true });
        breed();
      };
      grid.replaceChildren(
        ...born.map((child) =>
          button([portrait(child.spheres), child.changes.join(", ")], take(child), { class: "card" }),
        ),
      );
    }),
  );
  const more = button("Make mutants", breed);
  const about = note("Pick a mutant to make it your creature, and to see mutants of it. Undo goes back.");
  return html("section", {}, html("h2", {}, "Breed by eye"), about, row(more), problem, grid);
}
