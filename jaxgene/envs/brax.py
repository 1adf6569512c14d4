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
from jaxgene.envs import episodes
from jaxgene.envs.states import EnvState, FightState
from jaxgene.games import starts
from jaxgene.genome.neurons import SENSORS
from jaxgene.phenotype.pack import packed
from jaxgene.sim.brax.quiet import base, envs
from jaxgene.sim.build import build
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.options import own_options
from jaxgene.sim.recording import from_frames
from jaxgene.sim.stepping import advance, observe
from jaxgene.sim.types import Data
from jaxgene.store import names
from jaxgene.store.meeting import gather
from jaxgene.store.names import SettingsLike
from jaxgene.view.trajectory import Trajectory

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

    @own_options()
    def __init__(
        self,
        body: names.Named,
        opponent: names.Named = "dummy",
        *,
        opponent_policy: Policy | None = None,
        any_bearing: bool = False,
        settings: SettingsLike = None,
        backend: Choice = "auto",
        **changes: Any,
    ) -> None:
        creatures, self.settings, self.arena = gather([body, opponent], settings, changes)
        pair = [packed(creature) for creature in creatures]
        if pair[0].size < 2:
            raise JaxgeneError(f"{creatures[0].name} has no motor to drive. Choose another body.")
        rules, self._sizes = self.settings.rules, [creature.size for creature in pair]
        self._pair, self._names = pair, tuple(creature.name for creature in creatures)
        self._policy = opponent_policy
        _, drawn = starts.series(np.array([[0, 1]]), _STARTS, 0, rules.arena.jitter, any_bearing)
        arena = open_arena(rules, backend)
        for creature, stance in zip(creatures, arena.settle(pair), strict=True):
            if stance.broken:
                raise JaxgeneError(
                    f"{creature.name} breaks the physics while it relaxes. Raise speed_limit, or "
                    "set relax_seconds to 0."
                )
        batch = arena.place(pair, np.tile([0, 1], (_STARTS, 1)), drawn)
        model = build(batch, arena.backend.engine)
        self._starts, self._model = model.start, jax.tree.map(lambda rows: rows[0].copy(), model)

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

    @own_options()
    def reset(self, rng: Array) -> envs.State:
        row = jax.random.randint(rng, (), 0, _STARTS)
        start = jax.tree.map(lambda rows: jnp.asarray(rows)[row], self._starts)
        fight, zero = self._seen(advance(self._model.replace(start=start), None, 0)), jnp.zeros(())
        # The key is kept here, since Brax's auto-reset would rewind one in the pipeline's state.
        key = jax.random.key_data(jax.random.fold_in(rng, 1))
        info = {"truncation": zero, "time_out": zero, "opponent_key": key}
        return EnvState(fight, fight.obs, zero, zero, {"won": zero, "lost": zero}, info)

    def step(
        self, state: envs.State, action: Array, opponent_action: Array | None = None
    ) -> envs.State:
        """An `opponent_action` takes the place of the opponent's brain or policy."""
        old = state.pipeline_state
        rng, key = jax.random.split(jax.random.wrap_key_data(state.info["opponent_key"]))
        if opponent_action is None and self._policy:
            chosen = self._policy(jnp.nan_to_num(old.opponent_obs), key)
            opponent_action = chosen[0] if isinstance(chosen, tuple) else chosen
        given = [action] if opponent_action is None else [action, opponent_action]
        return self._step(state, given, rng)

    @own_options()
    def _step(self, state: envs.State, given: list[Array], rng: Array) -> envs.State:
        old = state.pipeline_state
        actions = [self._padded(action, side) for side, action in enumerate(given)]
        data = advance(self._model, old.data, 1, (*actions, None)[:2])
        fight, before, after = self._seen(data), old.data.stats, data.stats
        # These stay set once the fight is over, or a wrapper that repeats actions would lose them.
        won = (after.hit[0] & ~after.hit[1]).astype(jnp.float32)
        lost = (after.hit[1] & ~after.hit[0] | after.broken[0]).astype(jnp.float32)
        timed_out = (data.done & ~(after.hit | after.broken).any()).astype(jnp.float32)
        return state.replace(
            pipeline_state=fight,
            obs=jnp.nan_to_num(fight.obs),
            reward=before.reach[0] - after.reach[0] + HIT_REWARD * (won - lost) * ~old.data.done,
            done=data.done.astype(jnp.float32),
            metrics=state.metrics | {"won": won, "lost": lost},
            info=state.info
            | {
                "truncation": timed_out,
                "time_out": timed_out,
                "opponent_key": jax.random.key_data(rng),
            },
        )

    def trajectory(self, states: Any) -> Trajectory:
        """An episode as an ordinary replay, from a list of its states or those that `scan` stacked.
        It holds no neurons' outputs."""
        frames = episodes.frames_of(episodes.stacked(states))
        seen = from_frames(frames, self._pair, self.settings.rules)
        return Trajectory(
            **vars(dataclasses.replace(seen, names=self._names)), arena=str(self.arena)
        )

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

    def _padded(self, action: Array, side: int) -> Array:
        action, motors = jnp.asarray(action, jnp.float32), self._sizes[side] - 1
        if action.shape != (motors,):
            raise JaxgeneError(
                f"{self._names[side]} has {motors} motors, so its action has the shape "
                f"({motors},), not {action.shape}. Use jax.vmap for several fights."
            )
        return jnp.pad(action, (1, max(self._sizes) - 1 - motors))

    def _seen(self, data: Data) -> FightState:
        def real(values: Array) -> Array:
            return jnp.concatenate([values[side, :size] for side, size in enumerate(self._sizes)])

        spheres, sensors = data.spheres, real(observe(self._model, data))
        x = base.Transform(real(spheres.position), real(spheres.orientation))
        xd = base.Motion(ang=real(spheres.spin), vel=real(spheres.velocity))
        seen = jnp.split(sensors.ravel(), [self.observation_size])
        return FightState(real(data.state.angle), real(data.state.speed), x, xd, None, data, *seen)
