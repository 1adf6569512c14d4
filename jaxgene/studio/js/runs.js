// The list of runs.
import { button, counted, heading, link, note, problem, row } from "studio/parts.js";
import { h } from "studio/render.js";
import { address } from "studio/screen.js";

const BEFORE_FIGHTS = {
  starting: "Making its founders.",
  running: "Fighting its first generation.",
  stopped: "It was stopped before its first generation.",
};

export const badge = (state) => h("span", { class: `state ${state}` }, state);

/** How far a run has got, in words. */
export function howFar({ state, generation, last_generation, fights, fights_per_second, seconds_left, champion }) {
  if (!champion) return BEFORE_FIGHTS[state] ?? "";
  const [minutes, seconds] = [Math.round(seconds_left / 60), Math.ceil(seconds_left)];
  const left = minutes > 1 ? counted(minutes, "minute") : counted(seconds, "second");
  const rate = `, ${Math.round(fights_per_second).toLocaleString("en")} a second. About ${left} left`;
  return `Generation ${generation} of ${last_generation}. ${counted(fights, "fight")}${state === "running" ? rate : ""}.`;
}

const item = (status, tick) =>
  h(
    "li",
    { key: status.run },
    status.champion && tick(status.run),
    link(status.run, address("run", { name: status.run })),
    badge(status.state),
    status.game && h("small", {}, ` ${status.game}, ${status.experiment}`),
    h("p", {}, status.judging || status.verdict?.[0]),
    note(status.problem ?? howFar(status)),
  );

/** @param {import("studio/screen.js").Screen} screen */
export function runs(screen) {
  const found = screen.query("runs", 1500).of({});
  const none = ["There are none yet. ", link("Start a run", "#start"), ", or first ", link("watch a fight", "#arena")];
  const picked = () => screen.values.getAll("runs");
  function tick(name) {
    const others = picked().filter((other) => other !== name);
    const onchange = ({ target }) => screen.set({ runs: target.checked ? [...others, name] : others });
    return h("input", {
      type: "checkbox",
      checked: picked().includes(name),
      onchange,
      "aria-label": `Compare ${name}`,
    });
  }
  const compare = () => location.assign(address("compare", { runs: picked() }));
  return () => [
    heading("Runs"),
    note(`A run evolves creatures by making them compete. These are in ${screen.catalogue.answer.folder}.`),
    problem(found.problem),
    found.answer?.length === 0 && h("p", {}, none, "."),
    found.answer?.length > 1 && row(button("Compare the ticked runs", compare, { disabled: picked().length < 2 })),
    h(
      "ul",
      { class: "runs" },
      found.answer?.map((status) => item(status, tick)),
    ),
  ];
}
