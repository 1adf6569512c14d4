// The list of runs, and one run as it goes.
import { ask, oneAtATime, repeat, reporting } from "studio/api.js";
import { chart } from "studio/chart.js";
import { gallery } from "studio/gallery.js";
import { address, button, counted, newViewer, note, problemBox } from "studio/parts.js";
import { html } from "view/dom.js";

const SPARING = 70; // milliseconds between pictures, since the browser may share its cores with the run

const badge = (state) => html("span", { class: `state ${state}` }, state);

function progress({ state, generation, last_generation, fights, fights_per_second, seconds_left, champion }) {
  if (!champion) return { starting: "Making its founders.", running: "Fighting its first generation." }[state] ?? "";
  const [minutes, seconds] = [Math.round(seconds_left / 60), Math.ceil(seconds_left)];
  const left = minutes > 1 ? counted(minutes, "minute") : counted(seconds, "second");
  const rate = `, ${Math.round(fights_per_second).toLocaleString("en")} a second. About ${left} left`;
  return `Generation ${generation} of ${last_generation}. ${counted(fights, "fight")}${state === "running" ? rate : ""}.`;
}

export function runs(root, _, catalogue) {
  const [list, problem] = [html("ul", { class: "runs" }), problemBox()];
  const link = (screen, text) => html("a", { href: `#${screen}` }, text);
  const none = html(
    "p",
    { hidden: true },
    "There are none yet. ",
    link("start", "Start a run"),
    ", or first ",
    link("arena", "watch a fight"),
    ".",
  );
  root.append(
    html("h1", {}, "Runs"),
    note(`A run evolves creatures by combat. These are in ${catalogue.folder}.`),
    problem,
    none,
    list,
  );
  const items = new Map(); // kept, so that a link keeps the focus
  const refresh = async () => {
    const found = await ask("runs");
    none.hidden = found.length > 0;
    for (const [name, item] of items) item.hidden = !found.some((status) => status.run === name);
    for (const status of found) {
      const name = status.run;
      if (!items.has(name))
        items.set(
          name,
          list.appendChild(html("li", {}, html("a", { href: address("run", { name }) }, name), html("span"))),
        );
      items.get(name).lastChild.replaceChildren(badge(status.state), note(status.problem ?? progress(status)));
    }
  };
  repeat(root, 1500, () => reporting(problem, refresh));
}

export function run(root, values) {
  const name = values.get("name") ?? ".";
  const [lost, refused, said, unseen] = [problemBox(), problemBox(), problemBox(), problemBox()];
  const [state, words, command] = [html("span"), html("span", { class: "progress" }), html("pre")];
  const [bar, charts] = [html("progress", { value: 0, "aria-label": "Progress" }), html("div", { class: "charts" })];
  const [viewer, population] = [newViewer(), gallery(name)];
  let [latest, watched] = [-1, -1];

  const watch = oneAtATime(() =>
    reporting(unseen, async () => {
      watched = latest;
      newest.hidden = true;
      viewer.load(await ask("champion", { name, generation: watched }));
    }),
  );
  const newest = button("Watch the newest now", watch, { hidden: true });
  const control = button(
    "",
    async () => {
      await reporting(refused, () => ask(control.textContent.toLowerCase(), { name }));
      await refresh();
    },
    { hidden: true },
  );
  const watching = html(
    "div",
    { hidden: true },
    html(
      "div",
      { class: "halves" },
      html("section", {}, html("h2", {}, "The champion's best fight"), unseen, viewer.box, html("p", {}, newest)),
      html("section", {}, html("h2", {}, "By generation"), charts),
    ),
    population.element,
  );
  root.append(
    html("h1", {}, name, " ", state),
    lost,
    html("div", { class: "row level" }, control, words),
    bar,
    refused,
    said,
    command,
    watching,
  );

  const refresh = () =>
    reporting(lost, async () => {
      const status = await ask("run", { name });
      state.replaceChildren(badge(status.state));
      words.textContent = progress(status);
      control.textContent = { running: "Stop", starting: "Stop", stopped: "Resume" }[status.state] ?? "";
      control.hidden = !control.textContent;
      said.textContent = status.problem ?? status.said ?? "";
      if (command.textContent !== (status.command ?? "")) command.textContent = status.command;
      if (!status.champion) return;
      viewer.rest = status.state === "running" ? SPARING : 0;
      if (status.generation !== latest) {
        latest = status.generation;
        bar.value = (latest + 1) / (status.last_generation + 1);
        watching.hidden = false;
        charts.replaceChildren(...status.charts.map((each) => chart(status.x, each)));
      }
      population.reach(latest, status.state !== "running");
      // A fight that someone is watching is not taken away.
      if (watched !== latest && viewer.ended && !viewer.brain) watch();
      else newest.hidden = watched === latest;
    });
  repeat(root, 1000, refresh);
}
