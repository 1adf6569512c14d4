// A generation's creatures, or a zoo's map, as pictures to pick from.
import { ask, oneAtATime, reporting } from "studio/api.js";
import { address, button, counted, field, note, portrait, problemBox, row } from "studio/parts.js";
import { html } from "view/dom.js";

/** `reach` tells it the run's latest generation, which it shows if `settled` and nobody has chosen. */
export function gallery(name) {
  const [problem, pictures, count] = [problemBox(), html("div"), html("span")];
  const picked = html("div", { class: "row level picked", hidden: true });
  let [page, latest, chosen] = [0, -1, false];

  function card(label, { name: source, spheres, fitness }, small) {
    const pick = () => {
      chosen = true;
      for (const other of pictures.querySelectorAll(".card")) other.ariaPressed = String(other === made);
      const link = (text, screen, key) => html("a", { href: address(screen, { [key]: source }) }, text);
      const links = [
        link("Fight it", "arena", "a"),
        link("Edit it", "workshop", "open"),
        link("Start a run from it", "start", "founder"),
      ];
      picked.replaceChildren(html("code", {}, source), ...links);
      picked.hidden = false;
      links[0].focus({ preventScroll: true });
    };
    const detail = counted(spheres.length, "sphere") + (Number.isFinite(fitness) ? `, fitness ${fitness}` : "");
    const parts = small ? [portrait(spheres, 72, 56), label] : [portrait(spheres), html("b", {}, label), detail];
    const made = button(parts, pick, { class: "card" });
    return made;
  }

  function zoo({ names, heights, paces, bodies }, cards) {
    const width = heights.length * paces.length;
    const line = ([spheres, limbs], k) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, `${spheres} spheres, ${limbs} on the root`),
        names
          .slice(k * width, (k + 1) * width)
          .map((cell) => html("td", {}, cell in cards && card(cell, cards[cell], true))),
      );
    const heads = [
      html(
        "tr",
        {},
        html("th", {}, "Height, m"),
        heights.map((text) => html("th", { colspan: paces.length }, text)),
      ),
      html(
        "tr",
        {},
        html("th", {}, "Pace, m/s"),
        heights.map(() => paces.map((text) => html("th", {}, text))),
      ),
    ];
    return html("div", { class: "wide" }, html("table", { class: "map" }, heads, bodies.map(line)));
  }

  const show = oneAtATime(() =>
    reporting(problem, async () => {
      const { cards, map, pages } = await ask("population", { name, generation: Number(number.value), page });
      const listed = () =>
        html(
          "div",
          { class: "gallery" },
          Object.entries(cards).map(([label, each]) => card(label, each)),
        );
      pictures.replaceChildren(map ? zoo(map, cards) : listed());
      count.textContent = `Page ${page + 1} of ${pages}`;
      [back.disabled, on.disabled, paging.hidden] = [page === 0, page + 1 >= pages, pages < 2];
    }),
  );
  const turn = (to, generation = number.value) => {
    [page, number.value, chosen] = [to, generation, true];
    show();
  };
  const number = html("input", { type: "number", min: 0, onchange: () => turn(0) });
  const [back, on] = [button("Previous", () => turn(page - 1)), button("Next", () => turn(page + 1))];
  const paging = html("span", { class: "more", hidden: true }, back, count, on);
  const controls = row(
    field("Generation", number),
    button("Latest", () => turn(0, latest)),
    paging,
  );
  return {
    element: html(
      "section",
      {},
      html("h2", {}, "Creatures"),
      note("Pick one to fight it, edit it or breed from it."),
      controls,
      problem,
      pictures,
      picked,
    ),
    reach(generation, settled) {
      const first = latest < 0;
      latest = number.max = generation;
      if (!first && (chosen || !settled || Number(number.value) === generation)) return;
      number.value = generation;
      show();
    },
  };
}
