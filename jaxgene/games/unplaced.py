"""A batch of fights to be fought: who meets whom, and from which start."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

import numpy as np

from jaxgene.games.outcomes import joined_physics
from jaxgene.phenotype.pack import Phenotype


@dataclasses.dataclass(frozen=True)
class Unplaced:
    """Fights that are yet to be placed."""

    creatures: Sequence[Phenotype]
    seats: np.ndarray  # [F, 2] indices of creatures
    starts: np.ndarray  # [F, 3]
    # [F] for each setting of the world that has a value for each fight. NaN leaves it to the rules.
    physics: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @classmethod
    def joined(cls, several: Sequence["Unplaced"]) -> "Unplaced":
        if len(several) == 1:
            return several[0]
        offsets = np.cumsum([0, *(len(each.creatures) for each in several)])
        physics = joined_physics([b.physics for b in several], [len(b.seats) for b in several])
        return cls(
            [creature for each in several for creature in each.creatures],
            np.concatenate([each.seats + at for each, at in zip(several, offsets, strict=False)]),
            np.concatenate([each.starts for each in several]),
            physics,
        )

    @functools.cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """One fight of each kind, and for every fight, which of those it repeats."""
        digests = np.array([creature.digest for creature in self.creatures], np.uint64)
        rest = np.column_stack([self.starts, *self.physics.values()])
        keys = np.zeros(len(rest), [("pair", np.uint64, 2), ("rest", np.float32, rest.shape[1])])
        keys["pair"], keys["rest"] = digests[self.seats], rest
        return np.unique(keys.view(f"V{keys.itemsize}"), return_index=True, return_inverse=True)[1:]
