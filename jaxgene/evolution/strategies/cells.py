"""The zoo's map: a row for each kind of body, and a column for each way of moving.

Released cells keep their names and their edges, so that any two zoos can be compared.
"""

import string
from collections.abc import Sequence

import numpy as np

from jaxgene.games.outcomes import Table
from jaxgene.phenotype.pack import PARENT, Phenotype
from jaxgene.settings.rules import MAX_FITNESS

TRIAL_STARTS = 2  # against `dummy`
# Where each class but the first begins.
SPHERES, LIMBS = (6, 9, 12, 15), (2, 3, 4)  # limbs on the root
HEIGHT, PACE = (0.18, 0.24, 0.32), (0.3, 0.55, 0.8)  # of the centre of mass: m, and m/s of path
SHAPE = tuple(len(edges) + 1 for edges in (SPHERES, LIMBS, HEIGHT, PACE))
ROWS, COLUMNS = SHAPE[0] * SHAPE[1], SHAPE[2] * SHAPE[3]
NAMES = [f"{row}{k + 1}" for row in string.ascii_lowercase[:ROWS] for k in range(COLUMNS)]


def trial(bodies: Sequence[Phenotype], results: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each body's cell, and its least fitness, from its fights as `a` against `dummy`. In any
    game, only a win counts as `MAX_FITNESS`. The `results` go body by body."""

    def each(name: str) -> np.ndarray:
        return np.nan_to_num(results[f"{name}_a"].astype(float)).reshape(len(bodies), -1)

    seconds = results["seconds"].astype(float).reshape(len(bodies), -1).sum(axis=1)
    classes = (
        np.digitize([body.size for body in bodies], SPHERES),
        np.digitize([(body.spheres[1:, PARENT] == 0).sum() for body in bodies], LIMBS),
        np.digitize(each("mean_height").mean(axis=1), HEIGHT),
        np.digitize(each("path").sum(axis=1) / np.maximum(seconds, 1e-9), PACE),
    )
    won = (results["winner"] == 0).reshape(len(bodies), -1)
    earned = np.where(won, MAX_FITNESS, np.minimum(each("fitness"), MAX_FITNESS - 1))
    fitness = np.where(each("broken") > 0, -1, earned).min(axis=1)
    return np.ravel_multi_index(classes, SHAPE), fitness
