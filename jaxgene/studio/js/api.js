// Asking the server.

const offline = document.getElementById("offline");
const LOST =
  "The connection to the studio is lost. Check that it, and any tunnel, is still running. Your draft is kept.";

let losses = 0;

export const isOffline = () => Boolean(offline.textContent);

function setBanner(text) {
  offline.textContent = text;
  if (text) losses++;
}

export class Refusal extends Error {
  /** The file to be saved is there already. */
  exists = false;
  /** The server could not be asked, which the page's banner says. */
  offline = false;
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
    setBanner(LOST);
    throw Object.assign(new Refusal(LOST), { offline: true });
  }
  setBanner(response.status === 403 ? answer.error : "");
  if (response.ok && !answer?.error) return answer;
  const message = answer.error ?? "The studio failed. Its terminal says how.";
  throw Object.assign(new Refusal(message), { exists: answer.exists, offline: response.status === 403 });
}

/** Runs `action`, and shows any refusal in `box`. @param {HTMLElement} box @param {() => any} action */
export async function reporting(box, action) {
  try {
    await action();
    box.textContent = "";
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    box.textContent = error.offline ? "" : error.message;
  }
}

/** Calls that come while `action` is under way become one more after it. @param {() => any} action */
export function oneAtATime(action) {
  let [busy, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        await action();
      }
    } finally {
      busy = false;
    }
  };
}

/** Now and then, while `element` is on a page that can be seen. @param {Element} element */
export async function repeat(element, milliseconds, action) {
  do {
    if (!document.hidden) await action();
    await new Promise((done) => setTimeout(done, milliseconds));
  } while (element.isConnected);
}

/** Once the server can be reached again, even if another request found that out first. @param {Element} element */
export function whenBack(element, action) {
  let mended = isOffline() ? -1 : losses;
  const mend = () => {
    mended = losses;
    return action();
  };
  repeat(element, 1000, async () => {
    if (mended !== losses) await ask("creature", { source: "dummy" }).then(mend, () => {});
  });
}
