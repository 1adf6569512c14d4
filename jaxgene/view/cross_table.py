"""A tournament's page: the standings, and a cross table in which a result plays its fight."""

import itertools
from typing import Any

from jaxgene.analysis.round_robin import RoundRobin
from jaxgene.core.errors import one_line
from jaxgene.phenotype.develop import grow
from jaxgene.view import packing, page
from jaxgene.view.render import portrait
from jaxgene.view.scene import shortened, standing

CROSSED = 100  # the best entries, which have a picture and a place in the cross table
FIGHT_BYTES = 3_500_000  # with those, the page of 100 entries is under 5 MB
_MOST_FIGHTS = 500
_NAME = 60  # characters


def tournament_page(held: RoundRobin) -> str:
    shown = held.entries[:CROSSED]
    fights = _fights(held, len(shown))
    pairs = list(fights)[::-1]  # the viewer opens on the last
    return page.render(
        "tournament",
        held=held,
        names=shortened([one_line(entry.name) for entry in held.entries], _NAME),
        wins=(held.wins + held.tie_breaks).tolist(),
        portraits=[portrait(standing(grow(entry.creature)), (72, 52)) for entry in shown],
        fights=[fights[pair] for pair in pairs],
        numbers={pair[::-1]: k for k, pair in enumerate(pairs)}
        | {p: k for k, p in enumerate(pairs)},
        sources=[one_line(e.source) * (e.source not in e.name) for e in held.entries],
        skipped=[(entry["name"], entry["reason"]) for entry in held.skipped],
    )


def _fights(held: RoundRobin, count: int) -> dict[tuple[int, int], dict[str, Any]]:
    """As many as there is room for: first each entry's against the winner, so that everyone can be
    watched, and then those among the best."""
    pairs = sorted(itertools.combinations(range(count), 2), key=lambda p: (p[0] > 0, p[1], p[0]))
    if held.simulator.rules.game.solo:  # where each plays alone
        pairs = [order for pair in pairs for order in (pair[::-1], pair)]
    fights: dict[tuple[int, int], dict[str, Any]] = {}
    room = FIGHT_BYTES
    for pair, fight in zip(pairs, held.typical_fights(pairs[:_MOST_FIGHTS]), strict=False):
        packed = packing.pack_briefly(fight, len(pairs))
        if (room := room - packing.size_of(packed)) < 0 and fights:
            break
        fights[pair] = packed
    return fights
