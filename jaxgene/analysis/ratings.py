"""Measures of progress over a table of results. Plain NumPy; no fights are run here.

`wins[i, j]` counts the fights that i won against j, out of `starts` between each two.
"""

import itertools
import math
from statistics import NormalDist

import numpy as np

_ELO = 400 / math.log(10)
_PRIOR = 0.02  # precision of a weak prior, which keeps an unbeaten player's rating finite


def margins(wins: np.ndarray, starts: int) -> np.ndarray:
    """[i, j] from -1 to 1: i's wins less its losses against j, as a share of their fights."""
    return (wins - wins.T) / starts


def master_scores(wins: np.ndarray, starts: int) -> np.ndarray:
    """Each player's mean score against all the others, with a draw as a half."""
    return 0.5 + margins(wins, starts).sum(axis=1) / (2 * max(len(wins) - 1, 1))


def dominant(wins: np.ndarray) -> list[int]:
    """Stanley and Miikkulainen's dominance tournament: the first player, and then each that beats
    every dominant one before it."""
    chain = [0]
    for player in range(1, len(wins)):
        if (wins[player, chain] > wins[chain, player]).all():
            chain.append(player)
    return chain


def _fit(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bradley-Terry strengths in logits, by damped Newton steps, and the likelihood's curvature."""
    games, strength = points + points.T, np.zeros(len(points))
    for _ in range(100):
        chance = _chances(strength)
        weight = games * chance * (1 - chance)
        curvature = np.diag(weight.sum(axis=1) + _PRIOR) - weight
        step = np.linalg.solve(curvature, (points - games * chance).sum(axis=1) - _PRIOR * strength)
        strength += step / max(abs(step).max(), 1.0)
        if abs(step).max() < 1e-7:
            break
    return strength, curvature


def ratings(wins: np.ndarray, starts: int) -> tuple[np.ndarray, np.ndarray]:
    """Elo ratings about a mean of 0, with a draw as a half, and their 95% half-widths.

    A fight's score varies by p (1 - p) less a quarter of its chance of a draw. Each pair's chance
    is taken from its own fights and one decided fight more.
    """
    count = len(wins)
    apart = 1 - np.eye(count)
    draws = (starts - wins - wins.T) * apart
    strength, curvature = _fit(wins + draws / 2)
    chance = _chances(strength)
    scatter = starts * apart * np.maximum(chance * (1 - chance) - draws / (starts + 1) / 4, 0)
    response = (np.eye(count) - 1 / count) @ np.linalg.inv(curvature)
    variance = np.diag(response @ (np.diag(scatter.sum(axis=1) + _PRIOR) - scatter) @ response.T)
    return _ELO * (strength - strength.mean()), 1.96 * _ELO * np.sqrt(variance)


def _unexplained(wins: np.ndarray) -> float:
    decided, strength = wins + wins.T, _fit(wins)[0]
    margin = (wins - wins.T) / np.maximum(decided, 1)
    expected = 2 * _chances(strength) - 1
    whole = (decided * margin**2).sum()
    return float(min((decided * (margin - expected) ** 2).sum() / whole, 1.0)) if whole else 0.0


def _cyclic_triples(wins: np.ndarray) -> float:
    beats = (wins > wins.T).astype(int)
    linked = beats + beats.T
    triples = np.trace(linked @ linked @ linked) / 6
    return float(np.trace(beats @ beats @ beats) / 3 / triples) if triples else 0.0


def cycling(wins: np.ndarray, trials: int = 200) -> dict[str, dict[str, float]]:
    """How far the decided fights are from any ladder, in two measures.

    `share` is the part of the squared margins that the best ratings leave unexplained. `triples` is
    the share of trios, with a leader in each pair, that beat each other in a ring. `noise`
    and `noise_high` are the mean and the 95th percentile that a true ladder with those ratings
    would show in as many fights.
    """
    strength, rng = _fit(wins)[0], np.random.default_rng(0)
    decided = np.triu(wins + wins.T, 1).astype(int)
    draws = rng.binomial(decided, _chances(strength), (trials, *wins.shape))
    ladders = draws + (decided - draws).swapaxes(1, 2)
    result = {}
    for name, measure in (("share", _unexplained), ("triples", _cyclic_triples)):
        noise = [measure(ladder) for ladder in ladders]
        high = float(np.quantile(noise, 0.95))
        result[name] = {"value": measure(wins), "noise": float(np.mean(noise)), "noise_high": high}
    return result


def t_quantile(freedom: int, share: float) -> float:
    """Of Student's t, for a `share` over a half. SciPy would add 20 MB to every run that checks its
    progress. With t = sqrt(freedom) tan(angle), the density is a power of the angle's cosine."""
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.r_[0, np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))]
    return math.sqrt(freedom) * math.tan(np.interp((2 * share - 1) * mass[-1], mass, edges))


def _chances(strength: np.ndarray) -> np.ndarray:
    """[i, j] that i beats j."""
    return (1 + np.tanh((strength[:, None] - strength) / 2)) / 2


def group_share(
    wins: np.ndarray,
    losses: np.ndarray,
    same_runs: bool = False,
    sampled: int = 0,
    top: float = 0.975,
) -> dict[str, float | None]:
    """One group's share of the decided fights against another, from [its runs, their runs] tables.

    Fights of one run are not independent, so the 95% interval is Wilson's for as many fights as
    would vary like a jackknife over runs, less what Student's t takes for so few. With
    `same_runs`, row i and column i are one run, and are left out together. If each side is what
    remains of `sampled` champions once repeats are dropped, it is as sure as so many. `top` is
    the quantile at which the interval ends.
    """
    decided, fewest = wins + losses, sampled or min(wins.shape)
    if not decided.any():
        return {"share": None, "low": None, "high": None}
    share = float(wins.sum() / decided.sum())
    if fewest < 2 + same_runs:
        return {"share": share, "low": None, "high": None}
    sides = [(wins.sum(axis), decided.sum(axis)) for axis in (0, 1)]
    variance, z = 0.0, NormalDist().inv_cdf(top)
    for won, total in [np.sum(sides, axis=0)] if same_runs else sides:
        without = (wins.sum() - won) / np.maximum(decided.sum() - total, 1)
        variance += (len(without) - 1) * without.var()
    if 0 < share < 1:
        spread = t_quantile(fewest - 1, top) ** 2 * variance / (share * (1 - share))
    else:  # a clean sweep, which counts as one fight a run
        spread = z**2 / fewest
    spread = max(spread, z**2 / decided.sum())
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = np.clip((share + spread / 2 + np.array([-half, half])) / (1 + spread), 0, 1)
    return {"share": share, "low": float(low), "high": float(high)}


def counts(wins: np.ndarray, losses: np.ndarray, fights: np.ndarray) -> dict[str, int]:
    won, lost = int(wins.sum()), int(losses.sum())
    return {"won": won, "drawn": int(fights.sum()) - won - lost, "lost": lost}


def all_pairs(count: int) -> np.ndarray:
    return np.array(list(itertools.combinations(range(count), 2)), int).reshape(-1, 2)
