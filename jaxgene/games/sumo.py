"""Sumo, after RoboSumo: the last whose root is inside the ring wins."""

from typing import Any

from jaxgene.games.game import MAX_FITNESS, End, Game


def winner(end: End) -> Any:
    return end.other(end.out) & ~end.out


def score(end: End) -> Any:
    """A win counts in full only if the two have touched, or evolution would learn to wait for the
    other to wander out. Otherwise up to a quarter is for nearing the centre, and a quarter for
    driving the other from it. Whoever is out keeps half of that."""
    xp, touched, own = end.xp, end.contact_seconds > 0, end.from_centre
    neared = end.closed(end.over_floor(end.first_root), own)
    driven = touched * xp.clip((end.other(own) - own) / end.ring, 0, 1)
    tried = (neared + driven) / xp.where(end.out, 8, 4)
    full = winner(end) & (touched | xp.logical_not(end.consolation))
    return MAX_FITNESS * xp.where(full, 1.0, tried * end.consolation)


SUMO = Game(
    "sumo", score, winner=winner, ring=3.0, wins="The last whose root is inside the ring wins."
)
