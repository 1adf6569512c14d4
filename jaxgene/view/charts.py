"""The report's charts. Each is a picture of its own, so that a phone can stack them, and has a
caption that explains its terms."""

import contextlib
import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jaxgene.analysis.behaviour import ROUTES
from jaxgene.analysis.strength import spent
from jaxgene.store.run import Run
from jaxgene.view import fonts, plots
from jaxgene.view.curves import CURVES, ZOO_CURVES, metric_curves, own_curves, score_title
from jaxgene.view.plots import Findings

_PANEL = {
    "panel": "Panel 1 is a fixed set of modest champions of other runs. Dashed: the same body "
    "with its motors held still, since armour alone draws many fights.",
    "panel_2": "Panel 2 is a fixed set of strong champions of other runs.",
}
_GAIT = {
    "pace": ("Pace, m/s", "Of the champion along its path, with no opponent that moves."),
    "power": ("Power, W", "What the champion's motors put out meanwhile."),
    "airborne": ("Share of time in the air", "With no sphere on the floor."),
}
_COMPARED = {
    ("Wins earned against panel 1", "Beyond those of the same body held still."): (
        "progress",
        "panel",
        "earned",
    ),
    ("Score alone", "The champion's mean: in walk, the metres that it covers."): (
        "progress",
        "alone",
        "mean",
    ),
    ("Hits on the dummy", "A still sphere, from a start that faces any way."): (
        "behaviour",
        "champions",
        "tracking",
    ),
}


class Chart(NamedTuple):
    title: str
    caption: str
    figure: Figure
    legend: bool = False  # whether it needs one, when it stands alone

    @property
    def picture(self) -> bytes:
        return plots.png(self.figure, 160)

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())

    def pdf(self) -> bytes:
        """With no date, and with fonts of the kind that publishers ask for."""
        if self.legend:
            self.figure.legend(
                loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False, fontsize=8
            )
        with matplotlib.rc_context({"pdf.fonttype": 42}), io.BytesIO() as file:
            self.figure.savefig(
                file, format="pdf", bbox_inches="tight", metadata={"CreationDate": None}
            )
            return file.getvalue()


class _Charts(list[Chart]):
    @contextlib.contextmanager
    def drawing(self, title: str, caption: str, legend: bool = False) -> Iterator[Axes]:
        figure, [axes] = plots.grid(1, 1, 2.7, 3.6)
        axes.set_title(title, size=11, pad=20)
        yield axes
        self.append(Chart(title, caption, figure, legend))

    def lines(self, title: str, caption: str, x: list, series: dict, share: bool = True) -> None:
        with self.drawing(title, caption) as axes:
            plots.lines(axes, x, series, share)


def of_report(runs: Sequence[Run], found: Findings) -> dict[str, list[Chart]]:
    """By the part of the page."""
    if len(runs) > 1:
        return {"curves": groups(runs, found), "strength": strength(found["progress"])}
    drawn = curves(runs[0])
    return {
        "cells": [chart for chart in drawn if chart.title in ZOO_CURVES],
        "curves": [chart for chart in drawn if chart.title not in ZOO_CURVES],
        "progress": progress(found["progress"]),
        "behaviour": behaviour(found["behaviour"], runs[0].species),
    }


def curves(run: Run) -> list[Chart]:
    charts = _Charts()
    for curve in metric_curves(run, 400):
        title = curve["title"]
        charts.lines(title, curve["caption"], curve["x"], curve["lines"], "Share" in title)
    return charts


def progress(found: Findings) -> list[Chart]:
    charts, x = _Charts(), found["generations"]
    if alone := found.get("alone"):
        caption = "Each sampled champion's mean, and that of its body with the motors held still."
        lines = {"champion": alone["mean"], "held still": alone["motionless"]}
        charts.lines(score_title(alone["unit"]), caption, x, lines, False)
        return charts
    earned = {f"panel {found[key]['version']}": found[key]["earned"] for key in _PANEL}
    caption = (
        "The best sign of progress: the share of fights won against champions of other runs, less "
        "the share that the same body wins by standing still."
    )
    with charts.drawing("Wins earned against strangers", caption) as axes:
        plots.lines(axes, x, earned, True)
    if roles := found["panel"]["earned_as"]:
        caption = "The same for each species' champion, against panel 1 in the other role."
        charts.lines("Wins earned, by species", caption, x, roles)
    for key, caption in _PANEL.items():
        record, results = found[key], ("won", "drawn", "lost")
        with charts.drawing(f"Against panel {record['version']}", caption) as axes:
            plots.lines(axes, x, {name: record[name] for name in results}, True)
            for k, name in enumerate(results):
                axes.plot(
                    x, record["motionless"][name], "--", color=plots.colour(k), lw=0.8, alpha=0.6
                )
    caption = (
        "A CIAO plot, for current individual against ancestral opponents. Blue is a win for the "
        "later one. Steady progress fills it with blue, and cycling shows as bands."
    )
    with charts.drawing("Against earlier champions", caption) as axes:
        axes.figure.colorbar(plots.ciao(axes, found), label="wins less losses")
    caption = (
        "Each champion's score against the others, with a draw as a half. A star is a dominant "
        "one: it beats every starred one before it."
    )
    with charts.drawing("Against all the other champions", caption) as axes:
        plots.lines(axes, x, {"": found["master"]}, True)
        dominant = [found["master"][x.index(g)] for g in found["dominance"]]
        axes.plot(found["dominance"], dominant, "*", color="C0", ms=12, zorder=10)
    caption = (
        "From those fights, as in chess, with 95% intervals. A lead of 200 scores three to one."
    )
    with charts.drawing("Elo rating", caption) as axes:
        elo, high = found["ratings"]["elo"], found["ratings"]["high"]
        axes.errorbar(x, elo, np.subtract(high, elo), fmt="o-", ms=3, lw=1.2)
    return charts


