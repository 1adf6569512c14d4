"""From a batch's outcomes to each creature's score."""

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.schemes import Contest, Fitness

_PRIOR_FIGHTS = 6  # a mean fitness is shrunk as if by this many fights at the population's mean


def score_seats(fitness: Fitness | None, outcomes: np.ndarray, contest: Contest) -> np.ndarray:
    """[F, 2] by the user's function, or else the paper's."""
    if fitness is None:
        return outcomes["fitness"].astype(float)
    scores = np.asarray(fitness(outcomes.copy(), contest), float)
    if scores.shape != (len(outcomes), 2) or not np.isfinite(scores).all():
        raise JaxgeneError(
            f"a fitness function must give finite numbers of shape {(len(outcomes), 2)}: one "
            "for each seat of each fight."
        )
    return scores


def rank_members(
    outcomes: np.ndarray, scores: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The mean score of creatures 0 to `size` - 1, and those from the champion down."""
    who = np.where(outcomes["creatures"] < 0, size, outcomes["creatures"]).ravel()

    def tally(values: np.ndarray) -> np.ndarray:
        return np.bincount(who, values.ravel(), size)[:size]

    total, count = tally(scores), tally(np.ones_like(scores))
    prior = total.sum() / max(count.sum(), 1)
    shrunk = (total + _PRIOR_FIGHTS * prior) / (count + _PRIOR_FIGHTS)
    rank = np.lexsort((rng.random(size), -shrunk, count == 0, tally(outcomes["broken"]) > 0))
    return np.where(count > 0, total / np.maximum(count, 1), np.nan), rank


def sharing_weights(outcomes: np.ndarray) -> np.ndarray:
    """[F, 2] Competitive fitness sharing, after Rosin and Belew: an opponent is worth one prize,
    split among those who beat it. Opponents fight unequally often, so its rate of loss counts."""
    who = outcomes["creatures"]
    lost = outcomes["winner"][:, None] == (1, 0)
    fights, losses = np.bincount(who.ravel()), np.bincount(who.ravel(), lost.ravel())
    return ((fights + 1) / (losses + 1))[who[:, ::-1]]
