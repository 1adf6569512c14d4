// Choosing a creature. Its name says what it is, so that two kinds are never confused: `buggy` is built in,
// `buggy@12` is the champion of a run's generation, `buggy/` a learned fighter, `buggy.json` a file and
// `/draft/ID` a draft.
import { draftNamed, drafts } from "studio/drafts.js";
import { field, number, select } from "studio/parts.js";

const DRAFT = "/draft/";
const IN_RUN = /^(?<run>.+)@(?<generation>-?\d+)(?<member>:[\w-]+)?$/;

export const draftSource = (id) => DRAFT + id;

/** What the server takes for it. That is nothing for a draft that this browser does not have. */
export const fighter = (source) =>
  source.startsWith(DRAFT) ? draftNamed(source.slice(DRAFT.length))?.creature : source;

export const draftOptions = () => drafts().map(({ id, label }) => [draftSource(id), label]);

/**
 * A menu of creatures and, for a run, a field for the generation whose champion is meant.
 * @param {(source: string) => void} choose
 * @param {{first?: Record<string, string[][]>, learned?: boolean}} options groups that go before the others, and
 * whether learned fighters will do, which have no neurons to edit or breed
 */
export function picker(catalogue, label, source, choose, options = {}) {
  const { run, generation, member = "" } = IN_RUN.exec(source)?.groups ?? {};
  const endings = ({ species }) => (species.length ? species.map((role) => `:${role}`) : [""]);
  const own = catalogue.runs.find((each) => each.name === run && ["", ...endings(each)].includes(member));
  const champions = (each) =>
    endings(each).map((ending) => [
      `${each.name}@${each === own ? generation : each.latest}${ending}`,
      `${each.name} (run${ending.replace(":", ", ")})`,
    ]);
  const learned = options.learned === false ? [] : catalogue.learned;
  const groups = {
    ...options.first,
    "Built in": catalogue.built_in.map((name) => [name]),
    "Champions of runs": catalogue.runs.flatMap(champions),
    "Learned fighters": learned.map((name) => [name, `${name.slice(0, -1)} (learned)`]),
    Files: catalogue.files.map((name) => [name]),
  };
  const menu = field(label, select(groups, source, choose));
  if (!own) return [menu];
  const shown = Number(generation) + (generation.startsWith("-") ? own.latest + 1 : 0);
  const bounds = { min: 0, max: own.latest, step: 1, "aria-label": `${label} generation` };
  const turn = (to) => to === null || choose(`${run}@${to}${member}`);
  return [menu, field(`Generation (0 to ${bounds.max})`, ...number(shown, turn, bounds))];
}

/** A menu for the address's `game`. @param {import("studio/screen.js").Screen} screen */
export function gameMenu(screen, usual) {
  const options = [["", usual], ...screen.catalogue.answer.games.map((name) => [name])];
  return field(
    "Game",
    select({ "": options }, screen.get("game"), (game) => screen.set({ game, fight: null }, screen.name === "arena")),
  );
}
