"""Sine and cosine from sums and products alone, for numbers and for arrays.

What feeds a fight must have the same bits on every machine, and those of the C library and of
NumPy differ in the last place.
"""

import math
from typing import Any

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))


def sin(angle: Any) -> Any:
    """Within 1e-15 for angles of a few turns."""
    half_turns = (angle / math.pi + 0.5) // 1
    rest = angle - half_turns * math.pi
    square, series = rest * rest, 0.0
    for coefficient in _SINE:
        series = series * square + coefficient
    return series * rest * (1 - 2 * (half_turns % 2))


def cos(angle: Any) -> Any:
    return sin(math.pi / 2 - abs(angle))
