"""What stands for a generation in a comparison, in any game.

That is its champion. In a game with roles it is a team, with the champion of each species. Two
teams take turns in the roles, so that neither gains if one role is the easier.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.sim.arena import Arena
from jaxgene.store.run import Run

Team = tuple[Creature, ...]  # by seat; one alone takes either
Bodies = tuple[Phenotype, ...]


def champions(run: Run, generation: int) -> Team:
    return run.champion(generation), *(run.champion(generation, s) for s in run.species[1:])


def bodies_of(team: Team | Creature) -> Bodies:
    return (packed(team),) if isinstance(team, Creature) else tuple(map(packed, team))


def held_still(team: Bodies) -> Bodies:
    return tuple(body.motionless() for body in team)


def firsts(teams: Iterable[Team]) -> list[int]:
    """For each, the place of the first that is the same in every fight."""
    seen: dict[tuple[int, ...], int] = {}
    keys = (tuple(body.digest for body in bodies_of(team)) for team in teams)
    return [seen.setdefault(key, k) for k, key in enumerate(keys)]


def play(
    arena: Arena, teams: Sequence[Bodies], seats: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """As `Arena.compare`, for the teams in `seats` [F, 2]."""
    bodies = [team[k] for team in teams for k in (0, -1)]
    return arena.compare(bodies, 2 * seats + (0, 1), starts)
