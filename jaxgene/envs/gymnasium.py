"""`jaxgene/Fight-v0`, for Gymnasium's `make` and `make_vec`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from jaxgene.core.errors import whole_number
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
        drawn = (
            self._episodes.draw(name, self.np_random, options) for name in ("start", "pairing")
        )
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
        **options: Any,
    ) -> None:
        self.num_envs = count = whole_number("num_envs", num_envs, 1, 1 << 16)
        pairings = Pairings(body, opponent, **options)
        self._side, self.render_mode = pairings.side, render_mode
        self._episodes = HostEpisodes(pairings, [self._side], count, render_mode)
        self._in_turn, self._over = np.arange(count) % pairings.count, np.zeros(count, bool)
        self.single_observation_space = self._episodes.observation_space(self._side)
        self.single_action_space = self._episodes.action_space(self._side)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self.metadata = self.metadata | {"render_fps": 1 / pairings.seconds}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """`options` may give the `pairing` and the `start`, for all or for each, and Gymnasium's
        `reset_mask`."""
        super().reset(seed=seed)
        given: Info = {"pairing": self._in_turn, "reset_mask": True} | (options or {})
        start = self._episodes.draw("start", self.np_random, given)
        pairing = self._episodes.draw("pairing", self.np_random, given)
        seen = self._episodes.begin(start, pairing, given["reset_mask"])
        self._over &= np.logical_not(given["reset_mask"])
        return seen[self._side], self._info(None)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        start = self._episodes.draw("start", self.np_random) if self._over.any() else None
        seen, ending, reward = self._episodes.step({self._side: actions}, True, self._over, start)
        self._over = ending.terminated | ending.truncated
        over = ending.terminated, ending.truncated
        return seen[self._side], reward[:, self._side], *over, self._info(ending)

    def render(self) -> Any:
        return tuple(self._episodes.pictures()) if self.render_mode else None

    def _info(self, ending: Any) -> Info:
        """Gymnasium pairs each key with a mask of the environments that have it."""
        info = self._episodes.info(self._side, ending)
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}
