"""Who beat whom: the one table behind tournaments, reports and the checks of a run in training.

A player is a *team*, with a body for each seat. Most have one, which takes either. In a game with
roles, a generation's team is the champion of each species. Two teams take turns in the roles, so
that neither gains if one role is the easier.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.games import starts as seeded
from jaxgene.games.outcomes import Table, by_pair
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.settings import MAX_FIGHTS
from jaxgene.sim.arena import Arena
from jaxgene.store.run import Run

Team = tuple[Phenotype, ...]  # by seat
Player = Team | Phenotype | Creature | tuple[Creature, ...]


def champions(run: Run, generation: int) -> tuple[Creature, ...]:
    """A generation's champions, one for each role."""
    return run.champion(generation), *(run.champion(generation, s) for s in run.species[1:])


def team_of(player: Player) -> Team:
    members = player if isinstance(player, tuple) else (player,)
    return tuple(packed(each) if isinstance(each, Creature) else each for each in members)


def held_still(player: Player) -> Team:
    return tuple(body.motionless() for body in team_of(player))


def digests(player: Player) -> tuple[int, ...]:
    return tuple(body.digest for body in team_of(player))


def firsts(players: Iterable[Player]) -> list[int]:
    """For each, the place of the first that is the same in every fight."""
    seen: dict[tuple[int, ...], int] = {}
    return [seen.setdefault(digests(player), k) for k, player in enumerate(players)]


def fight(
    arena: Arena,
    players: Sequence[Player],
    seats: np.ndarray,
    starts: np.ndarray,
    first: np.ndarray,
) -> np.ndarray:
    """Outcomes [F] of the players in `seats` [F, 2], with the one that is `first` [F] as side 0. In
    a game for one, each plays alone, and the higher score wins."""
    bodies = [team[k] for team in map(team_of, players) for k in (0, -1)]
    outcomes = arena.compare(bodies, 2 * seats + (0, 1), starts)
    outcomes["creatures"] = seats
    return by_pair(outcomes, seats[:, 0] != first)


def series(arena: Arena, players: Sequence[Player], pairs: np.ndarray, starts: int) -> np.ndarray:
    """Outcomes [pairs, starts] by pair, in which the two take turns in the seats."""
    if len(pairs) * starts > MAX_FIGHTS:
        raise JaxgeneError(
            f"that takes {len(pairs) * starts:,} fights, over the limit of {MAX_FIGHTS:,}. Ask for "
            "fewer champions, starts or runs."
        )
    drawn = seeded.series(pairs, starts, 0, arena.rules.arena.spread, False)
    return fight(arena, players, *drawn, pairs[:, 0].repeat(starts)).reshape(len(pairs), starts)


def meet(
    arena: Arena, ours: Sequence[Player], theirs: Sequence[Player], starts: int, seat: int = 0
) -> np.ndarray:
    """Outcomes [ours, theirs, starts], with ours as side 0. Only distinct starts are fought. In a
    game with roles, ours have that of `seat`."""
    roles, spread = arena.rules.game.roles, arena.rules.arena.spread
    starts = distinct_starts(starts, spread)
    pairs = np.indices((len(ours), len(theirs))).reshape(2, -1).T + np.array([0, len(ours)])
    drawn = seeded.series(np.roll(pairs, seat, 1), starts, 0, spread, False, not roles)
    outcomes = fight(arena, [*ours, *theirs], *drawn, pairs[:, 0].repeat(starts))
    return outcomes.reshape(len(ours), len(theirs), starts)


def won(outcomes: np.ndarray | Table) -> np.ndarray:
    """[..., 2] by side. Breaking the physics loses the fight, or it would be a way out of a
    defeat."""
    broken = outcomes["broken"]
    return (outcomes["winner"][..., None] == (0, 1)) | (broken[..., ::-1] & ~broken)


def table(outcomes: np.ndarray, count: int, values: np.ndarray | None = None) -> np.ndarray:
    """[i, j] how many fights player i won against j, or the sum of its `values` [..., 2]."""
    players, values = outcomes["creatures"], won(outcomes) if values is None else values
    found = np.zeros((count, count), np.result_type(values, int))
    np.add.at(found, (players, players[..., ::-1]), values)
    return found


def distinct_starts(starts: int, jitter: float, any_bearing: bool = False) -> int:
    """A statistic must count each fight only once. Without jitter, a pair has one fight from each
    seat, and further starts repeat those."""
    return starts if jitter or any_bearing else min(starts, 2)
