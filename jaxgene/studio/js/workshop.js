// Designing a creature.
import { ask, isOffline, oneAtATime, reporting, whenBack } from "studio/api.js";
import { litter, testFight } from "studio/bench.js";
import { Draft } from "studio/draft.js";
import * as genes from "studio/genes.js";
import { brainPanel, shapePanel } from "studio/panels.js";
import { address, button, creatureMenu, DRAFT, field, note, problemBox, row, select } from "studio/parts.js";
import { saveDialog } from "studio/saving.js";
import { Camera, orbit, SLANT } from "view/camera.js";
import { html, sphereName } from "view/dom.js";
import { ALARM, INK, Scene } from "view/scene.js";

export function workshop(root, values, catalogue) {
  const draft = new Draft(genes.blank());
  const [problem, invalid, saved] = [problemBox(), problemBox(), html("p", { class: "said", role: "status" })];
  const [panel, test] = [html("div"), testFight(catalogue)];
  const canvas = html("canvas", {
    class: "body",
    role: "img",
    tabindex: 0,
    "aria-label": "The body. W, A, S and D turn it.",
  });
  const scene = new Scene(canvas, new Camera(SLANT));
  /** @type {{spheres: genes.Part[], overlapping: number[]}} */
  let body = { spheres: [], overlapping: [] };
  let [path, rebuild] = [[], true];

  /** The picked sphere's number, or that of its nearest ancestor that still grows. */
  const picked = () => body.spheres.findLastIndex((part) => part.path.every((id, k) => id === path[k]));

  function draw() {
    if (!body.spheres.length) return;
    scene.draw(body.spheres);
    for (const i of body.overlapping) scene.ring(i, ALARM);
    scene.ring(picked(), INK, 5);
    for (const { i, x, y } of scene.discs) scene.write(i || "root", x, y);
  }

  function drawPanel() {
    const focused =
      panel.contains(document.activeElement) &&
      (document.activeElement.ariaLabel ?? document.activeElement.textContent);
    const part = body.spheres[picked()];
    const numbers = body.spheres.map((_, i) => [String(i), sphereName(i)]);
    const add = () =>
      edit((creature) => {
        path = genes.addPart(creature, body.spheres, body.spheres[picked()]);
      });
    const buttons = row(
      field(
        "Picked",
        select({ "": numbers }, { value: String(picked()), onchange: ({ target }) => pick(Number(target.value)) }),
      ),
      button("Add a part to it", add, { class: "primary" }),
      button("Remove it", () => edit((creature) => genes.removePart(creature, part)), { disabled: part.root }),
    );
    const [shape, brain] = [
      shapePanel(draft.creature, body.spheres, part, edit),
      brainPanel(draft.creature, part, edit),
    ];
    panel.replaceChildren(
      html(
        "div",
        {},
        buttons,
        shape,
        html("h3", {}, `Brain of ${part.root ? "the " : ""}${sphereName(picked())}`),
        brain,
      ),
    );
    const controls = [...panel.querySelectorAll("input, select, button:enabled")];
    if (focused)
      (controls.find((each) => (each.ariaLabel ?? each.textContent) === focused) ?? controls[0]).focus({
        preventScroll: true,
      });
  }

  function pick(sphere) {
    if (sphere < 0) return;
    [path, draft.gesture] = [body.spheres[sphere].path, ""];
    drawPanel();
    draw();
  }

  const grow = oneAtATime(() =>
    reporting(problem, async () => {
      draft.creature.body ??= (await ask("creature", { source: draft.creature })).body;
      const sent = JSON.stringify(draft.creature);
      const grown = await ask("body", { draft: draft.creature });
      body = grown;
      invalid.textContent = grown.problem;
      scene.frame(body.spheres);
      draw();
      if (sent !== JSON.stringify(draft.creature)) return; // there is another turn to come
      panel.inert = false;
      if (rebuild) drawPanel();
      rebuild = false;
      test.again(grown.problem ? null : JSON.parse(sent));
    }).then(() => {
      // With no connection, its controls would edit genes that are gone.
      panel.inert = rebuild && isOffline();
    }),
  );

  /** A control that is in the middle of a gesture is left in its place. */
  function changed(gesture = "") {
    rebuild ||= !gesture;
    [undo.disabled, redo.disabled] = [!draft.past.length, !draft.future.length];
    if (gesture !== "name") name.value = draft.creature.name;
    saved.textContent = draft.kept ? "" : "This browser cannot keep the draft. Save it before you leave.";
    grow();
  }
  /** @type {import("studio/panels.js").Edit} */
  function edit(change, gesture = "") {
    draft.edit(change, gesture);
    changed(gesture);
  }
  function adopt(creature) {
    draft.replace(creature);
    changed();
  }
  function step(back) {
    draft.step(back);
    changed();
  }
  const open = (source) => reporting(problem, async () => adopt(await ask("creature", { source })));
  const announce = (file) => {
    const link = html("a", { href: address("start", { founder: file }) }, "Start a run from it");
    saved.replaceChildren(`Saved as ${file}. `, link);
  };

  const rename = () => edit((creature) => Object.assign(creature, { name: name.value }), "name");
  const name = html("input", { type: "text", maxlength: 200, size: 16, oninput: rename });
  const [undo, redo] = [button("Undo", () => step(true)), button("Redo", () => step(false))];
  const menu = creatureMenu(catalogue, "", null, [["", "nothing: a bare root"]]);
  root.append(
    html("h1", {}, "Workshop"),
    row(
      field("Name", name),
      undo,
      redo,
      button("Save…", () => saveDialog(draft.creature, announce)),
      button("To the arena", () => {
        draft.store();
        location.hash = address("arena", { a: DRAFT, b: "buggy" });
      }),
      field("Start again from", menu),
      button("Open", () => open(menu.value || genes.blank())),
    ),
    saved,
    problem,
    html(
      "div",
      { class: "halves" },
      html(
        "section",
        {},
        html("h2", {}, "Body"),
        html("div", { class: "stand" }, canvas, invalid),
        note("Click a sphere to pick it. Drag to look around."),
        panel,
      ),
      html("div", {}, test.element, litter(draft, adopt)),
    ),
  );
  panel.onchange = ({ target }) => {
    if (target.ariaLabel === "Repeat") changed(); // which alters the spheres to pick from
  };
  // Letting go of a slider ends its step of undo.
  panel.onpointerup = () => {
    draft.gesture = "";
  };
  document.onkeydown = (event) => {
    if (!root.isConnected || document.querySelector("dialog")) return;
    if (event.target === canvas && !event.ctrlKey && scene.camera.press(event.key.toLowerCase())) draw();
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
    event.preventDefault();
    step(!event.shiftKey);
  };
  orbit(canvas, scene.camera, draw, (x, y) => pick(scene.under(x, y)));
  new ResizeObserver(draw).observe(canvas);
  whenBack(root, grow);
  history.replaceState(null, "", "#workshop"); // so that a reload keeps the draft
  changed();
  if (values.has("open")) open(values.get("open"));
}
