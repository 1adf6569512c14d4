"""Selection schemes: each names a generation's fights, then picks parents from their results."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from jaxgene.genome.genotype import Genotype
from jaxgene.settings import Settings


@dataclasses.dataclass(frozen=True)
class Contest:
    """What a scheme or a fitness function is told about one generation."""

    generation: int
    settings: Settings
    genotypes: Sequence[Genotype]  # the population; past champions, oldest first; fixed opponents
    rng: np.random.Generator  # follows from the seed and the generation
    opponent_count: int = 0

    @property
    def population(self) -> int:
        return self.settings.population

    @property
    def past_champions(self) -> np.ndarray:
        return np.arange(self.population, len(self.genotypes) - self.opponent_count)

    @property
    def opponents(self) -> np.ndarray:
        return np.arange(len(self.genotypes) - self.opponent_count, len(self.genotypes))

    @property
    def groups(self) -> list[np.ndarray]:
        """The members of each island or species."""
        return np.array_split(np.arange(self.population), self.settings.selection.group_count)


# Scores [F, 2], in the order of the pairs, to one parent for each place in the next population. A
# creature that broke the physics scores minus infinity.
Select = Callable[[np.ndarray], Sequence[int] | np.ndarray]
Scheme = Callable[[Contest], tuple[Sequence[Sequence[int]] | np.ndarray, Select]]
# Outcomes [F] to scores [F, 2], by seat.
Fitness = Callable[[np.ndarray, Contest], np.ndarray]


def tournament(contest: Contest) -> tuple[np.ndarray, Select]:
    """The paper's: each parent wins a round robin among a few creatures of its island. With fixed
    opponents, it is the best of a few against those."""
    if contest.opponent_count:
        return _all_against(contest, contest.opponents)
    size = contest.settings.selection.tournament_size
    entrants = _draw_entrants(contest)
    return _tournaments(contest, entrants, list(itertools.combinations(range(size), 2)), size)


def random(contest: Contest) -> tuple[np.ndarray, Select]:
    """A control: the same fights, which have no say in who breeds."""
    return tournament(contest)[0], lambda _: _draw_entrants(contest)[:, 0]


def species(contest: Contest) -> tuple[np.ndarray, Select]:
    """Teams from two species meet, and each yields a parent. Everyone skips one opponent, which
    makes as many fights as the paper's scheme."""
    size, (first, second) = contest.settings.selection.tournament_size, contest.groups
    teams = [draw(contest.rng, group, len(first), size) for group in (first, second)]
    bouts = [(i, size + j) for i in range(size) for j in range(size) if i != j]
    pairs, select = _tournaments(contest, np.hstack(teams), bouts, size)
    return pairs, lambda scores: select(scores)[: contest.population]


def champion(contest: Contest) -> tuple[np.ndarray, Select]:
    """Everyone fights the last champion once; each parent is the best of a few by that fight."""
    rng, past, members = contest.rng, contest.past_champions, np.arange(contest.population)
    rivals = [past[-1] if len(past) else rng.choice(members), *_draw_famous(contest, 1)[0]]
    return _all_against(contest, np.array(rivals))


def _all_against(contest: Contest, rivals: np.ndarray) -> tuple[np.ndarray, Select]:
    rng, members = contest.rng, np.arange(contest.population)
    pairs = np.column_stack([members.repeat(len(rivals)), np.tile(rivals, len(members))])

    def select(scores: np.ndarray) -> np.ndarray:
        entrants = _draw_entrants(contest)
        return _best(rng, entrants, scores[:, 0].reshape(len(members), -1).sum(axis=1)[entrants])

    return pairs, select


SCHEMES: dict[str, Scheme] = {s.__name__: s for s in (tournament, species, champion, random)}


def _tournaments(
    contest: Contest, entrants: np.ndarray, bouts: list[tuple[int, int]], team: int
) -> tuple[np.ndarray, Select]:
    """Each row of `entrants` fights `bouts` among its columns, and all of them face the same draw
    from the hall of fame. Every `team` columns yield one parent."""
    count, width = entrants.shape
    table = np.hstack([entrants, _draw_famous(contest, count)])
    places = np.array(bouts + [(i, j) for i in range(width) for j in range(width, table.shape[1])])

    def select(scores: np.ndarray) -> np.ndarray:
        scores = scores.reshape(count, len(places), 2)
        totals = np.column_stack([scores[:, places == i].sum(axis=1) for i in range(width)])
        teams = [slice(i, i + team) for i in range(0, width, team)]
        return np.concatenate([_best(contest.rng, entrants[:, t], totals[:, t]) for t in teams])

    return table[:, places].reshape(-1, 2), select


def _best(rng: np.random.Generator, entrants: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each row's best entrant. Ties break at random."""
    tied = totals == totals.max(axis=1, keepdims=True)
    column = np.where(tied, rng.random(totals.shape), -1).argmax(axis=1)
    return entrants[np.arange(len(entrants)), column]


def _draw_entrants(contest: Contest) -> np.ndarray:
    size = contest.settings.selection.tournament_size
    return np.vstack([draw(contest.rng, group, len(group), size) for group in contest.groups])


def _draw_famous(contest: Contest, rows: int) -> np.ndarray:
    past = contest.past_champions
    return draw(contest.rng, past, rows, min(contest.settings.selection.hall_of_fame, len(past)))


def draw(rng: np.random.Generator, pool: np.ndarray, rows: int, size: int) -> np.ndarray:
    """[rows, size] from the pool, with none twice in a row."""
    drawn = np.zeros((rows, 0), int)
    for taken in range(size):
        new = rng.integers(len(pool) - taken, size=rows)
        for earlier in np.sort(drawn, axis=1).T:
            new += new >= earlier
        drawn = np.column_stack([drawn, new])
    return pool[drawn]
