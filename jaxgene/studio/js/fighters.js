// Choosing a creature. Its name says what it is, so that two kinds are never confused: `buggy` is built in,
// `buggy@12` is the champion of a run's generation, `buggy.json` a file and `/draft/ID` a draft.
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
 * @param {Record<string, string[][]>} first groups of options that go before the others
 */
export function picker(catalogue, label, source, choose, first = {}) {
  const { run, generation, member } = IN_RUN.exec(source)?.groups ?? {};
  const champion = (name, latest) => `${name}@${name === run && !member ? generation : latest}`;
  const groups = {
    ...first,
    "Built in": catalogue.built_in.map((name) => [name]),
    "Champions of runs": catalogue.runs.map(([name, latest]) => [champion(name, latest), `${name} (run)`]),
    Files: catalogue.files.map((name) => [name]),
  };
  const latest = catalogue.runs.find(([name]) => name === run)?.[1];
  const turn = (to) => to === null || choose(`${run}@${to}`);
  const bounds = { min: 0, max: Math.max(latest, Number(generation)), step: 1, "aria-label": `${label} generation` };
  const shown = generation?.startsWith("-") ? latest + 1 + Number(generation) : generation;
  return [
    field(label, select(groups, source, choose)),
    latest !== undefined && !member && field(`Generation (0 to ${bounds.max})`, ...number(shown, turn, bounds)),
  ];
}
