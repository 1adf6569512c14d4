"""Fights that are placed and ready to run, on the host. Imports no JAX."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.games.poses import padded
from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.rules import Rules


class Batch(NamedTuple):
    creatures: Sequence[Phenotype]
    sides: np.ndarray  # [F, 2] indices of creatures
    poses: np.ndarray  # [F, 2, 7 + S] at waking; see `games/poses.py`
    unsettled: np.ndarray  # [F, 2] it broke the physics while it relaxed
    constants: dict[str, np.ndarray]  # [F] for each field of `World` and `Game`

    @classmethod
    def of(
        cls, rules: Rules, creatures: Sequence[Phenotype], sides: np.ndarray, poses: np.ndarray
    ) -> Self:
        """Fights under one set of rules, with the sides in the order of their seats."""
        arena = rules.arena
        return cls(creatures, sides, poses, np.zeros(sides.shape, bool), {}).changed(
            **dict(rules.world),
            damping=0.0,
            steps_per_tick=rules.steps_per_tick,
            tick_seconds=1 / arena.brain_rate,
            max_steps=rules.steps(arena.fight_seconds),
            speed_limit=arena.speed_limit,
            ends_on_hit=True,
            ends_at_rest=False,
            sudden_death=np.inf,
            consolation=arena.consolation,
            swapped=False,
        )

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """Of batches that share their list of creatures."""
        poses = padded([pose.T for batch in batches for pose in batch.poses]).swapaxes(1, 2)
        return cls(
            batches[0].creatures,
            np.concatenate([batch.sides for batch in batches]),
            poses,
            np.concatenate([batch.unsettled for batch in batches]),
            {k: np.concatenate([b.constants[k] for b in batches]) for k in batches[0].constants},
        )

    def changed(self, **constants: Any) -> Self:
        """Each is one value for all the fights, or one a fight."""
        each = {name: np.broadcast_to(value, len(self.sides)) for name, value in constants.items()}
        return self._replace(constants=self.constants | each)

    def only(self, fights: Any) -> Self:
        constants = {name: values[fights] for name, values in self.constants.items()}
        parts = (self.sides[fights], self.poses[fights], self.unsettled[fights])
        return type(self)(self.creatures, *parts, constants)

    def by_pair(self, swapped: np.ndarray) -> Self:
        """The same fights, with the creature in seat 1 as the first side of those `swapped` [F]."""
        order = np.arange(len(swapped))[:, None], swapped[:, None] ^ np.arange(2)
        parts = (self.sides[order], self.poses[order], self.unsettled[order])
        return type(self)(self.creatures, *parts, self.constants).changed(swapped=swapped)

    @property
    def sizes(self) -> np.ndarray:
        """[F, 2] spheres."""
        return self._of_sides(lambda creature: creature.size)

    @property
    def neurons(self) -> np.ndarray:
        """[F, 2]"""
        return self._of_sides(lambda creature: len(creature.neurons))

    def _of_sides(self, measure: Callable[[Phenotype], int]) -> np.ndarray:
        """A launch may use few of a large population."""
        used, inverse = np.unique(self.sides, return_inverse=True)
        return np.array([measure(self.creatures[i]) for i in used.tolist()])[inverse]
