"""From a batch's outcomes to each creature's score."""

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.answers import array_of
from jaxgene.evolution.schemes import Contest, Fitness

_SPITE = 0.5
_PRIOR_FIGHTS = 6  # a mean fitness is shrunk as if by this many fights at the population's mean


def score_seats(fitness: Fitness | None, outcomes: np.ndarray, contest: Contest) -> np.ndarray:
    """[F, 2] by the user's function, or else the paper's."""
    if fitness is None:
        return outcomes["fitness"].astype(float)
    scores = array_of(fitness(outcomes.copy(), contest))
    numbers = scores.shape == (len(outcomes), 2) and scores.dtype.kind in "biuf"
    if not (numbers and np.isfinite(scores).all()):
        raise JaxgeneError(
            f"a fitness function must give finite numbers of shape {(len(outcomes), 2)}: one "
            "for each seat of each fight."
        )
    return scores.astype(float)


def duel_scores(fitness: Fitness | None, outcomes: np.ndarray, contest: Contest) -> np.ndarray:
    """`score_seats`, less a part of the opponent's, so that losing costs."""
    scores = score_seats(fitness, outcomes, contest)
    return scores - _SPITE * scores[:, ::-1]


def tally(outcomes: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """The sums of `values` [F, 2] for creatures 0 to `size` - 1."""
    who = np.where(outcomes["creatures"] < 0, size, outcomes["creatures"])
    return np.bincount(who.ravel(), values.ravel(), size)[:size]


def rank_members(
    outcomes: np.ndarray, scores: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The mean score of creatures 0 to `size` - 1, and those from the champion down."""
    total, count, broken = (
        tally(outcomes, values, size)
        for values in (scores, np.ones_like(scores), outcomes["broken"])
    )
    prior = total.sum() / max(count.sum(), 1)
    shrunk = (total + _PRIOR_FIGHTS * prior) / (count + _PRIOR_FIGHTS)
    rank = np.lexsort((rng.random(size), -shrunk, count == 0, broken > 0))
    return np.where(count > 0, total / np.maximum(count, 1), np.nan), rank


def sharing_weights(outcomes: np.ndarray) -> np.ndarray:
    """[F, 2] Competitive fitness sharing, after Rosin and Belew: an opponent is worth one prize,
    split among those who beat it. Opponents fight unequally often, so its rate of loss counts.
    What a loss or a draw scores is left as it is."""
    who = outcomes["creatures"]
    lost = outcomes["winner"][:, None] == (1, 0)
    fights, losses = np.bincount(who.ravel()), np.bincount(who.ravel(), lost.ravel())
    return np.where(lost[:, ::-1], ((fights + 1) / (losses + 1))[who[:, ::-1]], 1.0)
