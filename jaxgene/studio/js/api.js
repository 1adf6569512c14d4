// Asking the server.

const banner = document.getElementById("offline");
const LOST =
  "The connection to the studio is lost. Check that it, and any tunnel, is still running. Your draft is kept.";
const RETRY = 1000; // milliseconds

/** Something that cannot be done, with the reason in words for the user. */
export class Refusal extends Error {
  /** The file to be saved is there already. */
  exists = false;
  /** The server was busy or could not be reached, so the same request may work later. */
  passing = false;
}

/** @param {string} route @param {object} request @returns {Promise<any>} JSON, or else a Blob */
export async function ask(route, request = {}) {
  let response;
  let answer;
  try {
    response = await fetch(`api/${route}${location.search}`, { method: "POST", body: JSON.stringify(request) });
    if (response.status === 503) throw new Error("the studio has ended");
    answer = await (response.headers.get("content-type") === "application/json" ? response.json() : response.blob());
  } catch {
    banner.textContent = LOST;
    throw Object.assign(new Refusal(LOST), { passing: true });
  }
  banner.textContent = response.status === 403 ? answer.error : "";
  if (response.ok && !answer?.error) return answer;
  const message = answer.error ?? "The studio failed. Its terminal says how.";
  throw Object.assign(new Refusal(message), { exists: answer.exists, passing: [403, 429].includes(response.status) });
}

/** What `action` gives, or else why it was refused. @returns {Promise<{answer?: any, refusal?: Refusal}>} */
export async function outcome(action) {
  try {
    return { answer: await action() };
  } catch (refusal) {
    if (refusal instanceof Refusal) return { refusal };
    throw refusal;
  }
}

/**
 * The server's answer to what a screen wants to know now. A screen names its request each time that it is
 * drawn, and only ever sees the answer to that request: one that comes late is dropped.
 */
export class Query {
  /** Undefined while it is awaited. */
  answer;
  /** The answer before, for what should stay in view meanwhile. */
  last;
  problem = "";
  #request = "null";
  #busy = false;
  #due = false;
  #timer = 0;

  /** @param {import("studio/screen.js").Screen} screen @param {number} every milliseconds, to ask again and again */
  constructor(screen, route, every = 0) {
    this.screen = screen;
    this.route = route;
    this.every = every;
  }

  /** @param {object | null | false} request nothing is asked if there is none */
  of(request) {
    const text = JSON.stringify(request || null);
    if (text === this.#request) return this;
    [this.#request, this.answer, this.problem] = [text, undefined, ""];
    this.refresh();
    return this;
  }

  /** One request is under way at a time, so that a slider's drag does not flood the server. */
  async refresh() {
    clearTimeout(this.#timer);
    this.#due = true;
    if (this.#busy || this.#request === "null" || this.screen.signal.aborted) return;
    const sent = this.#request;
    [this.#busy, this.#due] = [true, false];
    const { answer, refusal } = await outcome(() => ask(this.route, JSON.parse(sent)));
    this.#busy = false;
    if (sent === this.#request && !refusal?.passing) {
      [this.answer, this.last, this.problem] = [answer, answer, refusal?.message ?? ""];
      this.screen.redraw();
    }
    if (this.#due) this.refresh();
    else if (refusal?.passing || this.every) this.#later(this.every || RETRY);
  }

  #later(milliseconds) {
    this.#timer = setTimeout(() => (document.hidden ? this.#later(milliseconds) : this.refresh()), milliseconds);
  }
}
