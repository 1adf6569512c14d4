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

/** A series of fights and its score. The address's `fight` says which of them is played, counting from 1. */
export class Series {
  player = new Player();

  /** @param {import("studio/screen.js").Screen} screen */
  constructor(screen) {
    this.screen = screen;
    this.fight = screen.query("fight");
    this.score = screen.query("series");
  }

  get picked() {
    return this.screen.get("fight", "1");
  }

  /** @param {object | false} pair the two sides and their rules, once they are known */
  view(pair, starts, hidden = false) {
    const fight = this.fight.of(pair && { ...pair, fight: this.picked });
    const score = this.score.of(pair && { ...pair, starts });
    return [
      problem(fight.problem || score.problem),
      this.player.view(fight, hidden),
      score.answer ? this.board(score.answer) : pair && !score.problem && note("Fighting…"),
    ];
  }

  board({ names, wins, draws, losses, invalid, results }) {
    const pick = (fight) => {
      if (String(fight) === this.picked) this.fight.refresh();
      this.screen.set({ fight });
      this.player.viewer.box.scrollIntoView({ block: "nearest" });
    };
    const buttons = results.map((result, k) =>
      button(`${result[0].toUpperCase()}${k + 1}`, () => pick(k + 1), {
        class: result,
        title: `Fight ${k + 1}: ${result}`,
        "aria-pressed": String(k + 1) === this.picked,
      }),
    );
    return [
      h(
        "p",
        { class: "score" },
        h("b", {}, `${names[0]} won ${wins}, drew ${draws} and lost ${losses}.`),
        invalid > 0 && ` The physics broke in ${invalid}.`,
        " Pick a win (W), draw (D) or loss (L) to watch it.",
      ),
      h("div", { class: "starts" }, buttons),
    ];
  }
}
