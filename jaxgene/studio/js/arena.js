// Any two creatures: their score, and each fight.
import { ask, oneAtATime, reporting, whenBack } from "studio/api.js";
import { storedDraft } from "studio/draft.js";
import {
  address,
  button,
  creatureMenu,
  DRAFT,
  field,
  newViewer,
  note,
  problemBox,
  row,
  scoreboard,
  select,
} from "studio/parts.js";
import { html } from "view/dom.js";

export function arena(root, values, catalogue) {
  const [problem, board, viewer, saving] = [problemBox(), html("div"), newViewer(), html("span", { role: "status" })];
  const draft = storedDraft();
  let start = 0;
  const fighter = (menu) => (menu.value === DRAFT ? (draft ?? DRAFT) : menu.value);
  const request = () => ({ a: fighter(a), b: fighter(b), any_bearing: bearing.checked });

  const play = oneAtATime(() =>
    reporting(problem, async () => viewer.load(await ask("fight", { ...request(), start }))),
  );
  const stage = oneAtATime(() =>
    reporting(problem, async () => {
      history.replaceState(null, "", address("arena", { a: a.value, b: b.value }));
      viewer.box.classList.add("stale");
      board.replaceChildren();
      start = 0;
      viewer.load(await ask("fight", request()));
      viewer.box.classList.remove("stale");
      const score = await ask("series", { ...request(), starts: Number(starts.value) });
      const pick = (k) => {
        start = k;
        play();
      };
      board.replaceChildren(...scoreboard(score, pick));
    }),
  );
  const save = (ending) => async (event) => {
    event.target.disabled = true;
    saving.textContent = ending === "mp4" ? "Filming, which takes about as long as the fight…" : "";
    await reporting(problem, async () => {
      const href = URL.createObjectURL(await ask("export", { ...request(), start, ending }));
      html("a", { href, download: `fight-${start + 1}.${ending}` }).click();
    });
    [event.target.disabled, saving.textContent] = [false, ""];
  };

  const first = draft ? [[DRAFT, `Workshop: ${draft.name}`]] : [];
  const a = creatureMenu(catalogue, values.get("a") ?? "alpha", stage, first);
  const b = creatureMenu(catalogue, values.get("b") ?? "beta", stage, first);
  const starts = select({ "": [["8"], ["16"], ["64"], ["256"]] }, { value: "16", onchange: stage });
  const bearing = html("input", { type: "checkbox", onchange: stage });
  root.append(
    html("h1", {}, "Arena"),
    row(
      field("Orange", a),
      field("Blue", b),
      field("Fights", starts),
      html("label", {}, bearing, " Start facing any way"),
    ),
    problem,
    viewer.box,
    board,
    html(
      "div",
      { class: "row level" },
      button("Save as a page", save("html")),
      button("Save as a video", save("mp4")),
      saving,
    ),
    note("Click a sphere, or press Brain, to see why its motor turns. A run's page has its other creatures."),
  );
  whenBack(root, stage);
  stage();
}
