"""A batch of fights to be fought: who meets whom, and from which start."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from jaxgene.phenotype.pack import Phenotype


@dataclasses.dataclass(frozen=True)
class Bouts:
    """Fights that are yet to be placed."""

    creatures: Sequence[Phenotype]
    seats: np.ndarray  # [F, 2] indices of creatures
    starts: np.ndarray  # [F, 3]

    @classmethod
    def joined(cls, several: Sequence["Bouts"]) -> "Bouts":
        if len(several) == 1:
            return several[0]
        offsets = np.cumsum([0, *(len(bouts.creatures) for bouts in several)])
        return cls(
            [creature for bouts in several for creature in bouts.creatures],
            np.concatenate([bouts.seats + at for bouts, at in zip(several, offsets, strict=False)]),
            np.concatenate([bouts.starts for bouts in several]),
        )

    @functools.cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """One fight of each kind, and for every fight, which of those it repeats."""
        digests = np.array([creature.digest for creature in self.creatures], np.uint64)
        keys = np.zeros(len(self.seats), [("pair", np.uint64, 2), ("start", np.float32, 3)])
        keys["pair"], keys["start"] = digests[self.seats], self.starts
        return np.unique(keys.view("V28"), return_index=True, return_inverse=True)[1:]
