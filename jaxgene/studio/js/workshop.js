// Designing a creature. The address names the draft, the picked sphere, the opponent and the mutants on offer.
import { Refusal } from "studio/api.js";
import { bench } from "studio/bench.js";
import { grow, partAt } from "studio/body.js";
import { Draft } from "studio/draft.js";
import { discard, draftNamed, drafts, usualDraft } from "studio/drafts.js";
import { draftSource, picker } from "studio/fighters.js";
import { blank } from "studio/genes.js";
import { button, field, heading, link, note, problem, row, stepper } from "studio/parts.js";
import { reflexes } from "studio/reflexes.js";
import { h, stopTyping } from "studio/render.js";
import { saveDialog } from "studio/saving.js";
import { address } from "studio/screen.js";
import { limits, shaping } from "studio/shaping.js";
import { Stand } from "studio/stand.js";
import { wiring } from "studio/wiring.js";

/**
 * What the panels show, and their only ways to change it.
 * @typedef {object} Editor
 * @property {any} creature
 * @property {import("studio/body.js").Part[]} body
 * @property {import("studio/body.js").Part} part the picked sphere
 * @property {(change: (work: import("studio/draft.js").Work) => void, gesture?: string) => void} edit
 * @property {(sphere: number | string) => void} pick
 * @property {() => Iterable<any>} history
 */

const NO_DRAFT = "This browser does not have the draft that the address named, so here is another.";
const NOT_KEPT = "This browser has no room for the draft. Save it as a file before you leave, or delete other drafts.";

