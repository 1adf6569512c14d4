"""The fight as a Brax environment, for reinforcement learning."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.core.errors import JaxgeneError
from jaxgene.envs.batching import in_lanes
from jaxgene.games import starts
from jaxgene.genome.neurons import SENSORS
from jaxgene.phenotype.pack import packed
from jaxgene.sim import open_arena
from jaxgene.sim.jax import config, rollout
from jaxgene.sim.jax.engine import load_engine
from jaxgene.sim.jax.lanes import choose
from jaxgene.sim.jax.program import Shape
from jaxgene.sim.jax.queues import Queue
from jaxgene.sim.jax.rollout import Lineup, Parameters, Tile
from jaxgene.sim.jax.sensors import sense
from jaxgene.sim.recording import from_frames
from jaxgene.store import names
from jaxgene.store.names import SettingsLike
from jaxgene.view.trajectory import Trajectory

config.prepare()  # before Brax is imported, which may start JAX
from jaxgene.envs import episodes  # noqa: E402
from jaxgene.envs.states import EnvState, FightState  # noqa: E402
from jaxgene.sim.jax.brax.quiet import base, envs  # noqa: E402

HIT_REWARD = 10.0
_STARTS = 1024  # drawn once; a reset picks among them
# An observation and a key to an action, or as Brax's policies do, to an action and its extras.
Policy = Callable[[Array, Array], Any]


class FightEnv(envs.Env):
    """An agent drives the motors of `body`, in place of its brain, against `opponent`.

    An observation is the nine sensors of each of the agent's spheres, sphere by sphere. An action
    is a share of top speed for each sphere but the root. The reward is the metres by which it came
    nearer to the enemy's root, plus 10 for a win, less 10 for a loss or for breaking the physics.
    The opponent follows its own brain, or else `opponent_policy`.
    """

    @config.own_options()
    def __init__(
        self,
        body: names.Named,
        opponent: names.Named = "dummy",
        *,
        opponent_policy: Policy | None = None,
        any_bearing: bool = False,
        settings: SettingsLike = None,
        **changes: Any,
    ) -> None:
        creatures, self.settings = names.gather([body, opponent], settings, changes)
        pair = [packed(creature) for creature in creatures]
        if pair[0].size < 2:
            raise JaxgeneError(f"{creatures[0].name} has no motor to drive. Choose another body.")
        rules, self._sizes = self.settings.rules, [creature.size for creature in pair]
        self._pair, self._names = pair, tuple(creature.name for creature in creatures)
        self._policy = opponent_policy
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
        self._begin, self._advance = in_lanes(self._begin_lanes), in_lanes(self._advance_lanes)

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

    @functools.cached_property
    def sys(self) -> base.System:
        from jaxgene.envs.system import system_of

        return system_of(self._pair, self.settings.world)

    @config.own_options()
    def reset(self, rng: Array) -> envs.State:
        pose = jnp.asarray(self._poses)[..., jax.random.randint(rng, (), 0, _STARTS)]
        fight = self._begin(pose).replace(rng=jax.random.key_data(jax.random.fold_in(rng, 1)))
        zero = jnp.zeros(())
        info = {"truncation": zero, "time_out": zero}
        return EnvState(fight, fight.obs, zero, zero, {"won": zero, "lost": zero}, info)

    def step(
        self, state: envs.State, action: Array, opponent_action: Array | None = None
    ) -> envs.State:
        """An `opponent_action` takes the place of the opponent's brain or policy."""
        old = state.pipeline_state
        rng, key = jax.random.split(jax.random.wrap_key_data(old.rng))
        if opponent_action is None and self._policy:
            chosen = self._policy(jnp.nan_to_num(old.opponent_obs), key)
            opponent_action = chosen[0] if isinstance(chosen, tuple) else chosen
        given = [action] if opponent_action is None else [action, opponent_action]
        return self._step(state, given, rng)

    @config.own_options()
    def _step(self, state: envs.State, given: list[Array], rng: Array) -> envs.State:
        old = state.pipeline_state
        fight = self._advance(old.tile, [self._checked(a, side) for side, a in enumerate(given)])
        before, after = old.tile.verdict, fight.tile.verdict
        # These stay set once the fight is over, or a wrapper that repeats actions would lose them.
        won = (after.hit[0] & ~after.hit[1]).astype(jnp.float32)
        lost = (after.hit[1] & ~after.hit[0] | after.broken[0]).astype(jnp.float32)
        timed_out = (after.over[0] & ~(after.hit | after.broken).any()).astype(jnp.float32)
        return state.replace(
            pipeline_state=fight.replace(rng=jax.random.key_data(rng)),
            obs=jnp.nan_to_num(fight.obs),
            reward=before.reach[0] - after.reach[0] + HIT_REWARD * (won - lost) * ~before.over[0],
            done=after.over[0].astype(jnp.float32),
            metrics=state.metrics | {"won": won, "lost": lost},
            info=state.info | {"truncation": timed_out, "time_out": timed_out},
        )

    def trajectory(self, states: Any) -> Trajectory:
        """An episode as an ordinary replay, from a list of its states or those that `scan` stacked.
        It holds no neurons' outputs."""
        frames = episodes.frames_of(episodes.stacked(states), self._sizes)
        seen = from_frames(frames, self._pair, [0, 1], self.settings.rules)
        return Trajectory(**vars(dataclasses.replace(seen, names=self._names)))

    def render(
        self, trajectory: Any, height: int = 240, width: int = 320, camera: None = None
    ) -> Any:
        """A picture [height, width, 3] of a state, or a list of them for several. It needs no
        graphics driver."""
        if camera is not None:
            raise JaxgeneError("the one camera follows the fight. Leave out camera.")
        states = episodes.stacked(trajectory)
        drawn = episodes.pictures(states, self._pair, (width, height))
        several = isinstance(trajectory, list | tuple) or len(drawn) > 1
        return drawn if several else drawn[0]

    def _checked(self, action: Array, side: int) -> Array:
        action, motors = jnp.asarray(action, jnp.float32), self._sizes[side] - 1
        if action.shape != (motors,):
            raise JaxgeneError(
                f"{self._names[side]} has {motors} motors, so its action has the shape "
                f"({motors},), not {action.shape}. Use jax.vmap for several fights."
            )
        return action

    def _lanes(self, count: int) -> Lineup:
        return Lineup(*(jnp.repeat(part, count, axis=-1) for part in self._lineup))

    @config.own_options()
    def _begin_lanes(self, pose: Array) -> FightState:
        lineup = self._lanes(pose.shape[-1])._replace(pose=pose)
        return self._observe(lineup, *rollout.begin(self._engine, lineup, self._parameters.world))

    @config.own_options()
    def _advance_lanes(self, tile: Tile, actions: list[Array]) -> FightState:
        lineup = self._lanes(actions[0].shape[-1])
        body = rollout.body_of(lineup.spheres)
        model = self._engine.prepare(body, self._parameters.world)
        memory = rollout.think(lineup, tile, self._parameters)
        motors = memory.motors
        for side, action in enumerate(actions):
            motors = motors.at[1 : self._sizes[side], side].set(jnp.clip(action, -1.0, 1.0))
        one_step = self._parameters._replace(steps_per_tick=1)

        def move(_: Array, tile: Tile) -> Tile:
            """The bodies stay as they were at the step that ended the fight."""
            moved = rollout.move(self._engine, model, body, tile, one_step)
            return choose(tile.verdict.over, tile, moved)

        tile = tile._replace(memory=dataclasses.replace(memory, motors=motors))
        tile = jax.lax.fori_loop(0, self.settings.rules.steps_per_tick, move, tile)
        return self._observe(lineup, model, tile)

    def _observe(self, lineup: Lineup, model: Any, tile: Tile) -> FightState:
        def real(*parts: Array) -> Array:
            values = jnp.stack(parts, axis=1)
            return jnp.concatenate([values[:n, :, side] for side, n in enumerate(self._sizes)])

        state = tile.state
        velocity, spin, _ = self._engine.motion(model, state, self._parameters.world)
        x = base.Transform(real(*state.position.parts), real(*state.orientation))
        xd = base.Motion(ang=real(*spin.parts), vel=real(*velocity.parts))
        sensors = real(*jnp.split(sense(rollout.body_of(lineup.spheres), state), len(SENSORS)))
        seen = jnp.split(sensors.reshape(-1, sensors.shape[-1]), [self.observation_size])
        return FightState(
            real(state.angle)[:, 0], real(state.speed)[:, 0], x, xd, None, tile, *seen
        )
