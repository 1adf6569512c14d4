"""A batch of episodes that is stepped from Python, with NumPy arrays in and out."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from jaxgene.core.errors import JaxgeneError, suggest, whole_number
from jaxgene.core.trees import INT
from jaxgene.envs import episodes, rewards
from jaxgene.envs.pairings import Episode, Pairings
from jaxgene.envs.rewards import Ending
from jaxgene.genome.sensors import SENSORS
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.types import Drive

log = logging.getLogger(__name__)

_DRAWN = ("start", "pairing")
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
        self._pairing, self._start = np.zeros((2, count), INT)
        self._drive = [Drive.actions if side in sides else Drive.brain for side in (0, 1)]
        self._masks = [np.arange(own.max()) < own[:, None] for own in pairings.sizes.T]
        self._launch: Any = None
        self._data: Any = None  # the launch's, on the host
        self._standing: rewards.Standing | None = None

    def observation_space(self, side: int) -> spaces.Box:
        """Each sensor's range, with room for its noise, and for the rounding of an angle."""
        rows = [SENSORS[name] for name in self.pairings.sensors] * self.pairings.spheres[side]
        low, high, span = np.array([(row.low, row.high, row.span) for row in rows]).T
        room = span * (self.pairings.settings.arena.sensor_noise * 1.001 + 1e-5 * (low < 0))
        return spaces.Box(np.float32(low - room), np.float32(high + room))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_launch": None, "_data": self._data and self._data.replace()}

    def _open(self) -> None:
        """A copy that was pickled goes on with the fights that it had."""
        batch = self.pairings.batch
        [worker, *_] = self.pairings.simulator.backend.workers(self._count, bool(batch.policies))
        self._launch = worker.launch(batch, count=self._count)
        if self._data:
            self._launch.place(self.pairings.rows(batch, self._pairing, self._start), slice(None))
            self._launch.write(self._data)

    def action_space(self, side: int) -> spaces.Box:
        return spaces.Box(-1, 1, (self.pairings.spheres[side] - 1,), np.float32)

    def draw_both(self, rng: np.random.Generator, options: Any) -> list[np.ndarray]:
        """The starts and the pairings. Wrappers pass on options that are meant for others."""
        for name in set(options or ()) - set(_DRAWN):
            log.warning("reset has no option %.60r. %s", name, suggest(str(name), _DRAWN))
        return [self.draw(name, rng, options) for name in _DRAWN]

    def draw(self, name: str, rng: np.random.Generator, options: Any = None) -> np.ndarray:
        """A "pairing" or a "start" for each episode, unless `options` give it."""
        most = self.pairings.count if name == "pairing" else self.pairings.starts
        if (given := (options or {}).get(name)) is None:
            return rng.integers(most, size=self._count, dtype=INT)
        if np.shape(given) not in ((), (self._count,)):
            raise JaxgeneError(f"give one {name}, or one for each of {self._count} environments.")
        each = np.broadcast_to(given, self._count).tolist()
        return np.array([whole_number(name, number, 0, most - 1) for number in each], INT)

    @jax_defaults()
    def begin(self, start: np.ndarray, pairing: Any, needed: Any = True) -> dict[int, Any]:
        """Begins those that are `needed`, and gives everyone's observations by side."""
        needed = np.broadcast_to(needed if self._data else True, self._count)
        self._pairing[needed] = pairing[needed]
        return self._advance(0, None, needed, start)[0]

    @jax_defaults()
    def step(
        self, actions: dict[int, Any], batched: bool, over: Any = np.False_, start: Any = None
    ) -> tuple[dict[int, Any], Ending, Any]:
        """Observations by side, how each episode has ended, and the rewards [count, 2]. Unless
        they are `batched`, the actions are those of the only episode. Those that are `over` begin
        again instead, from their `start`."""
        self._begun()
        commands = np.zeros((self._count, 2, max(self.pairings.spheres)), np.float32)
        for side, action in actions.items():
            try:
                action = np.asarray(action, np.float32)
            except (TypeError, ValueError):
                raise JaxgeneError(
                    f"an action is an array of numbers, not {action!r:.60}."
                ) from None
            self.pairings.check_action(action.shape, side, (self._count,) * batched)
            commands[:, side, 1 : self.pairings.spheres[side]] = action
        return self._advance(self.pairings.action_repeat, commands, over, start)

    def _advance(self, ticks: int, commands: Any, restart: np.ndarray, start: Any) -> Any:
        """Only the rows that `restart` are replaced, and the same call begins those."""
        pairings, rows = self.pairings, np.flatnonzero(restart)
        if not self._launch:
            self._open()
        if len(rows):
            self._start[rows] = start[rows]
            self._launch.place(
                pairings.rows(pairings.batch, self._pairing[rows], start[rows]), rows
            )
        self._data = None  # so that the launch can write over it
        self._launch.advance(ticks * ~restart, self._drive, commands, restart)
        self._data = self._launch.read()
        ending, reward, self._standing = rewards.of_step(
            pairings.batch.model, self._data, np, self._standing
        )
        reward[rows] = 0
        return {side: self.observe(side) for side in self._sides}, ending, reward

    def info(self, side: int, ending: Ending | None = None) -> dict[str, np.ndarray]:
        undecided = np.zeros((2, self._count, 2), bool)
        won, lost = (ending.won, ending.lost) if ending else undecided
        return {
            "won": won[:, side].copy(),
            "lost": lost[:, side].copy(),
            "pairing": self._pairing.copy(),
            "mask": self._masks[side].take(self._pairing, axis=0),
        }

    def single_info(self, side: int, ending: Ending | None = None) -> dict[str, Any]:
        rows = self.info(side, ending).items()
        return {name: own if own.ndim else own.item() for name, [own] in rows}

    def observe(self, side: int) -> np.ndarray:
        return self.pairings.observe(self._begun(), side, np)

    def pictures(self) -> list[np.ndarray]:
        return episodes.pictures(self.pairings, self._begun(), _PICTURE)

    def _begun(self) -> Episode:
        if self._data is None:
            raise JaxgeneError("no episode has begun. Call reset first.")
        return Episode(self._pairing, self._start, self._data)
