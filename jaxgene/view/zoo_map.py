"""A zoo's map: a picture of each cell's keeper, which plays a fight."""

import itertools
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from jaxgene.backends import Choice, open_arena
from jaxgene.evolution import cells
from jaxgene.genome.creature import dummy
from jaxgene.phenotype.develop import grow
from jaxgene.runs import replays
from jaxgene.runs.run import Run
from jaxgene.view import page
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing

_FIGHT_BYTES = 10_000_000  # shared among the cells


def zoo_map(run: Run, backend: Choice = "auto") -> tuple[str, list[dict[str, Any]]]:
    """The latest map, and its fights, which are to come first on the page."""
    keepers = run.cells()
    names = [name for name in cells.NAMES if name in keepers]
    arena, fights, buttons = open_arena(run.settings.rules, backend), [], {}
    for k, name in enumerate(names):
        pair = [keepers[name], keepers[names[k - 1]] if len(names) > 1 else dummy()]
        fight = replays.record_creatures(arena, pair, np.zeros(3, np.float32))
        fights.append(page.pack_fight(fight, min(_FIGHT_BYTES // len(names), 150_000), False))
        picture = page.image(portrait(standing(grow(pair[0])), (112, 84)), "")
        buttons[name] = f'<button class="card" data-fight="{k}">{picture}{name}</button>'
    note = page.text(
        f"{len(names)} of {len(cells.NAMES)} cells hold a creature that can hit a still dummy. "
        "A row is a kind of body, and a column a way of moving. Pick a creature to watch it, in "
        "orange, fight the one before it on the map. To use one in a command, name it as "
        f"{run.path}@{run.generations - 1}:{names[0] if names else 'c7'}."
    )
    return f'<h2>The zoo</h2>{note}<div class="wide">{_table(buttons)}</div>', fights


def _table(buttons: dict[str, str]) -> str:
    heights, paces = _spans(cells.HEIGHT), _spans(cells.PACE)
    rows = [
        "<th>Height, m</th>" + "".join(f'<th colspan="{len(paces)}">{h}</th>' for h in heights),
        "<th>Pace, m/s</th>" + "".join(f"<th>{pace}</th>" for pace in paces) * len(heights),
    ]
    kinds = itertools.product(_counts(cells.SPHERES, 2), _counts(cells.LIMBS, 1))
    for k, (spheres, limbs) in enumerate(kinds):
        names = cells.NAMES[k * cells.COLUMNS :][: cells.COLUMNS]
        head = f'<th scope="row">{spheres} spheres,<br>{limbs} on the root</th>'
        rows.append(head + "".join(f"<td>{buttons.get(name, '')}</td>" for name in names))
    return f'<table class="map">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'


def _spans(edges: Sequence[float]) -> list[str]:
    between = (f"{low:g}-{high:g}" for low, high in itertools.pairwise(edges))
    return [escape(f"< {edges[0]:g}"), *between, f"{edges[-1]:g}+"]


def _counts(edges: Sequence[int], least: int) -> list[str]:
    pairs = itertools.pairwise((least, *edges))
    return [*(f"{a}-{b - 1}" if b - a > 1 else str(a) for a, b in pairs), f"{edges[-1]}+"]
