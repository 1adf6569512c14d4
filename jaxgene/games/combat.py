"""The paper's game: the first to touch the other's root wins."""

import math
from typing import Any

import numpy as np

from jaxgene.games.game import MAX_FITNESS, End, Game, Setup


def start(setup: Setup) -> np.ndarray:
    """Facing each other, with the gap between their bounding circles."""
    distance, across = setup.extent.sum(axis=1) + setup.gap, setup.starts[:, 2] * setup.gap
    along = np.sqrt(distance**2 - across**2)
    heading = np.broadcast_to((0, math.pi), setup.extent.shape)
    return np.stack([along[:, None] * (-0.5, 0.5), across[:, None] * (-0.5, 0.5), heading], axis=-1)


def winner(end: End) -> Any:
    return end.hit & ~end.other(end.hit)


def score(end: End) -> Any:
    """Without a win, up to half: a loser's for nearing the root, and in a draw for closing in."""
    xp, won = end.xp, winner(end)
    before = xp.where(end.other(won), end.first_reach, end.first_apart)
    after = xp.where(end.other(won), end.reach, end.apart)
    closed = xp.nan_to_num(xp.maximum((before - after) / before, 0.0))
    return MAX_FITNESS * xp.where(won, 1.0, closed / 2 * end.consolation)


COMBAT = Game(
    "combat",
    score,
    winner=winner,
    start=start,
    touch=True,
    centre=False,
    wins="The first to touch the other's root wins.",
)
