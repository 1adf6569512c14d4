"""Whether a run has improved: the one estimator, which compares its late champions with its early
ones. The report gives it many fights at once, and a run in training a few at each check."""

from typing import Any, NamedTuple

import numpy as np

from jaxgene.analysis.ratings import group_share, t_quantile


class Evidence(NamedTuple):
    """A row for each champion. One that reigned for long is there once."""

    early: np.ndarray  # [champions, 2] its score against the panel or alone, and the variance
    late: np.ndarray
    won: np.ndarray  # [late, early] fights that a late champion won against an early one,
    lost: np.ndarray  # and lost
    sampled: int  # champions on either side, repeats included
    level: float = 0.0  # scores that differ by less are equal, however steady they are


class Trend(NamedTuple):
    """Each measure went up (1) or down (-1) by more than luck explains, or neither (0)."""

    versus_ancestors: int
    versus_panel: int  # or alone, in a game for one
    share: dict[str, Any]  # of the decided fights against ancestors, with its interval

    @property
    def word(self) -> str:
        up, down = 1 in self[:2], -1 in self[:2]
        return ("mixed" if down else "improved") if up else "worse" if down else "unclear"


def estimate(evidence: Evidence, luck: float = 0.05) -> Trend:
    """`luck` is the chance that a measure seems to have changed when it has not."""
    share = group_share(evidence.won, evidence.lost, sampled=evidence.sampled, top=1 - luck / 2)
    return Trend(direction(share), _change(evidence, luck), share)


def direction(share: dict[str, Any]) -> int:
    return 0 if share["low"] is None else (share["low"] > 0.5) - (share["high"] < 0.5)


def _change(evidence: Evidence, luck: float) -> int:
    """By a t-test. A mean varies as its distinct champions do; if they are fewer than were
    sampled, by no less than the luck of their fights."""
    early, late, *_, sampled, level = evidence
    if not (len(early) and len(late)):
        return 0
    variance = 0.0
    for scores, noise in (early.T, late.T):
        between = scores.var(ddof=1) if len(scores) > 1 else 0.0
        variance += max(between, noise.mean() * (len(scores) < sampled)) / len(scores)
    gain, bar = late[:, 0].mean() - early[:, 0].mean(), t_quantile(2 * sampled - 2, 1 - luck / 2)
    return int(np.sign(gain)) * bool(abs(gain) > max(bar * (np.sqrt(variance) + 1e-3), level))
