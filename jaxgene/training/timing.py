"""Where a generation's time went."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from jaxgene.sim.arena import Arena
from jaxgene.sim.pending import busy

PARTS = ("breed_seconds", "place_seconds", "wait_seconds", "write_seconds")
TIMINGS = ("seconds", *PARTS, "device_busy", "fights_per_second", "simulated_seconds_per_second")


class Stopwatch:
    """The parts are one group's own. The rates and `device_busy` are those of all the arenas."""

    def __init__(self, arenas: Iterable[Arena]) -> None:
        self._arenas, self._parts = list(arenas), Counter[str]()
        self._last = self._totals()

    @contextlib.contextmanager
    def timing(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._parts[part] += time.perf_counter() - started  # type: ignore[assignment]

    def lap(self) -> dict[str, float]:
        """The `TIMINGS` since the last lap."""
        now = self._totals()
        seconds, working, fights, simulated = (now - self._last).tolist()
        times = [seconds, *(self._parts.pop(part, 0.0) for part in PARTS), working / seconds]
        self._last, rates = now, [round(count / seconds, 1) for count in (fights, simulated)]
        return dict(zip(TIMINGS, [*(round(x, 4) for x in times), *rates], strict=True))

    def _totals(self) -> np.ndarray:
        counts = np.sum([(arena.fought, arena.simulated_seconds) for arena in self._arenas], axis=0)
        return np.array([time.perf_counter(), busy.seconds(), *counts])
