"""A run's curves as plain data, for the report and the studio. It reads no history."""

from typing import Any

import numpy as np

from jaxgene.games import BUILT_IN, COMBAT
from jaxgene.store import checks
from jaxgene.store.run import Run

Curve = dict[str, Any]  # "title", "caption", "x", and "lines", which holds values by label

_FITNESS, _DECIDED = "Fitness a fight", "Share of fights decided"
_RELATIVE = "Not a measure of progress: opponents evolve too, so it can fall while all get better."
_OF_SPECIES = {_FITNESS: "fitness", "Spheres": "spheres", "Live neurons": "live_neurons"}
# By title: the caption, and the label of each column of metrics.
ZOO_CURVES = {
    "Cells filled": (
        "Those of the zoo's map that hold a creature. It rises as new kinds are found.",
        {"cells": "filled"},
    ),
}
CURVES = {
    _FITNESS: (
        f"{_RELATIVE} "
        "100 for a win, or points for coming closer; in a race or a zoo, less half the opponent's.",
        {"mean_fitness": "mean", "champion_fitness": "champion"},
    ),
    _DECIDED: ("Those that someone won.", {"decided_share": "decided"}),
    "Spheres": ("In a body.", {"mean_spheres": "mean", "champion_spheres": "champion"}),
    "Live neurons": (
        "Those whose output reaches a motor.",
        {"mean_live_neurons": "mean", "champion_live_neurons": "champion"},
    ),
    "Diversity": (
        "How much two members differ, in shape and in their genes. At 0 all are alike.",
        {"body_diversity": "bodies, m", "gene_diversity": "genes"},
    ),
    "Fights a second": ("Larger bodies and more draws take longer.", {"fights_per_second": "rate"}),
}


def curves_of(run: Run, points: int = 200) -> list[Curve]:
    """Its checks of progress, and then its metrics. Neighbours are averaged to at most `points`."""
    return [*progress_curves(run), *metric_curves(run, points)]


def progress_curves(run: Run) -> list[Curve]:
    if not (made := checks.read(run.layout, run.generations)):
        return []
    x, scores = [check.generation for check in made], [check.score for check in made]
    if unit := made[0].unit:
        caption = "The mean of the latest champions, from starts that they have not trained on."
        return [{"title": score_title(unit), "caption": caption, "x": x, "lines": {unit: scores}}]
    panel = {
        "title": "Against a fixed panel",
        "caption": "The share of fights that champions win against ten fixed ones of other runs, "
        "less what their bodies win by standing still. A point is only a few fights: read the "
        "trend.",
        "lines": {"wins earned": scores},
    }
    past = {
        "title": "Against its own past",
        "caption": "The score of the last quarter's champions against the first quarter's, with a "
        "draw as a half. Above 0.5, the later ones are better.",
        "lines": {"score": [round(check.past, 3) for check in made], "even": [0.5] * len(made)},
    }
    return [curve | {"x": x} for curve in (panel, past)]


def score_title(unit: str) -> str:
    return "Distance covered, m" if unit == "m" else "Score alone"


def _table(run: Run) -> dict[str, tuple[str, dict[str, str]]]:
    """`CURVES`, as they suit the run's game."""
    table, game = ZOO_CURVES | CURVES, run.settings.arena.game
    if game != COMBAT.name:
        score = "The game's points" + ", from 0 to 100" * (game in BUILT_IN)
        selection = run.settings.selection
        spiteful = selection.scheme in ("racing", "zoo") and selection.scoring != "attack"
        less = ", less half the opponent's" * spiteful
        table[_FITNESS] = (f"{score}{less}. {_RELATIVE}", table[_FITNESS][1])
    if game in BUILT_IN and BUILT_IN[game].solo:
        table[_FITNESS] = (
            f"In {BUILT_IN[game].unit}, on the run's own starts.",
            table[_FITNESS][1],
        )
        del table[_DECIDED]
    if species := run.species:
        table[_DECIDED] = ("By who won.", {f"{role}_won_share": role for role in species})
        for title, name in _OF_SPECIES.items():
            lines = {f"{role}_champion_{name}": role for role in species}
            table[title] = (f"Of each species' champion. {table[title][0]}", lines)
    if not any(row["mean_live_neurons"] for row in run.metrics[:1] + run.metrics[-1:]):
        del table["Live neurons"]
    return table | own_curves(run)


def own_curves(run: Run) -> dict[str, tuple[str, dict[str, str]]]:
    caption, (columns, metrics) = "Logged by the run's own strategy.", run.logged
    of_columns = {n: {f"mean_{n}": "mean", f"champion_{n}": "champion"} for n in columns}
    return {n: (caption, lines) for n, lines in ({n: {n: n} for n in metrics} | of_columns).items()}


def metric_curves(run: Run, points: int) -> list[Curve]:
    rows = list(run.metrics)  # the studio adds to them from another thread
    edges = np.linspace(0, len(rows), min(len(rows), points), endpoint=False).astype(int)

    def line(column: str) -> list[float]:
        values = np.nan_to_num(np.array([row.get(column, 0) for row in rows], float))
        return (np.add.reduceat(values, edges) / np.diff([*edges, len(rows)])).round(3).tolist()

    return [
        {
            "title": title,
            "caption": caption,
            "x": line("generation"),
            "lines": {label: line(column) for column, label in columns.items()},
        }
        for title, (caption, columns) in _table(run).items()
        if rows and columns.keys() <= rows[-1].keys()
    ]
