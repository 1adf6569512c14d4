// The workshop's sliders for reflexes. On the root they are the whole body's. On another sphere they show the sum of
// its three layers, and change that of its link.
import { linkOf, nodeOf, RULES, sharing } from "studio/body.js";
import { note } from "studio/parts.js";
import { h } from "studio/render.js";
import { named, slider } from "studio/shaping.js";

/**
 * The sliders are made only while they show, since they would slow every edit.
 * @param {import("studio/workshop.js").Editor} editor @param {string} game whose signals are offered
 * @param {import("studio/screen.js").Screen} screen
 */
export function reflexes({ creature, body, part, edit }, game, screen) {
  const layers = part.root ? [creature] : [creature, nodeOf(creature, part.node), linkOf(creature, part.link)];
  const sum = (genes, name) => genes.reduce((total, gene) => total + (gene.reflexes?.[name] ?? 0), 0);

  function weight([name, { words, games }]) {
    const [value, shared] = [sum(layers, name), sum(layers.slice(0, -1), name)];
    if (!value && game in RULES.games && !games.includes(game)) return null;
    const range = [-1, 1].map((sign) => +(shared + sign * RULES.weight).toFixed(2));
    return slider(edit, words, [...range, 0.01], value, " ", (work, to) => {
      const gene = linkOf(work.creature, part.link) ?? work.creature;
      gene.reflexes = { ...gene.reflexes, [name]: +(to - shared).toFixed(2) };
    });
  }

  const owners = [part, ...sharing(body, part, "link")].sort((a, b) => a.number - b.number);
  return h(
    "details",
    { class: "reflexes", ontoggle: () => screen.redraw() },
    h("summary", {}, `Reflexes of ${part.root ? "the whole body" : named(owners)}`),
    note("Each says how strongly a motor does that. Below 0, it does the opposite. They add to any neurons."),
    screen.root.querySelector(".reflexes[open]") && Object.entries(RULES.reflexes).map(weight),
  );
}