/** @param {import("studio/screen.js").Screen} screen */
export function workshop(screen) {
  const asked = screen.get("draft");
  const draft = new Draft(draftNamed(asked) ? asked : usualDraft(), blank());
  const [checking, opening] = [screen.query("check"), screen.query("creature")];
  /** What came of the last action. @type {{refused?: string, saved?: string}} */
  let last = asked && !draftNamed(asked) && asked !== draft.id ? { refused: NO_DRAFT } : {};
  /** The mutants that were on offer for each creature, so that an undo brings them back. */
  const offers = new Map();
  const picked = () => partAt(grow(draft.creature), screen.get("sphere").split("/")).path;

  /** What was asked for the creature as it was, its mutants or another to replace it, is no longer wanted. */
  function changed(path, mutants = null) {
    last = {};
    screen.set({ draft: draft.id, sphere: path.join("/"), open: null, mutants, fight: null });
  }

  /** @type {Editor["edit"]} */
  function edit(change, gesture = "") {
    try {
      changed(draft.edit(change, picked(), gesture));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      last = { refused: error.message };
      screen.redraw();
    }
  }

  function step(by) {
    stopTyping();
    if (draft.canStep(by)) changed(draft.step(by), offers.get(JSON.stringify(draft.creature)) ?? null);
  }

  /** @type {Editor["pick"]} */
  function pick(sphere) {
    draft.endGesture("brain");
    screen.set({ sphere: grow(draft.creature)[sphere].path.join("/") });
  }

  const open = (creature, file) => edit((work) => Object.assign(work, { creature, picked: [], file }));
  /** A new brain, which comes with a gesture, is still the same design. A mutant is another. */
  const adopt = (creature, gesture) =>
    gesture ? edit((work) => Object.assign(work, { creature }), gesture) : open(creature);
  const [stand, beside] = [new Stand(pick), bench(screen, adopt)];

  function toolbar(creature) {
    const rename = ({ target }) => edit((work) => Object.assign(work.creature, { name: target.value }), "Name");
    const describe = ({ target }) => edit((work) => Object.assign(work.creature, { about: target.value }), "About");
    const saved = (file) => {
      [last, draft.file] = [{ saved: file }, file];
      screen.catalogue.refresh();
      screen.redraw();
    };
    const [from, bare] = [screen.get("from"), { first: { "": [["", "nothing: a bare root"]] }, learned: false }];
    const toArena = address("arena", {
      a: draftSource(draft.id),
      b: screen.get("opponent", "buggy"),
      game: screen.get("game"),
    });
    return row(
      field("Name", h("input", { type: "text", maxlength: 200, size: 16, value: creature.name, oninput: rename })),
      field("Description", h("input", { type: "text", size: 24, value: creature.about ?? "", oninput: describe })),
      stepper("Undo", () => step(-1), { disabled: !draft.canStep(-1) }),
      stepper("Redo", () => step(1), { disabled: !draft.canStep(1) }),
      button("Save…", () => saveDialog(creature, draft.file, screen.signal, saved)),
      button("To the arena", () => location.assign(toArena)),
      picker(screen.catalogue.answer, "Start again from", from, (source) => screen.set({ from: source }), bare),
      button("Open", () => (from ? screen.set({ open: from }) : open(blank()))),
    );
  }

  function otherDrafts() {
    const item = ({ id, label }) => {
      const remove = () => {
        if (confirm(`Delete the draft "${label}"? This cannot be undone.`)) discard(id);
        screen.redraw();
      };
      const deleting = button("Delete", remove, { "aria-label": `Delete ${label}` });
      return h("li", { key: id }, link(label, address("workshop", { draft: id })), " ", deleting);
    };
    const others = drafts().filter(({ id }) => id !== draft.id);
    const summary = h("summary", {}, `Drafts of other tabs (${others.length})`);
    return others.length > 0 && h("details", { class: "drafts" }, summary, h("ul", {}, others.map(item)));
  }

  screen.listen("keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (!["z", "y"].includes(key) || document.querySelector("dialog")) return;
    event.preventDefault();
    if (event.target.matches("[type=number]:not(.editor *)")) return; // no part of the creature, such as a fight's time
    if (!event.target.matches("input:invalid")) return step(key === "z" && !event.shiftKey ? -1 : 1);
    stopTyping(); // text that is no number has changed nothing, so the text is all there is to undo
    screen.redraw();
  });
  // The browser's own undo would be a second history, and can reach a field that no longer has the focus.
  screen.listen("beforeinput", (event) => {
    if (event.inputType.startsWith("history") && !event.target.closest("dialog")) event.preventDefault();
  });
  for (const type of ["focusout", "pointerup"]) screen.listen(type, () => draft.endGesture("brain"));
  screen.listen("beforeunload", (event) => draft.kept || event.preventDefault());
  screen.listen("storage", () => screen.redraw());
  screen.set({ draft: draft.id });

  return () => {
    const opened = opening.of(screen.get("open") && { source: screen.get("open") });
    if (opened.answer) open(opened.answer, screen.get("open").match(/.*\.json$/i)?.[0]);
    const { creature } = draft;
    if (screen.get("mutants")) offers.set(JSON.stringify(creature), screen.get("mutants"));
    const body = grow(creature);
    const part = partAt(body, picked());
    const editor = { creature, body, part, edit, pick, history: () => draft.history() };
    const check = checking.of({ draft: creature });
    const startLink = link("Start a run from it", address("start", { founders: last.saved, game: beside.game() }));
    return [
      heading("Workshop"),
      toolbar(creature),
      h("p", { class: "said", role: "status" }, last.saved && [`Saved as ${last.saved}. `, startLink]),
      problem(opened.problem || check.problem || (!draft.kept && NOT_KEPT)),
      h(
        "div",
        { class: "halves workshop" },
        h(
          "section",
          { class: "editor" },
          h("h2", {}, "Body"),
          h(
            "div",
            { class: "shaping" },
            h("div", { class: "stand" }, stand.show(body, part), problem(last.refused ?? check.last?.problem)),
            note("Click a sphere to pick it. Drag to look around."),
            shaping(editor),
          ),
        ),
        h("div", { class: "beside" }, beside.view(creature, check.answer)),
        h("section", { class: "editor" }, reflexes(editor, beside.game(), screen), wiring(editor), limits(editor)),
      ),
      otherDrafts(),
    ];
  };
}
