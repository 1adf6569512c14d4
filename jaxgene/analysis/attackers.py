"""Telling creatures that attack from those that only wait, hide or flee."""

from collections.abc import Sequence

import numpy as np

from jaxgene.analysis import behaviour
from jaxgene.genome.creature import dummy
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.sim.arena import Arena

_STARTS = 4
_APPROACH = 0.1  # of the way to the dummy


def is_motionless(body: Phenotype) -> bool:
    return body.digest == body.motionless().digest


def approaching(arena: Arena, bodies: Sequence[Phenotype], any_bearing: bool) -> np.ndarray:
    """Which of them, in any of a few starts, come a tenth of the way to `dummy`. That never moves,
    so the approach is their own, whoever else has entered."""
    outcomes = behaviour.hunt(arena, bodies, _STARTS, any_bearing).ravel()
    everyone, seats = [*bodies, packed(dummy())], outcomes["creatures"]
    near = outcomes["closest"] < (1 - _APPROACH) * arena.first_reaches(everyone, outcomes)
    near &= outcomes["seconds"][:, None] > 0  # a body that never woke has no measures
    moving = ~np.array([is_motionless(body) for body in bodies])
    return near[seats < len(bodies)].reshape(len(bodies), _STARTS).any(axis=1) & moving


def earns(wins: int, wins_held_still: int) -> bool:
    """Whether its motors win it more fights than luck explains, as those of an ambusher do."""
    return wins - wins_held_still > 2 * (wins + wins_held_still) ** 0.5
