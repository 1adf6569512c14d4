// Starting a run. The server plans it from the address, and starts only the very plan that is shown.
import { ask, outcome } from "studio/api.js";
import { gameMenu, picker } from "studio/fighters.js";
import { field, heading, note, problem, row, select } from "studio/parts.js";
import { h } from "studio/render.js";
import { address } from "studio/screen.js";

const NUMBERS = { generations: "Generations", fights: "Most fights", population: "Population", seed: "Seed" };

/** @param {string[][]} settings each one's name and value */
export function settingsTable(settings) {
  const line = ([name, value]) => h("tr", {}, h("td", {}, name), h("td", {}, value));
  return [h("table", { class: "settings" }, settings.map(line)), note("Every other setting is the paper's.")];
}

/** @param {import("studio/screen.js").Screen} screen */
export function start(screen) {
  const planning = screen.query("plan");
  /** The order that was last sent, and why it was refused. @type {{order?: string, refused?: string}} */
  let sent = {};
  const freeName = screen.catalogue.answer.free_name;

  /** A menu for each creature in a role, and one more to add another. */
  function several(role, title, own, text) {
    const chosen = screen.values.getAll(role);
    const usual = own?.length ? `the experiment's: ${own.join(", ")}` : "none";
    const menu = (source, k) => {
      const empty = source ? "remove it" : k ? "add another" : usual;
      const choose = (to) => screen.set({ [role]: chosen.toSpliced(k, 1, to) });
      return picker(screen.catalogue.answer, `${title} ${k + 1}`, source, choose, {
        first: { "": [["", empty]] },
        learned: role === "opponents",
      });
    };
    return [row([...chosen, ""].map(menu)), note(text)];
  }

  async function launch(order, seal) {
    sent = { order: JSON.stringify(order) };
    screen.redraw();
    const { answer, refusal } = await outcome(() => ask("start", { order, seal }));
    if (answer && !screen.signal.aborted) location.hash = address("run", { name: answer });
    sent.refused = refusal?.message;
    if (refusal) planning.refresh();
    screen.redraw();
  }

  return () => {
    const { experiments, experiment_files, folder } = screen.catalogue.answer;
    const given = ["game", ...Object.keys(NUMBERS)].filter((key) => screen.get(key));
    const order = {
      name: screen.get("name", freeName),
      experiment: screen.get("experiment", "paper"),
      founders: screen.values.getAll("founders"),
      opponents: screen.values.getAll("opponents"),
      changes: Object.fromEntries(given.map((key) => [key, screen.get(key)])),
    };
    const { answer: plan, last, problem: unplanned } = planning.of({ order });
    const tried = sent.order === JSON.stringify(order);
    const ready = Boolean(plan?.seal) && (!tried || Boolean(sent.refused));
    const objection = unplanned || plan?.problem || "";
    const faulty = Object.keys(NUMBERS).find((key) => objection.startsWith(`${key}: `));

    // They hold text, so that the server sees just what was typed, and says what is wrong with it.
    const entry = (key, value, more) =>
      h("input", { type: "text", value, oninput: ({ target }) => screen.set({ [key]: target.value }), ...more });
    const amount = ([key, label]) => {
      const more = { inputmode: "numeric", size: 9, placeholder: last?.own[key], "aria-invalid": key === faulty };
      return field(label, entry(key, screen.get(key), more));
    };
    const groups = {
      "Built in": Object.keys(experiments).map((each) => [each]),
      Files: experiment_files.map((each) => [each]),
    };
    const onsubmit = (event) => {
      event.preventDefault();
      if (ready) launch(order, plan.seal);
    };
    const form = h(
      "form",
      { onsubmit },
      row(
        field(
          "Experiment",
          select(groups, order.experiment, (experiment) => screen.set({ experiment })),
        ),
        field("Folder for the run", entry("name", order.name, { placeholder: freeName })),
      ),
      note(Object.hasOwn(experiments, order.experiment) && experiments[order.experiment]),
      row(gameMenu(screen, `the experiment's: ${last?.own.game ?? ""}`), Object.entries(NUMBERS).map(amount)),
      note("An empty field has the experiment's value, in grey. The run ends at whichever limit it reaches first."),
      several(
        "founders",
        "Founder",
        last?.own.founders,
        "The first generation is these and their mutants. With none, it is random.",
      ),
      several("opponents", "Opponent", last?.own.opponents, "Everyone fights these. With none, they fight each other."),
      problem(faulty ? objection.replace(faulty, NUMBERS[faulty]) : objection || (tried && sent.refused)),
      h("button", { class: "primary", disabled: !ready }, "Start"),
      last?.seal &&
        h(
          "div",
          { "aria-busy": !plan },
          h("h2", {}, "What will run"),
          settingsTable(last.settings),
          h("pre", {}, last.command),
          note(`That command runs in ${folder}. It goes on if you close this page or the studio.`),
        ),
    );
    return [heading("Start a run"), form];
  };
}
