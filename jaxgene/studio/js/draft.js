// The creature being edited, and its history. Every change to it is a step of that one history.
import { draftNamed, hold, keep } from "studio/drafts.js";

/** @typedef {{creature: any, picked: string[], file?: string}} Work a creature, a sphere's path, and its file's name */
/** @typedef {[number, number, string]} Patch how much of a text's start and end stay, and what goes between */
/** @typedef {{text: string, patch: Patch, before: string[], after: string[], file?: string}} Step with the picked paths */

/** @returns {Patch} */
function difference(old, text) {
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return [head, tail, text.slice(head, text.length - tail)];
}

/** @param {import("studio/drafts.js").Stored} stored @returns {Step[]} */
function stepsOf({ creature, steps = [[difference("", JSON.stringify(creature)), [], []]] }) {
  let text = "";
  return steps.map(([patch, before, after, file]) => {
    text = text.slice(0, patch[0]) + patch[2] + text.slice(text.length - patch[1]);
    return { text, patch, before, after, file };
  });
}

export class Draft {
  /** False if the browser refused to store it. */
  kept = true;
  /** How things stood when the gesture began. @type {{name: string, steps: Step[], at: number, picked: string[]}} */
  #gesture = null;

  /** With an ID that names no draft, it is a new one of `blank`. */
  constructor(id, blank) {
    const found = draftNamed(id);
    this.id = found && id;
    this.steps = stepsOf(found ?? { creature: blank });
    this.at = found?.at ?? 0;
    if (!found || !hold(id, found)) this.#store();
  }

  /** A copy, so that nothing but `edit` can change the draft. */
  get creature() {
    return JSON.parse(this.steps[this.at].text);
  }

  /** The name of the file that it was opened from, or last saved as. */
  get file() {
    return this.steps[this.at].file;
  }

  set file(name) {
    this.steps[this.at].file = name;
    this.#store();
  }

  /** The creature as it is, and then as it was at each step before. */
  *history() {
    for (let k = this.at; k >= 0; k--) yield JSON.parse(this.steps[k].text);
  }

  /**
   * Gives the path that is then picked. A `change` that throws changes nothing.
   * Edits in a row with one `gesture`, such as a slider's drag or the typing of a number, are one step. Each is
   * made to the creature as it was before the gesture, so the values that were passed on the way leave no trace.
   * @param {(work: Work) => void} change @param {string[]} picked
   */
  edit(change, picked, gesture = "") {
    if (!gesture || gesture !== this.#gesture?.name)
      this.#gesture = { name: gesture, steps: this.steps, at: this.at, picked };
    const { steps, at, picked: before } = this.#gesture;
    const work = { creature: JSON.parse(steps[at].text), picked: before, file: steps[at].file };
    change(work);
    const text = JSON.stringify(work.creature);
    const step = { text, patch: difference(steps[at].text, text), before, after: work.picked, file: work.file };
    [this.steps, this.at] = text === steps[at].text ? [steps, at] : [[...steps.slice(0, at + 1), step], at + 1];
    this.file = work.file;
    return work.picked;
  }

  /** Unless its name begins with `spared`. */
  endGesture(spared = "") {
    if (!spared || !this.#gesture?.name.startsWith(spared)) this.#gesture = null;
  }

  /** @param {-1 | 1} by back to undo, or on to redo */
  canStep(by) {
    return this.at + by in this.steps;
  }

  /** Gives the path of the sphere that the step was about. @param {-1 | 1} by */
  step(by) {
    this.endGesture();
    this.at += by;
    this.#store();
    return by < 0 ? this.steps[this.at + 1].before : this.steps[this.at].after;
  }

  #store() {
    const steps = this.steps.map(({ patch, before, after, file }) => [patch, before, after, file]);
    Object.assign(this, keep(this.id, { creature: this.creature, steps, at: this.at }));
  }
}
