// Several runs side by side. The address names them.
import { chart } from "studio/chart.js";
import { heading, note, problem, reportLink, verdict } from "studio/parts.js";
import { h } from "studio/render.js";

/** @param {import("studio/screen.js").Screen} screen */
export function compare(screen) {
  const names = screen.values.getAll("runs");
  const [differences, stronger] = ["differences", "stronger"].map((route) => screen.query(route).of({ names }));
  let charts;

  function details({ names: labels, settings, charts: curves }) {
    const line = (tag) => (cells) =>
      h(
        "tr",
        {},
        cells.map((cell) => h(tag, {}, cell)),
      );
    charts ??= curves.map(chart);
    return [
      h("h2", {}, "What differs"),
      settings.length
        ? h("div", { class: "wide" }, h("table", {}, line("th")(["Setting", ...labels]), settings.map(line("td"))))
        : note("Nothing: they have the same settings and seed."),
      h("h2", {}, "By generation"),
      h("div", { class: "charts" }, charts),
    ];
  }

  return () => [
    heading("Compare runs"),
    problem(differences.problem || stronger.problem),
    stronger.answer ? verdict(stronger.answer) : !stronger.problem && note("Their champions are fighting…"),
    stronger.answer && reportLink(names),
    differences.answer && details(differences.answer),
  ];
}
