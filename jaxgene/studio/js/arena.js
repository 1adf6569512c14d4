// Any two creatures: their score, and each fight.
import { ask, outcome } from "studio/api.js";
import { draftOptions, fighter, gameMenu, picker } from "studio/fighters.js";
import { button, field, heading, note, problem, row, select } from "studio/parts.js";
import { Series } from "studio/player.js";
import { h } from "studio/render.js";
import { html } from "view/dom.js";

const NO_DRAFT = "This browser does not have that draft. Save it as a file where it was made, or choose another.";

/** @param {import("studio/screen.js").Screen} screen */
export function arena(screen) {
  const series = new Series(screen);
  /** The names of the files that are being made, by their endings. */
  const saving = new Map();
  let unsaved = "";

  async function save(request) {
    const download = `fight-${request.fight}.${request.ending}`;
    saving.set(request.ending, download);
    screen.redraw();
    const { answer, refusal } = await outcome(() => ask("export", request));
    if (answer) html("a", { href: URL.createObjectURL(answer), download }).click();
    unsaved = refusal ? `${download} was not saved: ${refusal.message}` : "";
    saving.delete(request.ending);
    screen.redraw();
  }

  return () => {
    const sources = { a: screen.get("a", "alpha"), b: screen.get("b", "beta") };
    const [a, b] = [fighter(sources.a), fighter(sources.b)];
    const [starts, anyBearing] = [screen.get("starts", "16"), screen.get("facing") === "any"];
    const match = Boolean(a && b) && { a, b, game: screen.get("game"), any_bearing: anyBearing };
    const change = (key) => (value) => screen.set({ [key]: value, fight: null }, true);
    const side = (label, key) =>
      picker(screen.catalogue.answer, label, sources[key], change(key), { first: { Drafts: draftOptions() } });
    const onchange = ({ target }) => change("facing")(target.checked ? "any" : null);
    const fights = series.view(match, starts, !match);
    const seen = series.fight.answer;
    const colours = seen?.flip && seen.names.length > 1 ? ["Blue", "Orange"] : ["Orange", "Blue"];
    const saver = (text, ending) =>
      button(text, () => save({ match: series.stamped(match), ...series.picked, ending }), {
        disabled: saving.has(ending) || !series.fight.answer,
      });
    return [
      heading("Arena"),
      row(side(colours[0], "a"), side(colours[1], "b")),
      row(
        gameMenu(screen, "their own"),
        field("Fights", select({ "": [["8"], ["16"], ["64"], ["256"]] }, starts, change("starts"))),
        h("label", {}, h("input", { type: "checkbox", checked: anyBearing, onchange }), " Start facing any way"),
      ),
      problem(!match && NO_DRAFT),
      fights,
      h(
        "div",
        { class: "row level" },
        saver("Save as a page", "html"),
        saver("Save as a video", "mp4"),
        h("span", { role: "status" }, saving.has("mp4") && `Filming ${saving.get("mp4")}. It will save itself.`),
      ),
      problem(unsaved),
      note("Click a sphere, or press Brain, to see why its motor turns. A run's page has its other creatures."),
    ];
  };
}
