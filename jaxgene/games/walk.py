"""Sims' locomotion: no opponent, and the farther the better."""

from typing import Any

from jaxgene.games.game import End, Game


def score(end: End) -> Any:
    """Metres in a straight line over the floor, so that neither circling nor falling counts."""
    return end.over_floor(end.centre - end.first_centre)


WALK = Game(
    "walk", score, solo=True, centre=False, wins="The farther from the start, the better.", unit="m"
)
