// Playing fights: one, or any of a series.
import { button, note, problem } from "studio/parts.js";
import { h } from "studio/render.js";
import { Viewer } from "view/viewer.js";

/** A viewer that plays a query's answer. It is dimmed while that is awaited, and hidden if there is to be none. */
export class Player {
  /** @type {Viewer} */
  viewer;

  /** @param {import("studio/api.js").Query} query */
  view({ answer, problem: refused }, hidden = false) {
    // A viewer ends when it is not on the page.
    if (!this.viewer?.box.isConnected) {
      const template = /** @type {HTMLTemplateElement} */ (document.getElementById("viewer"));
      this.viewer = new Viewer(/** @type {any} */ (document.importNode(template.content.firstElementChild, true)));
    }
    const { viewer } = this;
    if (answer && answer !== viewer.fight?.packed) viewer.load(answer);
    if (!answer && viewer.playing) viewer.play(false);
    viewer.box.classList.toggle("stale", !answer);
    return h("div", { hidden: hidden || Boolean(refused), "aria-busy": !answer }, viewer.box);
  }
}

export const record = (score) => `won ${score.wins}, drew ${score.draws} and lost ${score.losses}`;
export const distance = (mean, unit) => `covered ${mean.toFixed(1)} ${unit}`;

/**
 * A series of fights and its score. The address's `fight` says which of them is played, counting from 1. In a game
 * for one, each side has its own attempt from the same start, and `side` says whose is played.
 */
export class Series {
  player = new Player();

  /** @param {import("studio/screen.js").Screen} screen */
  constructor(screen) {
    this.screen = screen;
    this.fight = screen.query("fight");
    this.score = screen.query("series");
  }

  get picked() {
    return { fight: this.screen.get("fight", "1"), side: this.screen.get("side", "a") };
  }

  /** @param {object | false} match the two sides and their rules, once they are known */
  view(match, starts, hidden = false) {
    const fight = this.fight.of(match && { match, ...this.picked });
    const score = this.score.of(match && { match, starts });
    return [
      problem(fight.problem || score.problem),
      this.player.view(fight, hidden),
      score.answer ? this.board(score.answer) : match && !score.problem && note("Fighting…"),
    ];
  }

  /** A button that plays a fight, and plays it again if it is the picked one. */
  choice(text, key, value, more = {}) {
    const pressed = this.picked[key] === value;
    const pick = () => {
      if (pressed) this.fight.refresh();
      this.screen.set({ [key]: value });
      this.player.viewer.box.scrollIntoView({ block: "nearest" });
    };
    return button(text, pick, { "aria-pressed": pressed, ...more });
  }

  board(score) {
    const { names, roles, solo, unit, invalid, results } = score;
    const start = (result, k) =>
      this.choice(`${result[0].toUpperCase()}${k + 1}`, "fight", String(k + 1), {
        class: result,
        title: `Fight ${k + 1}: ${result}`,
      });
    const side = (name, k) => this.choice(`Watch ${name}`, "side", "ab"[k]);
    const [own, other] = [score.mean_fitness, score.opponent_mean_fitness].map((mean) => distance(mean, unit));
    return [
      h(
        "p",
        { class: "score" },
        h("b", {}, `${names[0]}${roles.length ? `, as the ${roles[0]},` : ""} ${record(score)}.`),
        solo && ` On average it ${own}, and ${names[1]} ${other}. Each goes alone, and the farther wins.`,
        invalid > 0 && ` The physics broke in ${invalid}.`,
        " Pick a win (W), draw (D) or loss (L) to watch it.",
      ),
      h("div", { class: "starts" }, results.map(start)),
      solo && h("div", { class: "row sides" }, names.map(side)),
    ];
  }
}
