"""`jaxgene/Fight-v0`, for Gymnasium's `make` and `make_vec`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.core.trees import INT
from jaxgene.envs.host import RENDER_MODES, HostEpisodes
from jaxgene.envs.pairings import OneOrMore, Pairings

Info = dict[str, Any]


class SingleFightEnv(gymnasium.Env):
    """You drive the motors of `body`, against `opponent`. If either is a list, each reset draws a
    pairing."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 50}  # noqa: RUF012

    def __init__(
        self,
        body: OneOrMore = "buggy",
        opponent: OneOrMore | None = None,
        *,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        # Gymnasium's async mode makes one before it forks, and JAX would hang in the forks.
        pairings = Pairings(body, opponent, True, **options)
        self._side, self.render_mode = pairings.side, render_mode
        self._episodes = HostEpisodes(pairings, [self._side], 1, render_mode)
        self.observation_space = self._episodes.observation_space(self._side)
        self.action_space = self._episodes.action_space(self._side)
        self.metadata = self.metadata | {"render_fps": 1 / pairings.seconds}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """`options` may give the `pairing` and the `start`, by number."""
        super().reset(seed=seed)
        drawn = self._episodes.draw_both(self.np_random, options)
        return self._episodes.begin(*drawn)[self._side][0], self._episodes.single_info(self._side)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        side = self._side
        seen, ending, reward = self._episodes.step({side: action}, batched=False)
        over = ending.terminated.item(), ending.truncated.item()
        return (
            seen[side][0],
            reward[0, side].item(),
            *over,
            self._episodes.single_info(side, ending),
        )

    def render(self) -> Any:
        return self._episodes.pictures()[0] if self.render_mode else None


class VectorFightEnv(VectorEnv):
    """`num_envs` fights that the kernel steps as one batch. They take the pairings in turn, and
    keep them. One that has ended begins again at the next step, which ignores its action."""

    metadata = SingleFightEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
        body: OneOrMore = "buggy",
        opponent: OneOrMore | None = None,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # which Gymnasium applies only to single ones
        **options: Any,
    ) -> None:
        unlimited = max_episode_steps in (None, -1)
        self._limit = (
            0 if unlimited else whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        )
        self.num_envs = count = whole_number("num_envs", num_envs, 1, 1 << 16)
        pairings = Pairings(body, opponent, **options)
        self._side, self.render_mode = pairings.side, render_mode
        self._episodes = HostEpisodes(pairings, [self._side], count, render_mode)
        self._in_turn, self._over = np.arange(count) % pairings.count, np.zeros(count, bool)
        self._steps = np.zeros(count, int)
        self.single_observation_space = self._episodes.observation_space(self._side)
        self.single_action_space = self._episodes.action_space(self._side)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self.metadata = self.metadata | {"render_fps": 1 / pairings.seconds}

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        """`seed` may be a list, of which each is that of a single environment. `options` may give
        the `pairing` and the `start`, for all or for each, and Gymnasium's `reset_mask`."""
        given: Info = {"pairing": self._in_turn} | (options or {})
        mask = np.asarray(given.pop("reset_mask", True))
        if mask.dtype != bool or mask.shape not in ((), (self.num_envs,)):
            raise JaxgeneError(f"reset_mask takes a flag for each of {self.num_envs} environments.")
        if isinstance(seed, list | tuple | np.ndarray):
            given = {"start": self._seed_each(list(seed))} | given
        else:
            super().reset(seed=seed)
        start, pairing = self._episodes.draw_both(self.np_random, given)
        seen = self._episodes.begin(start, pairing, mask)
        self._over &= ~mask
        self._steps *= ~mask
        return seen[self._side], self._info(None, mask)

    def _seed_each(self, seeds: list[Any]) -> list[Any]:
        """Gives their first starts."""
        if len(seeds) != self.num_envs:
            raise JaxgeneError(f"give one seed, or one for each of {self.num_envs} environments.")
        if known := [int(own) for own in seeds if own is not None]:
            self.np_random = np.random.default_rng(known)
        each = (self.np_random if own is None else np.random.default_rng(own) for own in seeds)
        return [rng.integers(self._episodes.pairings.starts, dtype=INT) for rng in each]

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        start = self._episodes.draw("start", self.np_random) if self._over.any() else None
        seen, ending, reward = self._episodes.step({self._side: actions}, True, self._over, start)
        terminated, truncated = ending[:2]
        if self._limit:
            self._steps = (self._steps + 1) * ~self._over
            truncated = truncated | (self._steps >= self._limit)
        self._over = terminated | truncated
        return seen[self._side], reward[:, self._side], terminated, truncated, self._info(ending)

    def render(self) -> Any:
        return tuple(self._episodes.pictures()) if self.render_mode else None

    def _info(self, ending: Any, mask: Any = True) -> Info:
        """Gymnasium pairs each key with a mask of the environments that have it."""
        info = self._episodes.info(self._side, ending)
        return info | {f"_{name}": np.full(self.num_envs, mask) for name in info}
