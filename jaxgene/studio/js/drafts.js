// Where the browser keeps drafts. All tabs can read a draft, but only the tab that made it ever writes it.
// Any other tab goes on in a copy, so no tab can overwrite another's work.

/** @typedef {{creature: any, steps?: any[], at?: number, tab?: string, time?: number}} Stored */

const PREFIX = "jaxgene-draft-";
const [OWN, RESTING] = ["jaxgene-own-draft", "jaxgene-resting-tab"];

const newId = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(36);

/** The browser may have no room left, or may forbid storage altogether. */
export function ifAllowed(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

// A duplicated tab inherits the session's storage. So a tab's name is in there only while its page is not loaded.
const TAB = ifAllowed(() => sessionStorage.getItem(RESTING)) ?? newId();
addEventListener("pageshow", () => ifAllowed(() => sessionStorage.removeItem(RESTING)));
addEventListener("pagehide", () => ifAllowed(() => sessionStorage.setItem(RESTING, TAB)));

/** @returns {Stored | null} */
const shared = (id) => ifAllowed(() => JSON.parse(localStorage.getItem(PREFIX + id)));

/** The draft that this tab last showed, as it was then. @returns {{id: string, stored: Stored} | null} */
const own = () => ifAllowed(() => JSON.parse(sessionStorage.getItem(OWN)));

/** @returns {Stored | null} */
export function draftNamed(id) {
  const shown = own();
  return shown && shown.id === id ? shown.stored : shared(id);
}

/** Newest first. */
export function drafts() {
  const keys = ifAllowed(() => Object.keys(localStorage)) ?? [];
  const found = keys
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => ({ id: key.slice(PREFIX.length), ...shared(key.slice(PREFIX.length)) }))
    .filter(({ creature }) => creature)
    .sort((a, b) => (b.time ?? 0) - (a.time ?? 0));
  const when = (time) => new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
  return found.map(({ id, creature, time }) => ({ id, label: `${creature.name}${time ? `, ${when(time)}` : ""}` }));
}

/** The draft that this tab is to go on with: its own, or else the newest. */
export const usualDraft = () => own()?.id ?? drafts()[0]?.id;

/** Makes it this tab's, so that a reload shows the same. False if another tab has since changed or deleted it. */
export function hold(id, stored) {
  ifAllowed(() => sessionStorage.setItem(OWN, JSON.stringify({ id, stored })));
  return JSON.stringify(shared(id)) === JSON.stringify(stored);
}

/** Gives the ID that it now has, and whether the browser took it. @param {Stored} contents */
export function keep(oldId, contents) {
  const id = oldId && (shared(oldId)?.tab ?? "") === TAB ? oldId : newId();
  const stored = { ...contents, tab: TAB, time: Date.now() };
  ifAllowed(() => localStorage.setItem(PREFIX + id, JSON.stringify(stored)));
  return { id, kept: hold(id, stored) };
}

export const discard = (id) => localStorage.removeItem(PREFIX + id);
