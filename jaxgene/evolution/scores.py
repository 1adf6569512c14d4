"""From a batch's results to each creature's score. Arrays [F, 2] are in the pairs' order."""

from collections.abc import Callable

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.own_code import name_of
from jaxgene.evolution.strategy import Turn
from jaxgene.games.outcomes import Table, both
from jaxgene.settings.rules import ArenaSettings

Fitness = Callable[[Table, Turn], np.ndarray]  # gives scores [F, 2]

_SPITE = 0.5
_LEAN, _NEAR = 20, 0.1  # the most points that a draw moves; m, under which gaps count as alike
_PRIOR_FIGHTS = 6  # a mean fitness is shrunk as if by this many fights at the population's mean


def score_pairs(fitness: Fitness | None, results: Table, turn: Turn) -> np.ndarray:
    """[F, 2] by the user's function, or else by the setting `scoring`."""
    if fitness is None:
        own = both(results, "fitness").astype(float)
        return _SCORINGS[turn.settings.selection.scoring](own, results, turn.settings.arena)
    try:
        scores = np.array(fitness({name: column.copy() for name, column in results.items()}, turn))
        numbers = scores.shape == (len(results["a"]), 2) and scores.dtype.kind in "biuf"
        if not (numbers and np.isfinite(scores).all()):
            raise ValueError(f"it must give finite numbers of shape {(len(results['a']), 2)}")
    except Exception as error:
        raise JaxgeneError(
            f"the fitness function {name_of(fitness)} failed in generation {turn.generation}: "
            f"{type(error).__name__}: {error}. It is fitness(results, turn), and gives [fights, 2] "
            "in the pairs' order."
        ) from error
    return scores.astype(float)


def _margin(fitness: np.ndarray, results: Table, arena: ArenaSettings) -> np.ndarray:
    winner, lean = results["winner"][:, None], _lean(results) if arena.game == "combat" else 0
    return np.where(winner < 0, fitness + lean, fitness - (winner == (1, 0)) * abs(fitness) / 2)


def _attack(fitness: np.ndarray, results: Table, arena: ArenaSettings) -> np.ndarray:
    """Nothing is gained by holding out, so nothing evolves to."""
    spared = 1 - results["seconds"][:, None].astype(float) / arena.fight_seconds
    return np.where(results["winner"][:, None] == (0, 1), fitness + abs(fitness) * spared, fitness)


_SCORINGS = {"paper": lambda fitness, *_: fitness, "margin": _margin, "attack": _attack}


def _lean(results: Table) -> np.ndarray:
    """Most fights between strong creatures are draws, and the paper's fitness tells those apart
    only by who closed in. This also counts keeping the enemy off."""
    gaps = np.maximum(np.nan_to_num(both(results, "closest").astype(float)), 0)
    return _LEAN * (gaps[:, ::-1] - gaps) / (gaps.sum(axis=1, keepdims=True) + _NEAR)


def duel_scores(fitness: Fitness | None, results: Table, turn: Turn) -> np.ndarray:
    """`score_pairs`, less a part of the opponent's, so that losing costs. Under `attack` it is
    not meant to."""
    scores = score_pairs(fitness, results, turn)
    alone = turn.settings.rules.game.solo or turn.settings.selection.scoring == "attack"
    return scores if alone else scores - _SPITE * scores[:, ::-1]


def tally(results: Table, values: np.ndarray, size: int) -> np.ndarray:
    """The sums of `values` [F, 2] for creatures 0 to `size` - 1."""
    who = both(results).ravel()
    return np.bincount(np.where(who < 0, size, who), values.ravel(), size)[:size]


def rank_members(
    results: Table, scores: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The mean score of creatures 0 to `size` - 1, and those from the champion down."""
    total, count, broken = (
        tally(results, values, size)
        for values in (scores, np.ones_like(scores), both(results, "broken"))
    )
    prior = total.sum() / max(count.sum(), 1)
    shrunk = (total + _PRIOR_FIGHTS * prior) / (count + _PRIOR_FIGHTS)
    rank = np.lexsort((rng.random(size), -shrunk, count == 0, broken > 0))
    return np.where(count > 0, total / np.maximum(count, 1), np.nan), rank


def sharing_weights(results: Table) -> np.ndarray:
    """[F, 2] Competitive fitness sharing, after Rosin and Belew: an opponent is worth one prize,
    split among those who beat it. Opponents fight unequally often, so its rate of loss counts.
    What a loss or a draw scores is left as it is."""
    who, lost = both(results), results["winner"][:, None] == (1, 0)
    fights, losses = np.bincount(who.ravel()), np.bincount(who.ravel(), lost.ravel())
    return np.where(lost[:, ::-1], ((fights + 1) / (losses + 1))[who[:, ::-1]], 1.0)
