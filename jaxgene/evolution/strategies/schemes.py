"""The paper's selection schemes: each names a generation's fights, then picks parents from their
scores. Fighters are numbered in turn: the population, the `past` champions from the oldest, and
the fixed opponents."""

import itertools
from collections.abc import Callable

import numpy as np

from jaxgene.evolution.species import groups
from jaxgene.evolution.strategy import Turn

# Scores [F, 2], in the order of the pairs, to one parent for each place in the next population. A
# creature that broke the physics scores minus infinity.
Select = Callable[[np.ndarray], np.ndarray]


def tournament(turn: Turn, past: np.ndarray) -> tuple[np.ndarray, Select]:
    """The paper's: each parent wins a round robin among a few creatures of its island. With fixed
    opponents, it is the best of a few against those, and with no opponent, the best of a few by
    one try each. Where the sides have roles, the two species meet."""
    game = turn.settings.rules.game
    if game.solo:
        return _all_against(turn, np.arange(turn.settings.population)[:, None])
    if turn.opponents:
        first = turn.settings.population + len(past)
        return _all_against(turn, first + np.arange(len(turn.opponents)))
    if game.roles:
        return species(turn, past)
    size = turn.settings.selection.tournament_size
    entrants = _draw_entrants(turn)
    return _tournaments(turn, past, entrants, list(itertools.combinations(range(size), 2)), size)


def random(turn: Turn, past: np.ndarray) -> tuple[np.ndarray, Select]:
    """A control: the same fights, which have no say in who breeds."""
    return tournament(turn, past)[0], lambda _: _draw_entrants(turn)[:, 0]


def species(turn: Turn, past: np.ndarray) -> tuple[np.ndarray, Select]:
    """Teams from two species meet, and each yields a parent. Everyone skips one opponent, which
    makes as many fights as the paper's scheme."""
    size, (first, second) = turn.settings.selection.tournament_size, groups(turn.settings)
    teams = [draw(turn.rng, group, len(first), size) for group in (first, second)]
    bouts = [(i, size + j) for i in range(size) for j in range(size) if i != j]
    pairs, select = _tournaments(turn, past, np.hstack(teams), bouts, size)
    return pairs, lambda scores: select(scores)[: turn.settings.population]


def champion(turn: Turn, past: np.ndarray) -> tuple[np.ndarray, Select]:
    """Everyone fights the last champion once; each parent is the best of a few by that fight.
    Where the sides have roles, it is the other species' champion."""
    rng, members = turn.rng, np.arange(turn.settings.population)
    if turn.settings.rules.game.roles:
        both = groups(turn.settings)
        last = past if len(past) else np.array([rng.choice(group) for group in both])
        return _all_against(turn, last[::-1].repeat(list(map(len, both)))[:, None])
    rivals = [past[-1] if len(past) else rng.choice(members), *_draw_famous(turn, past, 1)[0]]
    return _all_against(turn, np.array(rivals))


def _all_against(turn: Turn, rivals: np.ndarray) -> tuple[np.ndarray, Select]:
    """`rivals` are [R] for all, or [P, R] for each. A member of the second role is second in its
    pairs."""
    settings, count = turn.settings, rivals.shape[-1]
    own = np.arange(settings.population).repeat(count)
    pairs = np.column_stack([own, np.broadcast_to(rivals, (settings.population, count)).ravel()])
    second = np.isin(own, groups(settings)[-1]) & bool(settings.rules.game.roles)
    pairs[second] = pairs[second, ::-1]

    def select(scores: np.ndarray) -> np.ndarray:
        entrants = _draw_entrants(turn)
        totals = np.where(second, scores[:, 1], scores[:, 0]).reshape(-1, count).sum(axis=1)
        return _best(turn.rng, entrants, totals[entrants])

    return pairs, select


SCHEMES = {s.__name__: s for s in (tournament, species, champion, random)}


def _tournaments(
    turn: Turn, past: np.ndarray, entrants: np.ndarray, bouts: list[tuple[int, int]], team: int
) -> tuple[np.ndarray, Select]:
    """Each row of `entrants` fights `bouts` among its columns, and all of them face the same draw
    from the hall of fame. Every `team` columns yield one parent."""
    count, width = entrants.shape
    table = np.hstack([entrants, _draw_famous(turn, past, count)])
    places = np.array(bouts + [(i, j) for i in range(width) for j in range(width, table.shape[1])])

    def select(scores: np.ndarray) -> np.ndarray:
        scores = scores.reshape(count, len(places), 2)
        totals = np.column_stack([scores[:, places == i].sum(axis=1) for i in range(width)])
        teams = [slice(i, i + team) for i in range(0, width, team)]
        return np.concatenate([_best(turn.rng, entrants[:, t], totals[:, t]) for t in teams])

    return table[:, places].reshape(-1, 2), select


def _best(rng: np.random.Generator, entrants: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each row's best entrant. Ties break at random."""
    tied = totals == totals.max(axis=1, keepdims=True)
    column = np.where(tied, rng.random(totals.shape), -1).argmax(axis=1)
    return entrants[np.arange(len(entrants)), column]


def _draw_entrants(turn: Turn) -> np.ndarray:
    size = turn.settings.selection.tournament_size
    return np.vstack([draw(turn.rng, own, len(own), size) for own in groups(turn.settings)])


def _draw_famous(turn: Turn, past: np.ndarray, rows: int) -> np.ndarray:
    return draw(turn.rng, past, rows, min(turn.settings.selection.hall_of_fame, len(past)))


def draw(rng: np.random.Generator, pool: np.ndarray, rows: int, size: int) -> np.ndarray:
    """[rows, size] from the pool, with none twice in a row."""
    drawn = np.zeros((rows, 0), int)
    for taken in range(size):
        new = rng.integers(len(pool) - taken, size=rows)
        for earlier in np.sort(drawn, axis=1).T:
            new += new >= earlier
        drawn = np.column_stack([drawn, new])
    return pool[drawn]
