// Shows the screen that the address names.
import { ask, reporting, whenBack } from "studio/api.js";
import { arena } from "studio/arena.js";
import { problemBox } from "studio/parts.js";
import { run, runs } from "studio/runs.js";
import { start } from "studio/start.js";
import { workshop } from "studio/workshop.js";
import { html } from "view/dom.js";

const SCREENS = new Map(Object.entries({ runs, run, arena, workshop, start }));

async function show() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/);
  const screen = SCREENS.get(name) ?? runs;
  for (const link of document.querySelector("nav").querySelectorAll("a"))
    link.ariaCurrent = link.hash === `#${screen === run ? "runs" : screen.name}` ? "page" : null;
  const problem = problemBox();
  const root = html("div", {}, problem);
  document.querySelector("main").replaceChildren(root);
  await reporting(problem, async () => {
    const catalogue = await ask("catalogue");
    if (root.isConnected) screen(root, new URLSearchParams(query), catalogue);
  });
  const heading = root.querySelector("h1");
  if (!heading) return whenBack(root, show);
  heading.tabIndex = -1;
  heading.focus();
}

addEventListener("hashchange", show);
show();
