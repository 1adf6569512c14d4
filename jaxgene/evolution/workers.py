"""Worker processes, from `loky`: it neither forks a process that runs JAX, nor runs the user's
script again as `multiprocessing` would."""

import contextlib
import gc
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from multiprocessing import resource_tracker
from typing import Any

from jaxgene.core.children import import_variables, wait_for_end
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.signals import STOPS

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # a worker's growing cache of genes is no leak
}
_POLL = 0.2  # s


class WorkerLostError(JaxgeneError):
    exit_code = 1


@contextlib.contextmanager
def _not_lost() -> Iterator[None]:
    try:
        yield
    except futures.BrokenExecutor as error:
        raise WorkerLostError(
            "a breeding worker was lost, perhaps for want of memory. Resume the run, with fewer "
            "--threads if it happens again."
        ) from error


class Workers:
    def __init__(self, count: int) -> None:
        from loky import ProcessPoolExecutor

        _start_trackers()
        variables = _ENVIRONMENT | import_variables()
        self._pool = ProcessPoolExecutor(
            count, initializer=_prepare, initargs=(os.getpid(),), env=variables
        )
        if os.name == "posix":
            with _deaf():
                self._pool.submit(int)  # the first task starts them

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """Starts a call for each task, which is its arguments. The results come in their order."""
        with _not_lost():
            return map(self._result, [self._pool.submit(function, *task) for task in tasks])

    def _result(self, future: futures.Future) -> Any:
        while not futures.wait([future], _POLL).done:
            self._notice_loss()
        with _not_lost():
            return future.result()

    def close(self) -> None:
        self._notice_loss()
        self._pool.shutdown(kill_workers=True)

    def _notice_loss(self) -> None:
        """If a worker dies halfway through a reply, loky waits for the rest until every end that
        could write to the pipe is closed. It has no public way to do that."""
        from loky.backend.utils import kill_process_tree

        workers = list(self._pool._processes.values())
        if any(worker.exitcode for worker in workers):
            for worker in workers:
                kill_process_tree(worker)
            self._pool._result_queue._writer.close()


def _start_trackers() -> None:
    """Those processes remove the pool's semaphores, however the trainer ends. They would report it
    as a leak, and if they started with the workers they would lift the mask of signals."""
    from loky.backend import resource_tracker as lokys_tracker

    if os.name == "posix":
        variables = import_variables() | {"PYTHONWARNINGS": "ignore"}
        before = {name: os.environ[name] for name in variables if name in os.environ}
        os.environ.update(variables)
        try:
            with _deaf():
                lokys_tracker.ensure_running()
                resource_tracker.ensure_running()
        finally:
            for name in variables:
                del os.environ[name]
            os.environ.update(before)


@contextlib.contextmanager
def _deaf() -> Iterator[None]:
    """A terminal or a scheduler signals every process, but stopping is the trainer's business.
    Those that start in this block inherit its mask, so it holds from the outset."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _prepare(trainer: int) -> None:
    def end_with_trainer() -> None:
        wait_for_end(trainer)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for Windows, which has no mask
    threading.Thread(target=end_with_trainer, daemon=True).start()
    gc.set_threshold(1 << 20)  # genes hold no cycles, and searching them took a third of the time