def behaviour(found: Findings, species: Sequence[str]) -> list[Chart]:
    charts, best, everyone = _Charts(), found["champions"], found["populations"]
    x, sampled = best["generations"], everyone["generations"]
    if "crippled_share" in everyone:
        _hunting(charts, best, everyone)
    else:
        for name, (title, caption) in _GAIT.items():
            lines = {role: best[f"{role}_{name}"] for role in species} or {"": best[name]}
            charts.lines(title, caption, x, lines, name == "airborne")
    charts.lines(
        "Wiring between spheres",
        "The share of a generation with a motor that listens to the root, to a child sphere, or to "
        "a spinal channel, which a parent sphere sends down.",
        sampled,
        {route: everyone[route] for route in ROUTES},
    )
    return charts


def _hunting(charts: _Charts, best: Findings, everyone: Findings) -> None:
    x, sampled = best["generations"], everyone["generations"]
    caption = "How fast the champion closes on the dummy, a sphere that never moves."
    charts.lines("Speed, m/s", caption, x, {"": best["speed"]}, False)
    charts.lines(
        "Hits on the dummy",
        "When it starts facing the dummy, facing any way, and that with no sense of the enemy. A "
        "gap between the last two means that it steers.",
        x,
        {
            "facing": best["hit_rate"],
            "any way": best["tracking"],
            "blind": best["tracking_blinded"],
        },
    )
    caption = "The share of directions from which the champion's root can be reached. 0 is armour."
    charts.lines("Exposure of the root", caption, x, {"": best["exposure"]})
    caption = "Those of a generation that never come a tenth of the way to the dummy."
    charts.lines("Share that is crippled", caption, sampled, {"": everyone["crippled_share"]})


def groups(runs: Sequence[Run], found: Findings) -> list[Chart]:
    """A line a run, coloured by its group."""
    tables, own = [run.table("metrics") for run in runs], found["runs"]
    versus = found["progress"]
    unit, label = (
        (1000, "thousand simulated fights") if versus["equal"] == "fights" else (1, versus["equal"])
    )
    costs = [spent(run, versus["equal"]) / unit for run in runs]
    sampled = [cost[one["progress"]["generations"]] for cost, one in zip(costs, own, strict=True)]
    series = {}
    for labels, (section, part, name) in _COMPARED.items():
        lines = [one[section].get(part, {}).get(name) for one in own]
        if all(lines):  # runs of different games lack each other's measures
            series[labels] = list(zip(sampled, lines, strict=True))
    curves = {
        title: CURVES[title] for title in ("Share of fights decided", "Spheres", "Live neurons")
    }
    curves["Diversity of bodies, m"] = (
        "How much two members differ in shape.",
        {"body_diversity": ""},
    )
    for title, (caption, [name, *_]) in (curves | own_curves(runs[0])).items():
        if all(name in table for table in tables):
            series[title, caption] = [
                (plots.binned(cost), plots.binned(table[name]))
                for cost, table in zip(costs, tables, strict=True)
            ]
    charts = _Charts()
    for (title, caption), lines in series.items():
        with charts.drawing(title, caption, legend=True) as axes:
            axes.set_xlabel(label)
            for k, (group, members) in enumerate(versus["groups"].items()):
                for x, y in (lines[i] for i in members):
                    [line] = axes.plot(x, y, f"C{k % 10}{'o' * (len(x) == 1)}-", lw=1, alpha=0.8)
                line.set_label(_plain(versus["names"][group]))
    return charts


def strength(versus: Findings) -> list[Chart]:
    charts, strengths = _Charts(), np.array(versus["strength"])
    caption = (
        "A dot for each run: its score against one panel of these runs, with a draw as a half."
    )
    with charts.drawing("Strength", caption) as axes:
        for k, members in enumerate(versus["groups"].values()):
            axes.plot(strengths[members], [k] * len(members), f"C{k % 10}o", alpha=0.7)
        _rows(axes, list(versus["names"].values()), "score against the panel")
    if effects := versus["effects"]:
        caption = "With 95% intervals. A setting may do nothing if its interval crosses the line."
        with charts.drawing("Effects on strength", caption) as axes:
            axes.axvline(0, color="0.6", lw=1)
            for k, own in enumerate(effects):
                half = 0 if own["high"] is None else own["high"] - own["effect"]
                axes.errorbar(own["effect"], k, xerr=half, fmt="ko", ms=4)
            _rows(axes, [" with ".join(own["of"]) for own in effects], "change in strength")
    return charts


def _rows(axes: Axes, names: Sequence[str], label: str) -> None:
    lines = [textwrap.fill(_plain(name), 20, max_lines=3) for name in names]
    axes.set_yticks(range(len(names)), lines, size=8)
    axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.figure.set_figheight(max(2.7, 0.4 * len(names) + 1))  # type: ignore[union-attr]


def _plain(text: str) -> str:
    """A user's words are no formula."""
    return fonts.legible(text).replace("$", r"\$")
