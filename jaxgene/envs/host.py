"""A batch of episodes that is stepped from Python, with NumPy arrays in and out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from jaxgene.core.errors import JaxgeneError, suggest, whole_number
from jaxgene.envs import episodes, rewards
from jaxgene.envs.launches import launch_of, set_rows
from jaxgene.envs.pairings import LARGEST_READING, Episode, Pairings
from jaxgene.envs.rewards import Ending
from jaxgene.sim.options import own_options
from jaxgene.sim.policies import follow, forfeited
from jaxgene.sim.types import INT, Drive

RENDER_MODES = ["rgb_array"]
_FEW = 8  # episodes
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
        self._pairing, self._start = np.zeros((2, count), INT)
        self._model = pairings.rows(self._pairing, self._start)
        self._drive = np.array(
            [[Drive.actions if k in sides else Drive.brain for k in (0, 1)]] * count
        )
        self._launch: Any = None
        self._held: Any = None  # the data as the launch keeps it,
        self._data: Any = None  # and as NumPy arrays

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
        rows = np.flatnonzero(np.broadcast_to(needed | (self._data is None), self._count))
        if not len(rows):
            return self._observations()
        self._start[rows] = start[rows]
        if pairing is not None:
            self._pairing[rows] = pairing[rows]
        # Few end in any one step. Rows are repeated, so that JAX compiles for two counts only.
        rows = np.resize(rows, self._count if len(rows) > _FEW else min(self._count, _FEW))
        model = self.pairings.rows(self._pairing[rows], self._start[rows])
        launch = launch_of(model)
        fresh = launch.read(launch.advance(None, launch.control(0)))
        set_rows(self._model, rows, model)
        sides, steps_per_tick = self.pairings.pairs[self._pairing], self._model.game.steps_per_tick
        self._launch = follow(
            launch_of(self._model), self.pairings.phenotypes, sides, steps_per_tick
        )
        held = self._launch.upload(fresh) if self._data is None else self._held
        self._hold(self._launch.with_rows(held, rows, fresh))
        return self._observations()

    @own_options()
    def step(self, actions: dict[int, Any], batched: bool) -> tuple[dict[int, Any], Ending, Any]:
        """Observations by side, how each episode has ended, and the rewards [count, 2]. Unless
        they are `batched`, the actions are those of the only episode."""
        before, launch = rewards.baseline(self._begun().data), self._launch
        control = launch.control(self.pairings.action_repeat, self._drive)
        for side, action in actions.items():
            try:
                action = np.asarray(action, np.float32)
            except (TypeError, ValueError):
                raise JaxgeneError(
                    f"an action is an array of numbers, not {action!r:.60}."
                ) from None
            self.pairings.check_action(action.shape, side, (self._count,) * batched)
            control.actions[:, side, 1 : self.pairings.spheres[side]] = action
        control.actions[self._model.body.radius == 0] = 0
        if (faulty := np.isnan(control.actions)).any():
            self._held = launch.upload(forfeited(self._data, faulty.any(axis=-1)))
        self._data = None  # so that the launch can write over it
        self._hold(launch.advance(self._held, control))
        return self._observations(), *rewards.of_step(self._model, before, self._data, np)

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
        return episodes.pictures(self.pairings, self._begun(), _PICTURE)

    def _hold(self, held: Any) -> None:
        self._held, self._data = held, self._launch.read(held)

    def _begun(self) -> Episode:
        if self._data is None:
            raise JaxgeneError("no episode has begun. Call reset first.")
        return Episode(self._pairing, self._start, self._data)

    def _observations(self) -> dict[int, np.ndarray]:
        return {side: self.pairings.observe(self._begun(), side, np) for side in self._sides}
