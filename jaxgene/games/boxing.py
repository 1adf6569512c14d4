"""Boxing, after Miconi: a blow scores by how hard it lands, and a clinch scores nothing."""

from typing import Any

from jaxgene.games import combat
from jaxgene.games.game import MAX_FITNESS, End, Game

_GRAZE = 1.0  # J; a smaller lead is a draw
_SOUND_BLOWS = 100.0  # J, at which a lead is worth half of what it could be


def winner(end: End) -> Any:
    return end.damage - end.other(end.damage) > _GRAZE


def score(end: End) -> Any:
    """Nine tenths are for its share of the damage, and the more so the more there is. The rest is
    for coming near, which is all that an early creature can do."""
    share = end.damage / (end.damage + end.other(end.damage) + _SOUND_BLOWS)
    neared = end.closed(end.first_reach, end.closest) * end.consolation
    return MAX_FITNESS * (0.9 * share + 0.1 * neared)


BOXING = Game(
    "boxing",
    score,
    winner=winner,
    start=combat.start,
    knockout=1000.0,
    scoreboard=True,
    centre=False,
    wins="The most damage from blows wins. A blow on the root counts five times.",
)
