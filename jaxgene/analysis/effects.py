"""What each setting of a sweep does, and each two together: contrasts of a factorial design."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxgene.analysis.ratings import t_quantile


def merged(factors: Mapping[str, Sequence[Any]]) -> list[list[str]]:
    """Each run's level of each factor, in words. Settings that always change together, as those of
    two experiments do, are one factor."""
    alike: dict[tuple[int, ...], list[str]] = {}
    for name, values in factors.items():
        alike.setdefault(tuple(map(list(values).index, values)), []).append(name)
    return [
        [", ".join(f"{name}={factors[name][k]}" for name in names) for k in range(len(pattern))]
        for pattern, names in alike.items()
    ]


def effects(factors: Sequence[Sequence[str]], values: Sequence[float]) -> list[dict[str, Any]]:
    """Each level against its factor's first, averaged over the other factors, and then how much
    each such effect changes with another. The 95% intervals are Student's, from the scatter of runs
    within combinations. There are none without repeats, and no effects if a combination is missing.
    """
    levels = [list(dict.fromkeys(own)) for own in factors]
    shape = tuple(map(len, levels))
    if not factors or math.prod(shape) > len(values):
        return []
    places = [list(map(own.index, factor)) for own, factor in zip(levels, factors, strict=True)]
    cell = np.ravel_multi_index(places, shape)
    if not (counts := np.bincount(cell, minlength=math.prod(shape))).all():
        return []
    means, freedom = np.bincount(cell, values) / counts, len(values) - len(counts)
    scatter = np.sum((values - means[cell]) ** 2) / max(freedom, 1)
    steps = [(k, level) for k, size in enumerate(shape) for level in range(1, size)]
    pairs = [(a, b) for a, b in itertools.combinations(steps, 2) if a[0] != b[0]]
    found = []
    for changed in map(dict, (*zip(steps), *pairs)):
        weights = np.ones(1)
        for k, size in enumerate(shape):
            step = np.eye(size)[changed[k]] - np.eye(size)[0] if k in changed else [1 / size] * size
            weights = np.kron(weights, step)
        effect, error = float(weights @ means), math.sqrt(scatter * (weights**2 / counts).sum())
        half = t_quantile(freedom, 0.975) * error if freedom else None
        found.append(
            {
                "of": [levels[k][level] for k, level in changed.items()],
                "against": [levels[k][0] for k in changed],
                "effect": effect,
                "low": None if half is None else effect - half,
                "high": None if half is None else effect + half,
            }
        )
    return found
