// One run as it goes.
import { ask, outcome } from "studio/api.js";
import { chart } from "studio/chart.js";
import { gallery } from "studio/gallery.js";
import { button, heading, note, problem, reportLink, row, verdict } from "studio/parts.js";
import { Player } from "studio/player.js";
import { h } from "studio/render.js";
import { badge, howFar } from "studio/runs.js";
import { settingsTable } from "studio/start.js";

const SPARING = 70; // milliseconds between pictures, since the browser may share its cores with the run
const READING = 6000; // milliseconds for which a fight's result stays, before a newer champion's fight
const ACTIONS = { running: "Stop", starting: "Stop", stopped: "Resume" };

/** The champion's best fight: of the address's `watch`, or else of the newest generation. */
function championFight(screen, name) {
  const [player, fight] = [new Player(), screen.query("champion")];
  let [followed, busyAt] = [-1, 0];
  screen.listen("rewind", () => fight.refresh());
  return ({ generation, state }) => {
    const { viewer } = player;
    // A fight that someone is watching is not taken away.
    if (!(fight.answer || fight.problem) || !viewer?.ended || viewer.brain) busyAt = performance.now();
    if (followed < 0 || performance.now() - busyAt > READING) followed = generation;
    const watched = screen.get("watch", String(followed));
    const member = screen.get("member");
    const newest = () => {
      followed = generation;
      screen.set({ watch: null, member: null });
    };
    const shown = player.view(fight.of({ name, generation: watched, member }));
    player.viewer.rest = state === "running" ? SPARING : 0;
    return h(
      "section",
      { class: "watching" },
      h(
        "h2",
        {},
        member ? `A fight of ${name}@${watched}:${member}` : `The best fight of generation ${watched}'s champion`,
      ),
      problem(fight.problem),
      shown,
      row(button("Watch the newest", newest, { disabled: !member && watched === String(generation) })),
    );
  };
}

/** @param {import("studio/screen.js").Screen} screen */
export function run(screen) {
  const name = screen.get("name", ".");
  const following = screen.query("run", 1000).of({ name });
  const [fight, creatures] = [championFight(screen, name), gallery(screen, name)];
  let [refused, drawn] = ["", { of: "", charts: [] }];

  async function order(route) {
    refused = (await outcome(() => ask(route, { name }))).refusal?.message;
    following.refresh();
  }

  function charts(curves) {
    const of = JSON.stringify(curves);
    if (of !== drawn.of) drawn = { of, charts: curves.map(chart) };
    return h("section", {}, h("h2", {}, "By generation"), h("div", { class: "charts" }, drawn.charts));
  }

  function details(status) {
    const action = ACTIONS[status.state];
    const share = status.champion ? (status.generation + 1) / (status.last_generation + 1) : 0;
    return [
      verdict(status.verdict ?? []),
      h("p", { class: "note", role: "status" }, status.judging),
      h(
        "div",
        { class: "row level" },
        action && button(action, () => order(action.toLowerCase())),
        h("span", { class: "progress" }, howFar(status)),
        status.champion && reportLink([name]),
      ),
      h("progress", { value: share, "aria-label": "Progress" }),
      problem(refused),
      problem(status.problem ?? status.said),
      (status.settings || status.command) &&
        h(
          "details",
          {},
          h("summary", {}, "Its settings"),
          status.settings && settingsTable(status.settings),
          status.command && [note("The studio started it with:"), h("pre", {}, status.command)],
        ),
      status.champion && [h("div", { class: "halves" }, fight(status), charts(status.charts)), creatures(status)],
    ];
  }

  return () => {
    const status = following.answer;
    return [heading(name, " ", status && badge(status.state)), problem(following.problem), status && details(status)];
  };
}
