// Finding reflexes for the workshop's body. The server breeds a generation for each request.
import { ask, outcome } from "studio/api.js";
import { button, counted, note, problem, row } from "studio/parts.js";
import { h } from "studio/render.js";

const GENERATIONS = 20; // for each press
const WATCHING = 2500; // milliseconds for which a brain fights, before a better one takes its place

export class Finder {
  /** What was found for `made`, the creature that it last gave, against `rival`. */
  #search = { generation: 0, parents: [], fights: 0, record: "", made: "", rival: "" };
  /** Names the loop that is going, if any. */
  #going = null;
  #refused = "";

  /** @param {import("studio/screen.js").Screen} screen @param {(creature: any, gesture: string) => any} adopt */
  constructor(screen, adopt) {
    this.screen = screen;
    this.adopt = adopt;
  }

  #continues({ a, ...rival }) {
    return this.#search.made === JSON.stringify(a) && this.#search.rival === JSON.stringify(rival);
  }

  async #find(match) {
    const { a, ...rival } = match;
    if (!this.#continues(match))
      this.#search = {
        generation: 0,
        parents: [],
        fights: 0,
        record: "",
        made: JSON.stringify(a),
        rival: JSON.stringify(rival),
      };
    const [search, own] = [this.#search, `brain ${performance.now()}`];
    let shownAt = -Infinity;
    [this.#going, this.#refused] = [own, ""];
    this.screen.redraw();
    for (let left = GENERATIONS; left > 0; left--) {
      const { generation, parents } = search;
      const { answer, refusal } = await outcome(() => ask("brain", { match, generation, parents }));
      if (this.#going !== own || this.screen.signal.aborted) return;
      this.#refused = refusal?.message;
      if (refusal) break;
      Object.assign(search, answer, { generation: generation + 1, fights: search.fights + answer.fights });
      if (performance.now() - shownAt > WATCHING && this.#show()) shownAt = performance.now();
      this.screen.redraw();
    }
    this.#stop();
  }

  /** Says whether the best so far is new. */
  #show() {
    const [best] = this.#search.parents;
    if (!best || JSON.stringify(best) === this.#search.made) return false;
    this.#search.made = JSON.stringify(best);
    this.adopt(best, this.#going);
    return true;
  }

  #stop() {
    this.#show();
    this.#going = null;
    this.screen.redraw();
  }

  /** An edit, an undo or another opponent ends the search. @param {any} match @param {boolean} sound */
  view(match, sound) {
    const ours = this.#continues(match);
    if (!ours) this.#going = null;
    const { fights, record } = this.#search;
    const text = this.#going ? "Stop" : ours && fights ? "Keep looking" : "Find a brain";
    const press = () => (this.#going ? this.#stop() : this.#find(match));
    return [
      row(button(text, press, { class: "primary", disabled: !sound && !this.#going })),
      h(
        "p",
        { class: "found", role: "status" },
        ours && fights > 0 && `After ${counted(fights, "fight")}, the best ${record}.`,
      ),
      problem(this.#refused),
      !(ours && fights) &&
        note("It keeps the body as drawn, and evolves reflexes for this game and opponent. Undo goes back."),
    ];
  }
}
