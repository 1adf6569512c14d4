// A small chart of lines over generations.
import { html, svg } from "view/dom.js";

const [LEFT, RIGHT, TOP, FOOT] = [38, 262, 8, 88];
const COLOURS = ["#1f77b4", "#c75a00"];

/** @param {{title: string, caption: string, x: number[], lines: Record<string, number[]>}} chart */
export function chart({ title, caption, x, lines }) {
  const series = Object.entries(lines);
  const values = series.flatMap(([, y]) => y);
  const [low, high, last] = [Math.min(0, ...values), Math.max(...values) || 1, Math.round(x.at(-1))];
  const point = (g, y) =>
    `${LEFT + ((RIGHT - LEFT) * g) / (last || 1)},${FOOT - ((FOOT - TOP) * (y - low)) / (high - low)}`;
  const label = (text, across, down, anchor = "end") =>
    svg("text", { x: across, y: down, "text-anchor": anchor }, text);
  const keys = series.map(
    ([name], k) => series.length > 1 && html("span", { style: `color:${COLOURS[k]}` }, `— ${name}`),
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
      svg("polyline", { stroke: COLOURS[k], points: [0, ...x.keys()].map((i) => point(x[i], y[i])).join(" ") }),
    ),
  );
  return html("figure", {}, html("h3", {}, title, keys), picture, html("figcaption", {}, caption));
}
