// The creature being edited, with its undo and redo. The browser keeps it across reloads.

const [KEY, MOST_STEPS, MOST_STORED] = ["jaxgene-draft-1", 200, 1_000_000];

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

/** The contents of its creature file, if there is a draft. */
export const storedDraft = () => stored()?.creature;

export class Draft {
  /** Edits in a row that share this, such as one drag of a slider, are undone together. */
  gesture = "";
  /** False if the browser refused to store it. */
  kept = true;

  constructor(blank) {
    const found = stored();
    this.creature = found?.creature ?? blank;
    /** @type {string[]} */
    this.past = found?.past ?? [];
    /** @type {string[]} */
    this.future = [];
  }

  /** @param {(creature: any) => void} change */
  edit(change, gesture = "") {
    const before = JSON.stringify(this.creature);
    change(this.creature);
    if (!gesture || gesture !== this.gesture) this.past = [...this.past.slice(1 - MOST_STEPS), before];
    [this.future, this.gesture] = [[], gesture];
    this.store();
  }

  replace(creature) {
    this.edit(() => {
      this.creature = creature;
    });
  }

  /** Undo, or with `back` false, redo. */
  step(back) {
    const [from, to] = back ? [this.past, this.future] : [this.future, this.past];
    if (!from.length) return;
    to.push(JSON.stringify(this.creature));
    [this.creature, this.gesture] = [JSON.parse(from.pop()), ""];
    this.store();
  }

  store() {
    const room = Math.floor(MOST_STORED / JSON.stringify(this.creature).length);
    try {
      localStorage.setItem(KEY, JSON.stringify({ creature: this.creature, past: this.past.slice(-room - 1) }));
      this.kept = true;
    } catch {
      this.kept = false;
    }
  }
}
