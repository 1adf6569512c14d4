"""The fight in PettingZoo's parallel API."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from jaxgene.core.errors import JaxgeneError
from jaxgene.envs.host import RENDER_MODES, HostEpisodes
from jaxgene.envs.pairings import OneOrMore, Pairings

ByAgent = dict[str, Any]
_NAMES = ("fighter_0", "fighter_1")


class ParallelFightEnv(ParallelEnv):
    """You drive both bodies, as the agents `fighter_0` and `fighter_1`, or by the game's roles. A
    body that has no motor is no agent."""

    metadata: dict[str, Any] = {"name": "jaxgene_fight_v0", "render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        first: OneOrMore,
        second: OneOrMore | None,
        *,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        pairings, self.render_mode = Pairings(first, second, **options), render_mode
        sides = [side for side in (0, 1) if pairings.spheres[side] > 1] or [0]
        self._sides = {(pairings.game.roles or _NAMES)[side]: side for side in sides}
        self._episodes = HostEpisodes(pairings, sides, 1, render_mode)
        self.np_random: Any = None  # until the first reset, so that copies draw their own starts
        self.possible_agents, self.agents = list(self._sides), list[str]()
        self.observation_spaces = self._by_agent(self._episodes.observation_space)
        self.action_spaces = self._by_agent(self._episodes.action_space)
        both = list(map(self._episodes.observation_space, (0, 1)))
        self.state_space = Box(np.hstack([s.low for s in both]), np.hstack([s.high for s in both]))
        self.metadata = self.metadata | {"render_fps": 1 / pairings.seconds}

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """`options` may give the `pairing` and the `start`, by number."""
        if seed is not None or self.np_random is None:
            self.np_random = np.random.default_rng(seed)
        drawn = self._episodes.draw_both(self.np_random, options)
        seen, self.agents = self._episodes.begin(*drawn), list(self.possible_agents)
        return self._by_agent(lambda k: seen[k][0]), self._by_agent(self._episodes.single_info)

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise JaxgeneError("no episode is under way. Call reset first.")
        if not isinstance(actions, dict) or set(actions) != set(self.agents):
            raise JaxgeneError(f"give a dict with an action for {' and '.join(self.agents)}.")
        given = {side: actions[agent] for agent, side in self._sides.items()}
        seen, ending, reward = self._episodes.step(given, batched=False)
        if ending.terminated | ending.truncated:
            self.agents = []
        return (
            self._by_agent(lambda side: seen[side][0]),
            self._by_agent(lambda side: reward[0, side].item()),
            dict.fromkeys(self._sides, ending.terminated.item()),
            dict.fromkeys(self._sides, ending.truncated.item()),
            self._by_agent(lambda side: self._episodes.single_info(side, ending)),
        )

    def state(self) -> np.ndarray:
        """The sensors of both bodies, whether or not each is an agent."""
        return np.hstack([self._episodes.observe(side)[0] for side in (0, 1)])

    def render(self) -> Any:
        return self._episodes.pictures()[0] if self.render_mode else None

    def _by_agent(self, of_side: Any) -> ByAgent:
        return {agent: of_side(side) for agent, side in self._sides.items()}
