"""A batch of episodes that is stepped from Python, with NumPy arrays in and out."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from gymnasium import spaces

from jaxgene.core.errors import JaxgeneError, suggest, whole_number
from jaxgene.envs import episodes
from jaxgene.envs.pairings import LARGEST_READING, Episode, Pairings, Table
from jaxgene.envs.rewards import Ending
from jaxgene.sim.options import own_options
from jaxgene.sim.types import INT, Data, specs

RENDER_MODES = ["rgb_array"]
_PICTURE = (480, 360)


class HostEpisodes:
    """The caller drives the motors of `sides`. Arrays have a row for each of `count` episodes."""

    def __init__(
        self, pairings: Pairings, sides: Sequence[int], count: int, render_mode: str | None
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            advice = suggest(str(render_mode), RENDER_MODES)
            raise JaxgeneError(f"there is no render_mode {render_mode!r}. {advice}")
        for side in sides:
            pairings.need_motors(side)
        self.pairings, self._sides, self._count = pairings, sides, count
        self._episodes: Episode | None = None
        self._pairing = np.zeros(count, INT)
        self._begin = jax.jit(jax.vmap(self._begin_one, (None, 0, 0, 0, 0)), donate_argnums=1)
        self._step = jax.jit(jax.vmap(self._step_one, (None, 0, 0)), donate_argnums=1)

    def observation_space(self, side: int) -> spaces.Box:
        size = self.pairings.spheres[side] * len(self.pairings.sensors)
        return spaces.Box(-LARGEST_READING, LARGEST_READING, (size,), np.float32)

    def action_space(self, side: int) -> spaces.Box:
        return spaces.Box(-1, 1, (self.pairings.spheres[side] - 1,), np.float32)

    def draw(self, name: str, rng: np.random.Generator, options: Any = None) -> np.ndarray:
        """A "pairing" or a "start" for each episode, unless `options` give it."""
        most = self.pairings.count if name == "pairing" else self.pairings.starts
        if (given := (options or {}).get(name)) is None:
            return rng.integers(most, size=self._count, dtype=INT)
        if np.shape(given) not in ((), (self._count,)):
            raise JaxgeneError(f"give one {name}, or one for each of {self._count} environments.")
        each = np.broadcast_to(given, self._count).tolist()
        return np.array([whole_number(name, number, 0, most - 1) for number in each], INT)

    @own_options()
    def begin(self, start: np.ndarray, pairing: Any = None, needed: Any = True) -> dict[int, Any]:
        """Begins those that are `needed`, and gives everyone's observations by side."""
        if self._episodes is None:
            self._episodes, needed = self._blank(), True
        needed = np.broadcast_to(needed, self._count)
        if pairing is not None:
            self._pairing = np.where(needed, pairing, self._pairing)
        given = self._episodes, needed, self._pairing, start
        self._episodes, seen = self._begin(self.pairings.table, *given)
        return jax.tree.map(np.array, seen)

    @own_options()
    def step(self, actions: dict[int, Any], batched: bool) -> tuple[dict[int, Any], Ending, Any]:
        """Observations by side, how each episode has ended, and the rewards [count, 2]. Unless
        they are `batched`, the actions are those of the only episode."""
        rows = {}
        for side, action in actions.items():
            try:
                action = np.asarray(action, np.float32)
            except (TypeError, ValueError):
                raise JaxgeneError(
                    f"an action is an array of numbers, not {action!r:.60}."
                ) from None
            self.pairings.check_action(action.shape, side, (self._count,) * batched)
            rows[side] = action.reshape(self._count, -1)
        self._episodes, given = self._step(self.pairings.table, self._begun(), rows)
        return jax.tree.map(np.array, given)

    def info(self, side: int, ending: Ending | None = None) -> dict[str, np.ndarray]:
        undecided = np.zeros((2, self._count, 2), bool)
        won, lost = (ending.won, ending.lost) if ending else undecided
        sizes = self.pairings.sizes[self._pairing, side, None]
        mask = np.arange(self.pairings.spheres[side]) < sizes
        return {
            "won": won[:, side].copy(),
            "lost": lost[:, side].copy(),
            "pairing": self._pairing.copy(),
            "mask": mask,
        }

    def single_info(self, side: int, ending: Ending | None = None) -> dict[str, Any]:
        rows = self.info(side, ending).items()
        return {name: own if own.ndim else own.item() for name, [own] in rows}

    def pictures(self) -> list[np.ndarray]:
        return episodes.pictures(self.pairings, jax.tree.map(np.array, self._begun()), _PICTURE)

    def _begun(self) -> Episode:
        if self._episodes is None:
            raise JaxgeneError("no episode has begun. Call reset first.")
        return self._episodes

    def _blank(self) -> Episode:
        model = self.pairings.table.model
        sizes = model.body.radius.shape[-1], model.brain.opcode.shape[-1]
        wanted = specs(Data, model.engine, (self._count,))
        data = jax.tree.map(lambda spec: np.zeros(spec.sized(*sizes), spec.dtype), wanted)
        return jax.device_put(Episode(self._pairing.copy(), self._pairing.copy(), data))

    def _begin_one(self, table: Table, old: Episode, needed: Any, pairing: Any, start: Any) -> Any:
        episode = self.pairings.begin_if(needed, table, old._replace(pairing=pairing), start)
        return episode, self._observations(episode)

    def _step_one(self, table: Table, episode: Episode, actions: dict[int, Any]) -> Any:
        episode, ending, reward = self.pairings.step(table, episode, actions)
        return episode, (self._observations(episode), ending, reward)

    def _observations(self, episode: Episode) -> dict[int, Any]:
        return {side: self.pairings.observe(episode, side) for side in self._sides}
