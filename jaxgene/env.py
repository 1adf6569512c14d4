"""The fight as a Brax environment, for reinforcement learning."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxgene.arena import starts
from jaxgene.backends import open_arena
from jaxgene.backends.jax import config, rollout
from jaxgene.backends.jax.engine import load_engine
from jaxgene.backends.jax.program import Shape
from jaxgene.backends.jax.rollout import Lineup, Parameters, Tile
from jaxgene.backends.jax.sensors import sense
from jaxgene.backends.jax.tiles import Queue
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.neurons import SENSORS
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack
from jaxgene.runs import names
from jaxgene.runs.jobs import SettingsLike

config.prepare()  # before Brax is imported, which may start JAX
from jaxgene.backends.jax.brax.quiet import base, envs  # noqa: E402

HIT_REWARD = 10.0
_STARTS = 1024  # drawn once; a reset picks among them


@struct.dataclass
class FightState(base.State):
    """`x` and `xd` are the spheres' poses and velocities, the agent's first. `q` and `qd` are their
    joints' angles and speeds."""

    tile: Tile


class FightEnv(envs.Env):
    """An agent drives the motors of `body`, in place of its brain, against `opponent`.

    An observation is the nine sensors of each of the agent's spheres, sphere by sphere. An action
    is a share of top speed for each sphere but the root. The reward is the metres by which it came
    nearer to the enemy's root, plus 10 for a win, less 10 for a loss or for breaking the physics.
    """

    def __init__(
        self,
        body: names.Named,
        opponent: names.Named = "dummy",
        *,
        any_bearing: bool = False,
        settings: SettingsLike = None,
        **changes: Any,
    ) -> None:
        creatures, self.settings = names.gather([body, opponent], settings, changes)
        pair = [pack(grow(creature)) for creature in creatures]
        if pair[0].size < 2:
            raise JaxgeneError(f"{creatures[0].name} has no motor to drive. Choose another body.")
        rules, self._sizes = self.settings.rules, [creature.size for creature in pair]
        self._engine = load_engine(rules.physics)
        self._parameters = Parameters.unpack(jnp.asarray(Parameters.of(rules).packed()))
        _, drawn = starts.series(np.array([[0, 1]]), _STARTS, 0, rules.arena.jitter, any_bearing)
        arena = open_arena(rules, "jax")
        for creature, stance in zip(creatures, arena.settle(pair), strict=True):
            if stance.broken:
                raise JaxgeneError(
                    f"{creature.name} breaks the physics while it relaxes. Raise speed_limit, or "
                    "set relax_seconds to 0."
                )
        queue = Queue(arena.place(pair, np.tile([0, 1], (_STARTS, 1)), drawn))
        rows = 4 * (max(len(creature.neurons) for creature in pair) // 4 + 1)
        lineup = Shape(rules.physics, queue.size, rows, _STARTS).blank_lineup()
        queue.seat(lineup, np.arange(_STARTS), queue.take(_STARTS))
        self._poses, self._lineup = lineup.pose, Lineup(*(part[..., :1] for part in lineup))
        self._begin, self._advance = _in_lanes(self._begin_lanes), _in_lanes(self._advance_lanes)

    @property
    def observation_size(self) -> int:
        return self._sizes[0] * len(SENSORS)

    @property
    def action_size(self) -> int:
        return self._sizes[0] - 1

    @property
    def backend(self) -> str:
        return self.settings.physics

    @property
    def dt(self) -> float:
        """Seconds a step: one brain step."""
        return 1 / self.settings.arena.brain_rate

    def reset(self, rng: Array) -> envs.State:
        pose = jnp.asarray(self._poses)[..., jax.random.randint(rng, (), 0, _STARTS)]
        fight, observation = self._begin(pose)
        zero = jnp.zeros(())
        return envs.State(fight, observation, zero, zero, {"won": zero, "lost": zero})

    def step(self, state: envs.State, action: Array) -> envs.State:
        before = state.pipeline_state.tile.verdict
        fight, observation = self._advance(state.pipeline_state.tile, action)
        after = fight.tile.verdict
        # These stay set once the fight is over, or a wrapper that repeats actions would lose them.
        won = (after.hit[0] & ~after.hit[1]).astype(jnp.float32)
        lost = (after.hit[1] & ~after.hit[0] | after.broken[0]).astype(jnp.float32)
        return state.replace(
            pipeline_state=fight,
            obs=jnp.nan_to_num(observation),
            reward=before.reach[0] - after.reach[0] + HIT_REWARD * (won - lost) * ~before.over[0],
            done=after.over[0].astype(jnp.float32),
            metrics=state.metrics | {"won": won, "lost": lost},
        )

    def _lanes(self, count: int) -> Lineup:
        return Lineup(*(jnp.repeat(part, count, axis=-1) for part in self._lineup))

    def _begin_lanes(self, pose: Array) -> tuple[FightState, Array]:
        lineup = self._lanes(pose.shape[-1])._replace(pose=pose)
        return self._observe(lineup, *rollout.begin(self._engine, lineup, self._parameters.world))

    def _advance_lanes(self, tile: Tile, action: Array) -> tuple[FightState, Array]:
        lineup = self._lanes(action.shape[-1])
        body = rollout.body_of(lineup.spheres)
        model = self._engine.prepare(body, self._parameters.world)
        memory = rollout.think(lineup, tile, self._parameters)
        motors = memory.motors.at[1 : self._sizes[0], 0].set(jnp.clip(action, -1.0, 1.0))
        tile = tile._replace(memory=dataclasses.replace(memory, motors=motors))
        return self._observe(
            lineup, model, rollout.move(self._engine, model, body, tile, self._parameters)
        )

    def _observe(self, lineup: Lineup, model: Any, tile: Tile) -> tuple[FightState, Array]:
        def real(*parts: Array) -> Array:
            values = jnp.stack(parts, axis=1)
            return jnp.concatenate([values[:n, :, side] for side, n in enumerate(self._sizes)])

        state = tile.state
        velocity, spin, _ = self._engine.motion(model, state, self._parameters.world)
        x = base.Transform(real(*state.position.parts), real(*state.orientation))
        xd = base.Motion(ang=real(*spin.parts), vel=real(*velocity.parts))
        fight = FightState(real(state.angle)[:, 0], real(state.speed)[:, 0], x, xd, None, tile)
        sensors = real(*jnp.split(sense(rollout.body_of(lineup.spheres), state), len(SENSORS)))
        return fight, sensors[: self._sizes[0]].reshape(self.observation_size, -1)


def _in_lanes(function: Any) -> Any:
    """Make a function over lanes into one over a single fight, whose `vmap` fills the lanes."""

    @jax.custom_batching.custom_vmap
    def single(*arguments: Any) -> Any:
        return jax.tree.map(
            lambda x: x[..., 0], function(*jax.tree.map(lambda x: x[..., None], arguments))
        )

    @single.def_vmap
    def batched(count: int, mapped: Any, *arguments: Any) -> Any:
        def to_lanes(x: Array, is_mapped: bool) -> Array:
            return jnp.moveaxis(x, 0, -1) if is_mapped else jnp.repeat(x[..., None], count, -1)

        result = function(*jax.tree.map(to_lanes, arguments, tuple(mapped)))
        return jax.tree.map(lambda x: jnp.moveaxis(x, -1, 0), result), jax.tree.map(
            lambda _: True, result
        )

    return single
