"""What a run's checks of progress say so far, in one sentence.

It makes the report's comparison, of the last quarter with the first, from far fewer fights. It
uses normal tests, since importing SciPy would cost a short run more than all its checks.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from jaxgene.store.checks import Check

CHAMPIONS = 5  # that stand for a span of generations in a check
_Z = 2.24  # standard errors, which luck passes in one of the two measures once in twenty times
_ALIKE = 0.15  # the correlation of one champion's results; 0.03 to 0.35 in the reports measured
_FEWEST = 4  # checks; with fewer, the gains that a report finds in a short run go unseen
_OPENINGS = {
    "improved": "This run has improved",
    "unclear": "No improvement shows yet",
    "mixed": "The signs disagree",
    "worse": "This run has got worse",
}


class _Mean(NamedTuple):
    value: float
    variance: float  # of the mean


def _trend(*directions: int) -> str:
    """From measures that each went up (1), down (-1), or neither."""
    up, down = 1 in directions, -1 in directions
    return ("mixed" if down else "improved") if up else "worse" if down else "unclear"


def judge(checks: Sequence[Check]) -> tuple[str, str]:
    """The trend and the sentence."""
    now = checks[-1].generation
    late = [check for check in checks if check.generation >= now / 2]
    early = [check for check in checks if check.generation <= now / 4] or checks[:1]
    before, later = _pooled(early), [check for check in late if check not in early]
    after = _pooled(later) if later else before
    abroad = _direction(after.value - before.value, after.variance + before.variance)
    won, drawn, lost = (sum(getattr(c, name) for c in late) for name in ("won", "drawn", "lost"))
    if unit := checks[-1].unit:
        verb = "cover" if unit == "m" else "score"
        evidence = f"recent champions {verb} {after.value:.1f} {unit}"
        more = f", where early ones managed {before.value:.1f} {unit}"
    else:
        evidence = f"recent champions won {won}, drew {drawn} and lost {lost} against early ones"
        more = (
            f", and wins earned against a fixed panel went from {round(100 * before.value)}% to "
            f"{round(100 * after.value)}%"
        )
    # Fights of the same few champions go alike, so many of them tell less than their number.
    inflation = 1 + _ALIKE * max((won + lost) / CHAMPIONS - 1, 0)
    trend = _trend(_direction(won - lost, (won + lost) * inflation), abroad)
    early_days = trend == "unclear" and len(checks) < _FEWEST
    opening = "These are too few fights to tell" if early_days else _OPENINGS[trend]
    return trend, f"{opening}: {evidence}{more * bool(later)}."


def _pooled(checks: Sequence[Check]) -> _Mean:
    fights = sum(check.fights for check in checks)
    mean = sum(check.score * check.fights for check in checks) / fights
    squares = sum((c.variance + (c.score - mean) ** 2) * c.fights for c in checks)
    # Alone, a champion scores much the same from every start, so it is champions that count.
    trials = CHAMPIONS * len(checks) if checks[0].unit else fights
    # One imagined surprise keeps a few fights that all went alike from looking certain.
    return _Mean(mean, (squares + 1) / fights / trials)


def _direction(gain: float, variance: float) -> int:
    return int(math.copysign(1, gain)) if abs(gain) > _Z * math.sqrt(variance) else 0
