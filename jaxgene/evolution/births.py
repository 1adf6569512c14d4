"""Where the creatures of a run came from. A creature does not hold this itself, so that it goes
from one generation to the next as it is, and keeps none of its ancestors alive."""

from typing import NamedTuple

import numpy as np

from jaxgene.genome.creature import Creature

# As `id`, each call of which goes through the audit hook that `filelock` installs.
identity = object.__hash__
# Stored by number, so only ever append. `other` is made by a strategy's own means.
OPERATORS = ("founder", "mutation", "crossover", "copy", "elite", "other", "own_mutation")
FOUNDER, MUTATION, CROSSOVER, COPY, ELITE, OTHER, OWN_MUTATION = range(len(OPERATORS))
GAP = 1 << 20  # is added to a place for each generation that it lies before the last

# What a run keeps of a creature, once the generation of its birth is over.
PEDIGREE = np.dtype(
    [
        ("operator", "i1"),
        ("unchanged", "?"),
        ("primary", "<i8"),  # its parents' places in the last generation, or -1; see `GAP`
        ("secondary", "<i8"),
        ("crowned", "<i4"),
        ("native", "?"),  # its origin is that of the run at hand, which need not store it
    ]
)


class Birth(NamedTuple):
    """A creature that was made in the generation at hand."""

    child: Creature
    operator: int = FOUNDER
    unchanged: bool = False  # it develops just as its primary parent did
    parents: tuple[Creature, ...] = ()  # the primary, then the secondary
    crowned: int = -1  # the generation whose champion it stands for


def pedigree(count: int) -> np.ndarray:
    """Of so many founders."""
    return np.full(count, np.array((FOUNDER, False, -1, -1, -1, False), PEDIGREE))


def aged(places: np.ndarray) -> np.ndarray:
    """The same places, a generation later."""
    return places + GAP * (places >= 0)


def place_of(parent: Creature, places: dict[int, int], births: dict[int, Birth]) -> int:
    """Among `places`, which are by `identity`. A parent that is not there is stood in for by its
    own primary parent."""
    while (key := identity(parent)) not in places and (birth := births.get(key)) and birth.parents:
        parent = birth.parents[0]
    return places.get(key, -1)
