"""The fight as a Brax environment."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.core.errors import JaxgeneError
from jaxgene.envs import episodes
from jaxgene.envs.pairings import Episode, OneOrMore, Pairings
from jaxgene.envs.states import EnvState, FightState
from jaxgene.sim.brax.quiet import base, envs
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.view.trajectory import Trajectory

# An observation and a key to an action, or as Brax's policies do, to an action and its extras.
Policy = Callable[[Array, Array], Any]


class FightEnv(envs.Env):
    """A Brax environment in which you drive the motors of `body`, against `opponent`.

    Either may be a list, and `reset` then draws a pairing. The opponent follows its own brain or
    policy, or else `opponent_policy(observation, key)`. docs/learning.md has the observation, the
    action, the reward and the other `options`.

        env = jaxgene.FightEnv("buggy", "hedgehog")
        state = jax.jit(env.reset)(jax.random.key(0))
        state = jax.jit(env.step)(state, jnp.zeros(env.action_size))
    """

    def __init__(
        self,
        body: OneOrMore,
        opponent: OneOrMore | None = None,
        *,
        opponent_policy: Policy | None = None,
        **options: Any,
    ) -> None:
        self._pairings = pairings = Pairings(body, opponent, **options)
        self._policy, self._sides = opponent_policy, (pairings.side, 1 - pairings.side)
        self.settings, self.arena = pairings.settings, pairings.arena
        pairings.need_motors(pairings.side)

    @property
    def observation_size(self) -> int:
        return (self.action_size + 1) * len(self._pairings.sensors)

    @property
    def action_size(self) -> int:
        return self._pairings.spheres[self._pairings.side] - 1

    @property
    def backend(self) -> str:
        return self.settings.physics

    @property
    def dt(self) -> float:
        """Simulated seconds a step."""
        return self._pairings.seconds

    @functools.cached_property
    def sys(self) -> base.System:
        from jaxgene.envs.system import system_of

        pairings = self._pairings
        if pairings.count > 1:
            raise JaxgeneError("a Brax System holds one pairing. Give one body and one opponent.")
        pair = [pairings.phenotypes[pairings.pairs[0, side]] for side in self._sides]
        return system_of(pair, self.settings.world)

    @jax_defaults()
    def reset(self, rng: Array, pairing: Any = None, start: Any = None) -> envs.State:
        """The key `rng` draws the `pairing` and the `start`, unless they are given by number."""
        pairings, zero = self._pairings, jnp.zeros(())
        draws = jax.random.bits(rng, (4,))
        counts = pairings.count, pairings.starts
        pairing, start = (
            jnp.asarray((drawn if given is None else given) % count, jnp.int32)
            for given, drawn, count in zip((pairing, start), draws[:2], counts, strict=True)
        )
        fight = self._seen(pairings.begin(pairings.table, pairing, start))
        # The key is kept here, since Brax's auto-reset would rewind one in the pipeline's state.
        info = {"truncation": zero, "time_out": zero, "key": draws[2:]}
        info["mask"] = pairings.mask(pairing, pairings.side)
        return EnvState(fight, fight.obs, zero, zero, {"won": zero, "lost": zero}, info)

    def step(
        self, state: envs.State, action: Array, opponent_action: Array | None = None
    ) -> envs.State:
        """The state one step after `state`, given an `action` from -1 to 1 for each motor. An
        `opponent_action` takes the place of the opponent's brain or policy."""
        if (opponent_action is None and self._policy) or "first_obs" in state.info:
            key = jax.random.wrap_key_data(state.info["key"], impl="threefry2x32")
            kept, key, draw = jax.random.split(key, 3)
            info = {"key": jax.random.key_data(kept)} | self._next_episode(state, draw)
            state = state.replace(info=state.info | info)
        if opponent_action is None and self._policy:
            chosen = self._policy(state.pipeline_state.opponent_obs, key)
            opponent_action = chosen[0] if isinstance(chosen, tuple) else chosen
        given = [action] if opponent_action is None else [action, opponent_action]
        return self._step(state, dict(zip(self._sides, given, strict=False)))

    @jax_defaults()
    def _step(self, state: envs.State, actions: dict[int, Array]) -> envs.State:
        pairings, side = self._pairings, self._pairings.side
        actions = {k: jnp.asarray(action, jnp.float32) for k, action in actions.items()}
        for k, action in actions.items():
            pairings.check_action(action.shape, k)
        episode = state.pipeline_state.episode
        model = pairings.model(pairings.table, episode.pairing, episode.start)
        episode, ending, reward = pairings.step(model, episode, actions)
        fight, ending = self._seen(episode), jax.tree.map(jnp.float32, ending)
        return state.replace(
            pipeline_state=fight,
            obs=fight.obs,
            reward=reward[side],
            done=ending.terminated + ending.truncated,
            metrics=state.metrics | {"won": ending.won[side], "lost": ending.lost[side]},
            info=state.info | {"truncation": ending.truncated, "time_out": ending.truncated},
        )

    @jax_defaults()
    def _next_episode(self, state: envs.State, key: Array) -> dict[str, Any]:
        """Brax's auto-reset goes back to a state that it keeps in `info`. Each time that one has
        been used, a new draw takes its place."""
        if "first_obs" not in state.info:
            return {}
        pairings, used = self._pairings, state.pipeline_state.data.steps == 0
        start = jax.random.randint(key, (), 0, pairings.starts)
        kept = state.info["first_pipeline_state"].episode
        fight = self._seen(pairings.begin_if(used, pairings.table, kept, start))
        return {"first_pipeline_state": fight, "first_obs": fight.obs}

    def trajectory(self, states: Any) -> Trajectory:
        """An episode as an ordinary replay, from a list of its `states` or those that `scan`
        stacked. It holds no neurons' outputs."""
        return episodes.trajectory(self._pairings, episodes.stacked(states))

    def render(
        self, trajectory: Any, height: int = 240, width: int = 320, camera: None = None
    ) -> Any:
        """A picture of a state, `height` by `width` pixels, or a list of pictures if `trajectory`
        holds several states. It needs no graphics driver, and ignores `camera`."""
        if camera is not None:
            raise JaxgeneError("the one camera follows the fight. Leave out camera.")
        drawn = episodes.pictures(self._pairings, episodes.stacked(trajectory), (width, height))
        several = isinstance(trajectory, list | tuple) or len(drawn) > 1
        return drawn if several else drawn[0]

    def _seen(self, episode: Episode) -> FightState:
        pairings, data = self._pairings, episode.data

        def both(values: Array) -> Array:
            return jnp.concatenate([values[k, : pairings.spheres[k]] for k in self._sides])

        x = base.Transform(both(data.spheres.position), both(data.spheres.orientation))
        xd = base.Motion(ang=both(data.spheres.spin), vel=both(data.spheres.velocity))
        seen = (pairings.observe(episode, side) for side in self._sides)
        return FightState(
            both(data.state.angle), both(data.state.speed), x, xd, None, episode, *seen
        )
