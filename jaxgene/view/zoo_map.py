"""A zoo's map: a picture of each cell's keeper, which plays a fight."""

import itertools
from collections.abc import Sequence
from typing import Any

from jaxgene.evolution.strategies import cells
from jaxgene.genome.creature import dummy
from jaxgene.phenotype.develop import grow
from jaxgene.sim import replays
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.run import Run
from jaxgene.view.packing import pack_briefly
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing

ABOUT = [
    "A zoo looks for many kinds of fighter, and not only for the best. Each cell of its map is one "
    "kind, and keeps the best creature of that kind that has been found.",
    "A row is a kind of body: how many spheres it has, and how many of them are limbs on the root. "
    "A column is a way of moving: how high it carries its weight, and how fast it goes.",
    "A cell is empty until a creature of its kind can hit a dummy that stands still. The champion, "
    "which did best in that generation's fights, has a gold frame.",
]


def zoo_map(run: Run, backend: Choice = "auto") -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """What the latest map shows, and its fights, which are to come first on the page."""
    keepers, champion = {}, ""
    with run.despite_damage():
        keepers, champion = run.cells(), champion_cell(run)
    names = [name for name in cells.NAMES if name in keepers]
    arena, fights, cards = open_arena(run.settings.rules, backend), [], {}
    for k, name in enumerate(names):
        pair = [keepers[name], keepers[names[k - 1]] if len(names) > 1 else dummy()]
        fight = replays.record_creatures(arena, pair)
        fights.append(pack_briefly(fight, len(names)))
        cards[name] = {"fight": k, "picture": portrait(standing(grow(pair[0])), (112, 84))}
    return {"cards": cards, "champion": champion, **axes()}, fights


def axes() -> dict[str, Any]:
    """The cells' names, row by row, and the headings of the rows and columns."""
    bodies = list(itertools.product(_counts(cells.SPHERES, 2), _counts(cells.LIMBS, 1)))
    heights, paces = _spans(cells.HEIGHT), _spans(cells.PACE)
    return {
        "names": cells.NAMES,
        "heights": heights,
        "paces": paces,
        "bodies": bodies,
        "about": ABOUT,
    }


def champion_cell(run: Run, generation: int = -1) -> str:
    """The cell of that generation's champion. It is "" if that keeps none, as when another of its
    kind has just taken it."""
    generation = run.index(generation)
    names = run.read(generation, "cells")["cells"].astype(str)
    return str(names[run.metrics[generation]["champion"]])


def _spans(edges: Sequence[float]) -> list[str]:
    between = (f"{low:g}-{high:g}" for low, high in itertools.pairwise(edges))
    return [f"< {edges[0]:g}", *between, f"{edges[-1]:g}+"]


def _counts(edges: Sequence[int], least: int) -> list[str]:
    pairs = itertools.pairwise((least, *edges))
    return [*(f"{a}-{b - 1}" if b - a > 1 else str(a) for a, b in pairs), f"{edges[-1]}+"]
