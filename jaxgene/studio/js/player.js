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
  /** The match whose fight has come. The score waits for that, or the server would share its time between them. */
  #played = "";

  /** @param {import("studio/screen.js").Screen} screen */
  constructor(screen) {
    this.screen = screen;
    this.fight = screen.query("fight");
    this.score = screen.query("series");
    this.stamp = screen.query("stamp", 1500);
  }

  /** With a mark of its fighters' files as they are now, so that a change to one asks everything anew. */
  stamped(match) {
    const names = match ? [match.a, match.b].filter((fighter) => typeof fighter === "string") : [];
    const fixed = names.every((name) => this.screen.catalogue.answer.built_in.includes(name));
    const { answer: stamp } = this.stamp.of(!fixed && { names });
    return fixed ? match : Boolean(stamp) && { ...match, stamp };
  }

  get picked() {
    return { fight: this.screen.get("fight", "1"), side: this.screen.get("side", "a") };
  }

  /** @param {object | false} given the two sides and their rules, once they are known */
  view(given, starts, hidden = false) {
    const match = this.stamped(given);
    const fight = this.fight.of(match && { match, ...this.picked });
    if (fight.answer || fight.problem) this.#played = JSON.stringify(match);
    const score = this.score.of(this.#played === JSON.stringify(match) && match && { match, starts });
    return [
      problem(this.stamp.problem || fight.problem || score.problem),
      h(
        "div",
        { class: "board" },
        score.answer ? this.board(score.answer) : match && !score.problem && note("Fighting…"),
      ),
      this.player.view(fight, hidden || Boolean(this.stamp.problem)),
    ];
  }

  /** A button that plays a fight, and plays it again if it is the picked one. */
  choice(text, key, value, more = {}) {
    const pressed = this.picked[key] === value;
    const pick = () => {
      if (pressed) this.fight.refresh();
      this.screen.set({ [key]: value }, this.screen.name === "arena");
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
      h("div", { class: this.fight.last?.flip && !solo ? "starts flipped" : "starts" }, results.map(start)),
      solo && h("div", { class: "row sides" }, names.map(side)),
    ];
  }
}
