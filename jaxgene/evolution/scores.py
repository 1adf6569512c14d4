"""From a batch's outcomes to each creature's score."""

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.answers import array_of
from jaxgene.evolution.strategies.schemes import Contest, Fitness

_SPITE = 0.5
_LEAN, _NEAR = 20, 0.1  # the most points that a draw moves; m, under which gaps count as alike
_PRIOR_FIGHTS = 6  # a mean fitness is shrunk as if by this many fights at the population's mean


def score_seats(fitness: Fitness | None, outcomes: np.ndarray, contest: Contest) -> np.ndarray:
    """[F, 2] by the user's function, or else by the setting `scoring`."""
    if fitness is None:
        own = outcomes["fitness"].astype(float)
        return own if contest.settings.selection.scoring == "paper" else _margins(own, outcomes)
    scores = array_of(fitness(outcomes.copy(), contest))
    numbers = scores.shape == (len(outcomes), 2) and scores.dtype.kind in "biuf"
    if not (numbers and np.isfinite(scores).all()):
        raise JaxgeneError(
            f"a fitness function must give finite numbers of shape {(len(outcomes), 2)}: one "
            "for each seat of each fight."
        )
    return scores.astype(float)


def _margins(fitness: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Most fights between strong creatures are draws, and the paper's fitness tells those apart
    only by who closed in. This also counts keeping the enemy off."""
    gaps = np.maximum(np.nan_to_num(outcomes["closest"].astype(float)), 0)
    lean = _LEAN * (gaps[:, ::-1] - gaps) / (gaps.sum(axis=1, keepdims=True) + _NEAR)
    winner = outcomes["winner"][:, None]
    return np.where(winner < 0, fitness + lean, np.where(winner == (1, 0), fitness / 2, fitness))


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
