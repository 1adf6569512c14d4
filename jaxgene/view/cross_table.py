"""A tournament's page: the standings, and a cross table in which a result plays its fight."""

import itertools

from jaxgene.analysis.round_robin import RoundRobin
from jaxgene.phenotype.develop import grow
from jaxgene.view import page
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing

WATCHED = 32  # the best entries, whose fights with each other are on the page
_FIGHT_BYTES = 16_000_000  # shared among those


def tournament_page(held: RoundRobin) -> str:
    watched = held.entries[:WATCHED]
    pairs = list(itertools.combinations(range(len(watched)), 2))[
        ::-1
    ]  # the viewer opens on the last
    budget = min(_FIGHT_BYTES // len(pairs), 150_000)
    return page.render(
        "tournament",
        held=held,
        wins=(held.wins + held.tie_breaks).tolist(),
        portraits=[portrait(standing(grow(entry.creature)), (72, 52)) for entry in watched],
        fights=[page.pack_fight(held.typical_fight(i, j), budget, signals=False) for i, j in pairs],
        numbers={order: k for k, pair in enumerate(pairs) for order in (pair, pair[::-1])},
        skipped=[(entry["name"], entry["reason"]) for entry in held.skipped],
    )
