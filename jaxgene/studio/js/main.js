// Shows the screen that the address names.
import { arena } from "studio/arena.js";
import { heading, problem } from "studio/parts.js";
import { run } from "studio/run.js";
import { runs } from "studio/runs.js";
import { Screen } from "studio/screen.js";
import { start } from "studio/start.js";
import { workshop } from "studio/workshop.js";
import { html } from "view/dom.js";

/** Each takes its `Screen`, and gives the function that describes it. */
const SCREENS = new Map(Object.entries({ runs, run, arena, workshop, start }));

/** @param {Screen} screen */
const missing = (screen) => () => [
  heading("No such screen"),
  problem(`The studio has no screen called "${screen.name}". Choose one at the top of the page.`),
];

/** @type {Screen} */
let current;

function show() {
  const [name, query] = (location.hash.slice(1) || "runs").split(/\?(.*)/);
  for (const link of document.querySelector("nav").querySelectorAll("a"))
    link.ariaCurrent = link.hash === `#${name === "run" ? "runs" : name}` ? "page" : null;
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

addEventListener("hashchange", show);
show();
