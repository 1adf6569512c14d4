"""Fights that are placed and ready to run, on the host. Imports no JAX."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.games import COMBAT, Game
from jaxgene.games.poses import padded
from jaxgene.games.starts import seeds
from jaxgene.genome.neurons import ALL_SENSORS, SENSORS
from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.rules import Rules


def as_bits(sensors: Sequence[str]) -> int:
    return sum(1 << ALL_SENSORS.index(name) for name in sensors)


class Batch(NamedTuple):
    creatures: Sequence[Phenotype]
    sides: np.ndarray  # [F, 2] indices of creatures
    poses: np.ndarray  # [F, 2, 7 + S] at waking; see `games/poses.py`
    unsettled: np.ndarray  # [F, 2] it broke the physics while it relaxed
    constants: dict[str, np.ndarray]  # [F] for each field of `World` and `Game`
    definition: Game = COMBAT

    @classmethod
    def of(
        cls, rules: Rules, creatures: Sequence[Phenotype], sides: np.ndarray, poses: np.ndarray
    ) -> Self:
        """Combat in the world of these rules, with the sides in the order of their seats."""
        arena = rules.arena
        return cls(creatures, sides, poses, np.zeros(sides.shape, bool), {}).changed(
            **dict(rules.world),
            damping=0.0,
            steps_per_tick=rules.steps_per_tick,
            tick_seconds=1 / arena.brain_rate,
            max_steps=rules.steps(arena.fight_seconds),
            speed_limit=arena.speed_limit,
            ends_on_sinking=False,
            ends_on_hit=True,
            ends_at_rest=False,
            ring=0.0,
            goal=0.0,
            ring_shrink=0.0,
            first_attacks=False,
            solo=False,
            senses=as_bits(SENSORS),
            sensor_noise=0.0,
            seed=0,
            sudden_death=np.inf,
            consolation=arena.consolation,
            swapped=False,
        )

    def in_game(self, rules: Rules, starts: np.ndarray) -> Self:
        """With the endings and the senses of the rules' game. `starts` [F, 3] seed the noise."""
        game, arena = rules.game, rules.arena
        return self._replace(definition=game).changed(
            ends_on_sinking=True,
            ends_on_hit=bool(game.touch),
            first_attacks=game.touch == "first",
            ring=rules.ring,
            ring_shrink=arena.ring_shrink,
            goal=game.goal,
            solo=game.solo,
            senses=as_bits([name for name in game.sensors if name in arena.sensors]),
            sensor_noise=arena.sensor_noise,
            seed=seeds(starts, "noise").astype(np.int32) if arena.sensor_noise else 0,
        )

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """Of batches that share their game and their list of creatures."""
        poses = padded([pose.T for batch in batches for pose in batch.poses]).swapaxes(1, 2)
        return cls(
            batches[0].creatures,
            np.concatenate([batch.sides for batch in batches]),
            poses,
            np.concatenate([batch.unsettled for batch in batches]),
            {k: np.concatenate([b.constants[k] for b in batches]) for k in batches[0].constants},
            batches[0].definition,
        )

    def changed(self, **constants: Any) -> Self:
        """Each is one value for all the fights, or one a fight."""
        each = {name: np.broadcast_to(value, len(self.sides)) for name, value in constants.items()}
        return self._replace(constants=self.constants | each)

    def only(self, fights: Any) -> Self:
        constants = {name: values[fights] for name, values in self.constants.items()}
        parts = (self.sides[fights], self.poses[fights], self.unsettled[fights])
        return type(self)(self.creatures, *parts, constants, self.definition)

    def by_pair(self, swapped: np.ndarray) -> Self:
        """The same fights, with the creature in seat 1 as the first side of those `swapped` [F]."""
        order = np.arange(len(swapped))[:, None], swapped[:, None] ^ np.arange(2)
        parts = (self.sides[order], self.poses[order], self.unsettled[order])
        return type(self)(self.creatures, *parts, *self[4:]).changed(swapped=swapped)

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
