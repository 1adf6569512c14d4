"""How open a root is to attack. Sums and products alone, since it can decide what is bred."""

import math
from collections.abc import Sequence

import numpy as np

from jaxgene.core import exact

_COUNT = 500  # directions, evenly spread on a golden spiral
_Z = (2 * np.arange(_COUNT) + 1) / _COUNT - 1
_TURN = np.arange(_COUNT) * (3 - math.sqrt(5)) % 2 * math.pi
_X, _Y = (np.sqrt(1 - _Z * _Z) * wave(_TURN) for wave in (exact.cos, exact.sin))


def exposure(spheres: Sequence[tuple[float, Sequence[float]]], probe: float) -> float:
    """The share of directions in which a ball of radius `probe` fits against the root. `spheres`
    are radii and centres, of which the root's come first and lie at the origin."""
    reach = spheres[0][0] + probe
    rows = np.array([(radius, *centre) for radius, centre in spheres[1:]]).reshape(-1, 4)
    radius, x, y, z = rows.T[..., None]
    x, y, z, least = x - reach * _X, y - reach * _Y, z - reach * _Z, radius + probe
    return float((x * x + y * y + z * z >= least * least).all(axis=0).mean())
