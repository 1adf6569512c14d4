// Shows the screen that the address names.
import { arena } from "studio/arena.js";
import { compare } from "studio/compare.js";
import { ifAllowed } from "studio/drafts.js";
import { heading, problem } from "studio/parts.js";
import { run } from "studio/run.js";
import { runs } from "studio/runs.js";
import { address, Screen } from "studio/screen.js";
import { start } from "studio/start.js";
import { workshop } from "studio/workshop.js";
import { html } from "view/dom.js";

/** Each takes its `Screen`, and gives the function that describes it. */
const SCREENS = new Map(Object.entries({ runs, run, compare, arena, workshop, start }));

/** @param {Screen} screen */
const missing = (screen) => () => [
  heading("No such screen"),
  problem(`The studio has no screen called "${screen.name}". Choose one at the top of the page.`),
];

/** @type {Screen} */
let current;

function show() {
  const [name, query] = (location.hash.slice(1) || "runs").split(/\?(.*)/);
  for (const link of document.querySelector("nav").querySelectorAll("a")) {
    // The top bar leads back to what was last chosen on each screen.
    const own = link.hash.slice(1).split("?")[0];
    if (current?.name === own && ["arena", "workshop"].includes(own)) link.hash = address(own, {}, current.values);
    link.ariaCurrent = `#${own}` === `#${["run", "compare"].includes(name) ? "runs" : name}` ? "page" : null;
  }
  current?.close();
  const screen = new Screen(html("div"), name, query);
  current = screen;
  document.querySelector("main").replaceChildren(screen.root);
  let view;
  screen.view = () => {
    if (!screen.catalogue.answer) return problem(screen.catalogue.problem);
    view ??= (SCREENS.get(name) ?? missing)(screen);
    return view();
  };
}

/**
 * Lets bookmarks with an old token find their screens: see expired.html. Behind a proxy the token is not kept,
 * since other pages may share that origin.
 */
function rememberToken() {
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname) && location.pathname === "/";
  if (local) localStorage.setItem("jaxgene-token", location.search);
  const wanted = localStorage.getItem("jaxgene-wanted");
  localStorage.removeItem("jaxgene-wanted");
  if (wanted && !location.hash) history.replaceState(null, "", wanted);
}

ifAllowed(rememberToken);
addEventListener("hashchange", show);
show();
