"""Work that goes on beside the host's own, and a clock of how long there is any."""

import threading
import time
from collections.abc import Callable
from concurrent import futures
from typing import Any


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
