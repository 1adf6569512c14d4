// A small chart of lines over generations.
import { html, svg } from "view/dom.js";

const [LEFT, RIGHT, TOP, FOOT] = [38, 262, 8, 88];
// The first two are those of the sides and the roles in a replay.
const COLOURS = ["#c4320d", "#1450cd", "#1c7c3c", "#8a2be2", "#8c564b", "#0b7f8c", "#b0197e", "#5a626e"];
const colour = (k) => COLOURS[k % COLOURS.length];

/** `xs` has each line's own x. @param {{title: string, caption: string, x?: number[], xs?: number[][], lines: Record<string, number[]>}} chart */
export function chart({ title, caption, x, lines, xs = Object.keys(lines).map(() => x) }) {
  const series = Object.entries(lines);
  const values = series.flatMap(([, y]) => y);
  const [low, high, last] = [Math.min(0, ...values), Math.max(...values) || 1, Math.round(Math.max(...xs.flat()))];
  const point = (g, y) =>
    `${LEFT + ((RIGHT - LEFT) * g) / (last || 1)},${FOOT - ((FOOT - TOP) * (y - low)) / (high - low)}`;
  const label = (text, across, down, anchor = "end") =>
    svg("text", { x: across, y: down, "text-anchor": anchor }, text);
  const keys = series.map(
    ([name], k) => series.length > 1 && html("span", { style: `color:${colour(k)}` }, `— ${name}`),
  );
  const picture = svg(
    "svg",
    { viewBox: "0 0 266 104", role: "img", "aria-label": `${title}, lately ${series[0][1].at(-1)}` },
    svg("path", { d: `M${LEFT},${TOP} V${FOOT} H${RIGHT}`, fill: "none", stroke: "#9aa1ab" }),
    label(String(+high.toPrecision(3)), LEFT - 4, TOP + 4),
    label(String(+low.toPrecision(2)), LEFT - 4, FOOT),
    label("0", LEFT, FOOT + 13, "start"),
    label(String(last), RIGHT, FOOT + 13),
    series.map(([, y], k) =>
      svg("polyline", {
        stroke: colour(k),
        class: y.length > 1 ? "" : "dot",
        points: [0, ...y.keys()].map((i) => point(xs[k][i], y[i])).join(" "),
      }),
    ),
  );
  return html("figure", {}, html("h3", {}, title, keys), picture, html("figcaption", {}, caption));
}
