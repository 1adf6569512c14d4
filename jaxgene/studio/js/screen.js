// A screen's state is its address. The page is drawn from that, and from the server's answers about it.
import { Query } from "studio/api.js";
import { keepingFocus, render } from "studio/render.js";

/** @typedef {Record<string, string | number | string[] | null>} Values a key with no value is left out */

/** @param {string} screen @param {Values} values */
export function address(screen, values = {}, others = new URLSearchParams()) {
  const all = new URLSearchParams(others);
  for (const [key, value] of Object.entries(values)) {
    all.delete(key);
    for (const each of [value].flat()) if (each || each === 0) all.append(key, String(each));
  }
  return `#${screen}${all.size ? "?" : ""}${String(all).replaceAll(/%(2F|3A|40)/g, decodeURIComponent)}`;
}

export class Screen {
  /** @type {() => any} describes the whole of it */
  view = () => [];
  #life = new AbortController();
  #due = false;
  /** Aborted when another screen takes its place. */
  signal = this.#life.signal;

  /** @param {HTMLElement} root @param {string} name @param {string} query */
  constructor(root, name, query) {
    this.root = root;
    this.name = name;
    this.values = new URLSearchParams(query);
    /** The creatures, runs and experiments to choose from. */
    this.catalogue = this.query("catalogue").of({});
    this.listen("focus", () => this.catalogue.refresh());
    this.listen("focusout", () => this.redraw());
  }

  get(key, otherwise = "") {
    return this.values.get(key) ?? otherwise;
  }

  /** With `step`, Back leads to how it was. @param {Values} values */
  set(values, step = false) {
    if (this.signal.aborted) return;
    const next = address(this.name, values, this.values);
    this.values = new URLSearchParams(next.split("?")[1]);
    if (next !== location.hash) history[step ? "pushState" : "replaceState"](null, "", next);
    this.redraw();
  }

  query(route, every = 0) {
    return new Query(this, route, every);
  }

  /** To the whole window, for as long as the screen is shown. @param {(event: any) => void} action */
  listen(type, action) {
    addEventListener(type, action, { signal: this.signal });
  }

  redraw() {
    if (this.#due) return;
    this.#due = true;
    queueMicrotask(() => {
      this.#due = false;
      if (!this.signal.aborted) keepingFocus(() => render(this.root, { attributes: {}, children: [this.view()] }));
    });
  }

  close() {
    this.#life.abort();
  }
}
