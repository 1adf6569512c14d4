"""Building a `Model` on the host, for fights that are placed and ready to run. Imports no JAX."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.core.trees import FLOAT, INT
from jaxgene.games.starts import seeds
from jaxgene.genome.policy import Policy
from jaxgene.genome.sensors import PAPER_SENSORS, as_bits
from jaxgene.phenotype import pack
from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.rules import Rules
from jaxgene.sim.types import Body, Brain, Game, Model, Pitch, Shape, Start, World

_CONSTANTS = ("world", "game", "pitch")


class Batch(NamedTuple):
    """A `Model` in little room: `body` and `brain` have a row for each creature and not for each
    fight, and a constant that all the fights share is one number."""

    creatures: Sequence[Phenotype]
    roster: np.ndarray  # [F, 2] indices of creatures
    model: Model
    policies: dict[int, Policy]  # of those creatures that are agents
    uploaded: dict[Any, Any]  # its creatures' rows, on each device that has needed them

    @classmethod
    def of(
        cls,
        rules: Rules,
        creatures: Sequence[Phenotype],
        roster: np.ndarray,
        poses: np.ndarray,
        unsettled: np.ndarray | bool = False,
    ) -> Self:
        """Combat in the world of these rules, with the sides in the order of their seats. They wake
        in `poses` [F, 2, 7 + S]; see `games/poses.py`."""
        spheres, neurons = pack.sphere_table(creatures), pack.neuron_table(creatures)
        body = Body(
            size=np.array([creature.size for creature in creatures], INT),
            radius=spheres[..., pack.RADIUS],
            parent=spheres[..., pack.PARENT].astype(INT),
            mount=spheres[..., pack.MOUNT],
        )
        brain = Brain(
            size=np.array([creature.neuron_count for creature in creatures], INT),
            opcode=neurons[..., pack.TYPE].astype(INT),
            sources=neurons[..., pack.SOURCES].astype(INT),
            weights=neurons[..., pack.WEIGHTS],
            parameters=neurons[..., pack.PARAMETERS],
            motor_source=spheres[..., pack.MOTOR_SOURCE].astype(INT),
            motor_weight=spheres[..., pack.MOTOR_WEIGHT],
            has_reflexes=np.array([bool(creature.reflex_bytes) for creature in creatures]),
            reflexes=pack.reflex_table(creatures, spheres.shape[1]),
        )
        start = Start.of(np.asarray(poses, FLOAT), np.zeros(roster.shape, bool) | unsettled)
        start = start.map(np.ascontiguousarray)  # whose rows are then far faster to pick
        model, arena = Model(body, brain, start, *map(_zeros, (World, Game, Pitch))), rules.arena
        policies = {i: c.policy for i, c in enumerate(creatures) if c.policy}
        return cls(creatures, roster, model, policies, {}).changed(
            **dict(rules.world),
            steps_per_tick=rules.steps_per_tick,
            tick_seconds=1 / arena.brain_rate,
            max_steps=rules.steps(arena.fight_seconds),
            speed_limit=arena.speed_limit,
            ends_on_hit=True,
            senses=as_bits(PAPER_SENSORS),
            sudden_death=np.inf,
            consolation=arena.consolation,
        )

    def in_game(self, rules: Rules, starts: np.ndarray) -> Self:
        """With the endings and the senses of the rules' game. `starts` [F, 3] seed the noise."""
        game, arena = rules.game, rules.arena
        return self._replace(model=self.model.replace(definition=game)).changed(
            ends_on_sinking=True,
            ends_on_hit=bool(game.touch),
            first_attacks=game.touch == "first",
            ring=rules.ring,
            ring_shrink=arena.ring_shrink,
            goal=game.goal,
            knockout=game.knockout,
            **dataclasses.asdict(game.ball) if game.ball else {},
            solo=game.solo,
            senses=as_bits(name for name in game.sensors if name in arena.sensors),
            sensor_noise=arena.sensor_noise,
            seed=seeds(starts, "noise").astype(INT) if arena.sensor_noise else 0,
        )

    def changed(self, **constants: Any) -> Self:
        """Each field of `World`, `Game` or `Pitch` is one value for all fights, or one each."""

        def with_them(group: Any) -> Any:
            own = {name: old for name, old in vars(group).items() if name in constants}
            return group.replace(**{k: np.asarray(constants[k], own[k].dtype) for k in own})

        groups = {name: with_them(getattr(self.model, name)) for name in _CONSTANTS}
        return self._replace(model=self.model.replace(**groups))

    def only(self, fights: Any) -> Self:
        """It also works on JAX's arrays, with one traced index."""
        groups = {name: getattr(self.model, name) for name in ("start", *_CONSTANTS)}
        own = {k: group.map(lambda x: x[fights] if x.ndim else x) for k, group in groups.items()}
        return self._replace(roster=self.roster[fights], model=self.model.replace(**own))

    def by_pair(self, swapped: np.ndarray) -> Self:
        """The same fights, with the creature in seat 1 as the first side of those `swapped` [F]."""
        order = np.arange(len(swapped))[:, None], swapped[:, None] ^ np.arange(2)
        model = self.model.replace(start=self.model.start.map(lambda x: x[order]))
        return self._replace(roster=self.roster[order], model=model).changed(swapped=swapped)

    def unshared(self) -> Model:
        """With a row of `body` and `brain` for each fight."""
        body, brain = (x.map(lambda x: x[self.roster]) for x in (self.model.body, self.model.brain))
        return self.model.replace(body=body, brain=brain)

    @property
    def shape(self) -> Shape:
        """The least that holds it."""
        body, brain = self.model.body, self.model.brain
        return Shape(len(self.roster), *body.radius.shape, brain.opcode.shape[-1])  # type: ignore[call-arg]

    @property
    def sizes(self) -> np.ndarray:
        """[F, 2] spheres."""
        return self.model.body.size[self.roster]

    @property
    def poses(self) -> np.ndarray:
        start = self.model.start
        return np.concatenate([start.position, start.orientation, start.angle], axis=-1)


def _zeros(kind: Any) -> Any:
    return kind(*(np.zeros((), field.metadata["dtype"]) for field in dataclasses.fields(kind)))
