"""Sims' contest for a cube, with a fixed spot for the cube: the nearer root at the end wins."""

from typing import Any

from jaxgene.games.game import MAX_FITNESS, End, Game

_ALIKE = 0.001  # m; distances that differ by less are a draw


def winner(end: End) -> Any:
    return end.from_centre + _ALIKE < end.other(end.from_centre)


def score(end: End) -> Any:
    """The two share the points in the inverse ratio of their distances."""
    distance = end.from_centre + 1e-6
    return MAX_FITNESS * end.other(distance) / (distance + end.other(distance))


HILL = Game(
    "hill", score, winner=winner, spot=True, wins="The root that ends nearer to the spot wins."
)
