// Starting a run.
import { ask, oneAtATime, reporting, whenBack } from "studio/api.js";
import { address, button, creatureMenu, field, note, problemBox, row, select } from "studio/parts.js";
import { html } from "view/dom.js";

const NUMBERS = { generations: "Generations", fights: "Or stop after fights", population: "Population", seed: "Seed" };

export function start(root, values, catalogue) {
  const [problem, objection, about, command] = [problemBox(), problemBox(), note(""), html("pre")];
  const chosen = { founders: [], opponents: [] };
  const menus = {};
  const order = () => {
    const given = Object.entries(numbers).filter(([, input]) => input.value !== "");
    const changes = Object.fromEntries(given.map(([key, input]) => [key, Number(input.value)]));
    const roles = Object.entries(chosen).map(([role, names]) => [role, [...names, menus[role].value].filter(Boolean)]);
    return { order: { name: name.value, experiment: experiment.value, ...Object.fromEntries(roles), changes } };
  };
  const preview = oneAtATime(() =>
    reporting(problem, async () => {
      about.textContent = catalogue.experiments[experiment.value] ?? "";
      command.textContent = objection.textContent = "";
      const plan = await ask("plan", order());
      const { generations, fights } = plan.defaults;
      const shown = { ...plan.defaults, generations: fights ? "no limit" : generations, fights: fights || "no limit" };
      for (const [key, input] of Object.entries(numbers)) input.placeholder = shown[key];
      [command.textContent, objection.textContent] = [plan.command ?? "", plan.problem ?? ""];
    }),
  );

  function several(role, title, text) {
    const list = html("span", { class: "more" });
    const draw = () => {
      const drop = (k) => () => {
        chosen[role].splice(k, 1);
        draw();
        menu.focus();
        preview();
      };
      list.replaceChildren(
        ...chosen[role].map((each, k) => button(`${each} ×`, drop(k), { "aria-label": `Remove ${each}` })),
      );
    };
    const menu = creatureMenu(catalogue, values.get(role.slice(0, -1)) ?? "", preview, [["", "none"]]);
    const add = () => {
      if (menu.value) chosen[role].push(menu.value);
      menu.value = "";
      draw();
      menu.focus();
    };
    menus[role] = menu;
    return [
      row(list, field(title, menu), button("Add another", add, { "aria-label": `Add another to ${role}` })),
      note(text),
    ];
  }

  let count = 1;
  while (catalogue.runs.includes(`runs/run-${count}`)) count++;
  const name = html("input", { type: "text", value: `runs/run-${count}`, required: true, oninput: preview });
  const experiment = select(
    {
      "Built in": Object.keys(catalogue.experiments).map((each) => [each]),
      Files: catalogue.experiment_files.map((each) => [each]),
    },
    { value: "paper", onchange: preview },
  );
  const numbers = Object.fromEntries(
    Object.keys(NUMBERS).map((key) => [key, html("input", { type: "number", min: 0, oninput: preview })]),
  );
  const onsubmit = (event) => {
    event.preventDefault();
    objection.textContent = "";
    reporting(problem, async () => {
      location.hash = address("run", { name: await ask("start", order()) });
    });
  };
  const form = html(
    "form",
    { onsubmit },
    row(field("Experiment", experiment), field("Folder for the run", name)),
    about,
    row(Object.entries(NUMBERS).map(([key, label]) => field(label, numbers[key]))),
    several("founders", "Founders", "The first generation is these and their mutants. With none, it is random."),
    several("opponents", "Opponents", "Everyone fights these. With none, they fight each other."),
    problem,
    objection,
    command,
    html("button", { class: "primary" }, "Start"),
    note(`That command runs in ${catalogue.folder}. It goes on if you close this page or the studio.`),
  );
  root.append(html("h1", {}, "Start a run"), form);
  whenBack(root, preview);
  preview();
}
