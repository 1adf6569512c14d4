"""Where a generation's time went."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from jaxgene.sim.arena import Arena
from jaxgene.sim.pending import busy

PARTS = ("breed_seconds", "place_seconds", "wait_seconds", "write_seconds")
_SHARED = ("seconds", *PARTS, "device_busy", "fights_per_second", "simulated_seconds_per_second")
TIMINGS = (*_SHARED, "own_seconds")


class Stopwatch:
    """The parts are one group's own. The rates and `device_busy` are those of all the arenas."""

    def __init__(self, arenas: Iterable[Arena], work: Counter[object]) -> None:
        self.work, self._work_before = work, work.copy()  # by run, of all the groups
        self._arenas, self._parts = list(arenas), Counter[str]()
        self._last = self._totals()

    @contextlib.contextmanager
    def timing(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._parts[part] += time.perf_counter() - started  # type: ignore[assignment]

    def lap(self, runs: Iterable[object]) -> list[dict[str, float]]:
        """The `TIMINGS` of each since the last lap. Runs share the seconds by their work."""
        now = self._totals()
        seconds, working, fights, simulated = (now - self._last).tolist()
        times = [seconds, *(self._parts.pop(part, 0.0) for part in PARTS), working / seconds]
        self._last, rates = now, [round(count / seconds, 1) for count in (fights, simulated)]
        shared = dict(zip(_SHARED, [*(round(x, 4) for x in times), *rates], strict=True))
        done, self._work_before = self.work - self._work_before, self.work.copy()
        shares = (done[run] / (done.total() or 1) for run in runs)
        return [shared | {"own_seconds": round(seconds * share, 4)} for share in shares]

    def _totals(self) -> np.ndarray:
        counts = np.sum([(arena.fought, arena.simulated_seconds) for arena in self._arenas], axis=0)
        return np.array([time.perf_counter(), busy.seconds(), *counts])
