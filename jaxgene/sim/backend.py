"""What a backend does: it runs whole fights. NumPy goes in and out."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from typing import Any, NamedTuple, Protocol

import numpy as np

from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.rules import Rules
from jaxgene.sim.motion import Motion


class Batch(NamedTuple):
    creatures: Sequence[Phenotype]
    seats: np.ndarray  # [F, 2] indices of creatures
    poses: np.ndarray  # [F, 2, 7 + S] at waking; see `poses`

    def only(self, fights: np.ndarray | slice) -> "Batch":
        return Batch(self.creatures, self.seats[fights], self.poses[fights])

    @property
    def sizes(self) -> np.ndarray:
        """[F, 2] spheres."""
        return np.array([creature.size for creature in self.creatures])[self.seats]


class Frames(NamedTuple):
    """One fight, at each brain step from waking and at the deciding physics step, with what the
    brains made of each. Arrays are by seat, and padded."""

    steps: np.ndarray  # [T] physics steps taken
    position: np.ndarray  # [T, 2, S, 3]
    orientation: np.ndarray  # [T, 2, S, 4]
    sensors: np.ndarray  # [T, 2, S, 9]
    motors: np.ndarray  # [T, 2, S]
    neurons: np.ndarray  # [T, 2, N]
    verdict: np.ndarray  # [2] `VERDICT`

    def first(self, count: int) -> "Frames":
        return Frames._make([*(field[:count] for field in self[:-1]), self.verdict])

    def with_finite_end(self) -> "Frames":
        """If the last step broke the physics beyond showing, its frame repeats the one before."""
        if not self.verdict["broken"].any() or all(np.isfinite(f[-1]).all() for f in self[1:-1]):
            return self
        shown = np.minimum(np.arange(len(self.steps)), len(self.steps) - 2)
        return Frames._make([self.steps, *(field[shown] for field in self[1:-1]), self.verdict])


class BusyClock:
    """Runs while any work is with the backends."""

    def __init__(self) -> None:
        self._lock, self._jobs, self._seconds = threading.Lock(), 0, 0.0
        self._read = time.perf_counter()

    def seconds(self, more_jobs: int = 0) -> float:
        with self._lock:
            now = time.perf_counter()
            self._seconds += (now - self._read) * (self._jobs > 0)
            self._read, self._jobs = now, self._jobs + more_jobs
            return self._seconds


busy = BusyClock()


class Pending:
    """Work that goes on in a thread of its own. To end it early, its event is set and `cancel` is
    called."""

    def __init__(
        self, work: Callable[[threading.Event], Any], cancel: Callable[[], None] = lambda: None
    ) -> None:
        self._stop, self._cancel, pool = threading.Event(), cancel, futures.ThreadPoolExecutor(1)

        def timed() -> Any:
            busy.seconds(+1)
            try:
                return work(self._stop)
            finally:
                busy.seconds(-1)

        self._future = pool.submit(timed)
        pool.shutdown(wait=False)

    def cancel(self) -> None:
        self._stop.set()
        self._cancel()

    def result(self) -> Any:
        """Wait for it. Ctrl-C, or any other exception while waiting, stops it."""
        try:
            # In short waits, since a signal that lands on another thread wakes nobody.
            while not self._future.done():
                futures.wait([self._future], timeout=0.1)
            return self._future.result()
        except BaseException:
            self.cancel()
            raise


class Backend(Protocol):
    """A fight's result depends on its two creatures, their poses and the rules, and on nothing
    else in its batch."""

    name: str
    rules: Rules

    def describe(self) -> str:
        """The hardware that it uses."""

    def relax(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Let the bodies go limp until they are still. Gives the last poses [F, 7 + S] of seat 0,
        and a `VERDICT` [F, 2]."""

    def fight(self, batch: Batch) -> Pending:
        """Gives a `VERDICT` [F, 2] for each seat."""

    def trace(self, spheres: Any, neurons: Any, counts: Any, poses: Any) -> dict[str, Any]:
        """`fight` for use under `jax.jit`, on one device: from the padded arrays of `pack`, the
        neuron counts and the poses, all [F, 2, ...], to the fields of `VERDICT`."""

    def record(self, batch: Batch) -> Iterator[Frames]:
        """The same fights, in turn, with the same verdicts."""

    def probe(
        self, batch: Batch, commands: np.ndarray, powered: np.ndarray, launch: float
    ) -> Motion:
        """Step the bodies with no brains or referee. `commands` [T, F, 2, S] are shares of top
        speed, `powered` [T, F] says when the motors are on, and the bodies set out at `launch` m/s
        along x."""
