"""Running batches of any size to their end, from one queue that all of this host's devices share.

The queue is sorted by size. A CPU takes from its large end, since those fights suit a card least,
and the cards from the other. The kernel gives the same bits on both, so nothing needs to know which
did what.
"""

import collections
import contextlib
import functools
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.measures import Stats
from jaxgene.sim import blocks
from jaxgene.sim.kernel.library import UNCANCELLED, Library, new_ticket
from jaxgene.sim.launch import SIZES, JaxLaunch, KernelLaunch, Launch
from jaxgene.sim.machine import devices
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.model import Batch
from jaxgene.sim.pending import Pending
from jaxgene.sim.types import TO_THE_END, Data, Drive, Engine

log = logging.getLogger(__name__)
DEVICE_ERRORS = (jax.errors.JaxRuntimeError, ValueError)  # JAX raises either
# Fights for each core that the CPU takes at a time, beside cards. A batch that is no larger stays
# on the CPU, since a card gives a fight one warp, which is far slower than a core.
FIGHTS_A_CORE = 32
# A call cannot be stopped, and where a card drives a display, one of 2 s or more is killed.
LAUNCH_SECONDS = 0.5
# Until a call has been timed: the physics steps that it takes in all, and in any one fight.
_FIRST_STEPS, _FIRST_DEPTH = 1 << 18, 512
_GROWTH = 8  # from one call's ticks to the next's, at most
_WHOLE_A_CORE = 512  # fights a launch whose whole data is kept, which is 30 times the results
_NARROWEST = 16  # fights a launch, below which a device is of no use


class Worker:
    """A device, and the engine that it runs: the kernel in `library`, or else one in JAX. A CPU's
    kernel keeps so many `threads` busy in one call, where the JAX engine has a worker for each."""

    def __init__(
        self, device: Any, library: Library | None, threads: int = 1, engine: Engine = "kernel"
    ) -> None:
        self.device, self.library, self.threads, self.engine = device, library, threads, engine
        self.name, self.on_cpu = devices.device_kind(device), device.platform == "cpu"
        # Fights a launch; more only take memory.
        self.widest = (1 << 15 if library else 4) if self.on_cpu else 1 << 14
        self.error = ""  # why it cannot be used
        self.fought, self.seconds = 30 * threads, 0.1  # so far, beginning with a guess at its rate
        self.longest_launch = 0.0  # seconds
        self.turn: contextlib.AbstractContextManager = contextlib.nullcontext()

    def prepare(self) -> bool:
        """Says whether it can be used."""
        return not self.error

    def launch(self, batch: Batch, ticket: int = UNCANCELLED, count: int = 0) -> Launch:
        if self.engine == "kernel" and self.library:
            return KernelLaunch(batch, self.device, self.library, [self.threads, ticket], count)
        return JaxLaunch(batch, self.device, self.engine, self.widest, count)

    def ends_at_once(self, batch: Batch) -> bool:
        """Whether one call may take it to its end, since that call can be cancelled."""
        return bool(self.on_cpu and self.library and not batch.policies)

    def finish(self, launch: Launch, drive: Drive, stop: threading.Event) -> None:
        """Advances fights to their end, in calls that are short enough for Ctrl-C."""
        batch = launch.batch
        steps = min(_FIRST_STEPS // len(batch.roster), _FIRST_DEPTH)
        ticks = max(steps // int(batch.model.game.steps_per_tick.max()), 1)
        if self.ends_at_once(batch):
            ticks = TO_THE_END
        with self.turn:
            done = False
            while not (done or stop.is_set()):
                started = time.perf_counter()
                launch.advance(ticks, drive)
                done, seconds = launch.read().done.all(), time.perf_counter() - started
                self.longest_launch = max(self.longest_launch, seconds)
                self.seconds += seconds * (drive == Drive.brain)
                ticks = next_ticks(ticks, seconds)
        self.fought += len(batch.roster) * (drive == Drive.brain)


def next_ticks(ticks: int, seconds: float) -> int:
    """For the call after one of `ticks` that took `seconds`. It has no more fights than that."""
    growth = LAUNCH_SECONDS / max(seconds, LAUNCH_SECONDS / _GROWTH)
    return min(max(int(ticks * growth), 1), TO_THE_END)


def results(data: Data) -> tuple[np.ndarray, Stats]:
    return data.steps, data.stats


class Backend:
    """A fight's result depends on nothing else in its batch. `own` workers can always be used. The
    `cards` may fail, and then the others take over. If the CPU `helps`, it works beside them."""

    def __init__(
        self, own: Sequence[Worker], cards: Sequence[Worker] = (), helps: bool = True
    ) -> None:
        self.own, self.cards, self._helps = list(own), list(cards), helps and bool(own)
        self.engine = (*own, *cards)[0].engine
        self.name = "kernel" if self.engine == "kernel" else "jax"
        self.small = FIGHTS_A_CORE * own[0].threads if self._helps else 0

    def describe(self) -> str:
        cards, counts = [card for card in self.cards if not card.error], collections.Counter[Any]()
        for worker in cards + self.own * (self._helps or not cards):
            counts[worker.name, "thread" if worker.on_cpu else "device"] += worker.threads
        return ", and ".join(f"{k}, {n} {unit}{'s' * (n > 1)}" for (k, unit), n in counts.items())

    def workers(self, fights: int, on_host: bool = False) -> list[Worker]:
        """For a batch of that size. One that needs the host between any two ticks, or that the host
        is waiting for, is `on_host`: it stays on the CPU if JAX has that."""
        if self.own and (on_host or fights <= self.small):
            return self.own
        for card in self.cards:
            if not card.error and not card.prepare():
                self.retire(card, card.error)
        cards = [card for card in self.cards if not card.error]
        if not (cards or self.own):
            raise JaxgeneError(
                f"the {self.cards[0].name} cannot be used: {_clause(self.cards[0].error)}. For the "
                "CPU to take over, unset JAX_PLATFORMS, or add cpu to it."
            )
        return cards + self.own * (self._helps or not cards)

    def retire(self, card: Worker, error: str) -> None:
        card.error = card.error or error
        if self.own or not all(other.error for other in self.cards):
            log.warning(
                "The %s cannot be used: %s. Going on without it, with the same results.",
                *(card.name, _clause(card.error)),
            )

    def run(
        self, batch: Batch, read: Callable[[Data], Any] = results, drive: Drive = Drive.brain
    ) -> Pending:
        """Takes every fight to its end. Gives the arrays that `read` picks from their data, which
        must have the same shapes whatever the padding. Only those come back from a card."""
        job = _Job(self, batch, read, drive)
        # The first launches are loaded here, since a thread would wait for the interpreter at each
        # operation while the caller goes on with other work.
        with jax.core.eval_context():  # the caller may be under `jax.jit`
            return Pending(functools.partial(job.finish, job.begin()), job.cancel)


class Queue:
    """The fights of a batch that nobody has taken."""

    def __init__(self, batch: Batch) -> None:
        first, second = batch.sizes.T
        classes: Any = np.searchsorted(SIZES, np.maximum(first, second))
        self._order = np.lexsort((-first - second, -classes))
        self._classes, self._lock = classes[self._order], threading.Lock()
        self._places = np.arange(len(classes))

    def __len__(self) -> int:
        return len(self._places)

    def take(self, worker: Worker, most: int) -> np.ndarray:
        """For one launch. The largest are first, so that its threads end together on small ones."""
        with self._lock:
            end = 1 if worker.on_cpu else -1
            taken = self._places[::end][: min(most, worker.widest)]
            if worker.engine != "kernel":  # which pads by size
                taken = taken[self._classes[taken] == self._classes[taken[:1]]]
            self._places = self._places[::end][len(taken) :][::end]
            return self._order[taken[::end]]

    def put_back(self, fights: np.ndarray) -> None:
        with self._lock:
            self._places = np.union1d(self._places, np.flatnonzero(np.isin(self._order, fights)))


class _Job:
    """A batch on its way through a backend's workers, each in a thread of its own."""

    def __init__(
        self, backend: Backend, batch: Batch, read: Callable[[Data], Any], drive: Drive
    ) -> None:
        self._backend, self._batch, self._read, self._drive = backend, batch, read, drive
        self._queue, self._ticket = Queue(batch), new_ticket()
        self._finished: list[tuple[np.ndarray, Any]] = []

    def begin(self) -> dict[Worker, Any]:
        """Each worker's first launch. A card takes as much as it should end with the others."""
        count, backend = len(self._queue), self._backend
        workers = backend.workers(count, bool(self._batch.policies) or self._drive == Drive.limp)
        rates = {worker: worker.fought / worker.seconds for worker in workers}
        self._shared = len({worker.on_cpu for worker in workers}) > 1
        self._most = {w: math.ceil(count * rates[w] / sum(rates.values())) for w in workers}
        for cpu in (worker for worker in workers if worker.on_cpu):
            alone = count if self._results_only(cpu) else _WHOLE_A_CORE * cpu.threads
            self._most[cpu] = backend.small if self._shared else alone
        return {worker: self._take(worker) for worker in workers[::-1]}

    def _results_only(self, worker: Worker) -> bool:
        return self._read is results and worker.ends_at_once(self._batch)

    def cancel(self) -> None:
        for worker in self._backend.own:
            if worker.library:
                worker.library.cancel(self._ticket)

    @jax_defaults()
    def _take(self, worker: Worker) -> tuple[np.ndarray, Launch] | None:
        spare = self._backend.small * (self._shared and not worker.on_cpu)
        while not worker.error and len(self._queue) > spare:
            if len(fights := self._queue.take(worker, self._most[worker])):
                with self._recovering(worker, fights):
                    launch = worker.launch(self._batch.only(fights), self._ticket)
                    launch.kept = blocks.RESULTS if self._results_only(worker) else blocks.DATA
                    return fights, launch
        return None

    def finish(self, firsts: dict[Worker, Any], stop: threading.Event) -> Any:
        while True:
            # This thread is the first worker, since each that allocates keeps memory of its own.
            first, *others = (functools.partial(self._work, *pair, stop) for pair in firsts.items())
            with ThreadPoolExecutor(len(firsts)) as pool:
                working = list(map(pool.submit, others))
                first()
                for each in working:
                    each.result()
            if stop.is_set():
                return None
            if not self._queue:
                break
            firsts = self.begin()  # a card has failed, and the others had already ended
        places, parts = zip(*self._finished, strict=True)
        order = np.argsort(np.concatenate(places))
        return jax.tree.map(lambda *arrays: np.concatenate(arrays).take(order, axis=0), *parts)

    @jax_defaults()
    def _work(self, worker: Worker, taken: Any, stop: threading.Event) -> None:
        try:
            while taken and not stop.is_set():
                fights, launch = taken
                with self._recovering(worker, fights):
                    worker.finish(launch, self._drive, stop)
                    if not stop.is_set():
                        picked = self._read(checked(launch))
                        self._finished.append(
                            (fights, jax.tree.map(lambda x, n=launch.count: x[:n].copy(), picked))
                        )
                taken = self._take(worker)
        except BaseException:
            stop.set()
            raise

    @contextlib.contextmanager
    def _recovering(self, worker: Worker, fights: np.ndarray) -> Iterator[None]:
        """If the device fails, its fights go back: to it in smaller launches, or to the others."""
        try:
            yield
        except DEVICE_ERRORS as error:
            self._queue.put_back(fights)
            width = len(fights)
            short = any(word in str(error) for word in ("RESOURCE_EXHAUSTED", "OUT_OF_MEMORY"))
            cause = f"it has no memory for even {width} fights" if short else summary(error)
            if short and width > _NARROWEST:
                worker.widest = min(worker.widest, max(width // 4, _NARROWEST))
                said = "The device ran out of memory. Going on with %d fights at once."
                log.warning(said, worker.widest)
            elif worker in self._backend.cards:
                self._backend.retire(worker, cause)
            elif short or worker.device.platform == "gpu":
                mend = "Stop what else is using it" if short else "Try again, or use --device cpu"
                raise JaxgeneError(f"the {worker.name} failed: {cause}. {mend}.") from error
            else:
                raise


def checked(launch: Launch) -> Data:
    """Its data, unless one of its fights was refused."""
    if (data := launch.read()).refused[: launch.count].any():
        raise JaxgeneError(
            "a fight was refused: a creature's arrays or the rules are out of bounds. Make them "
            "with jaxgene's own functions."
        )
    return data


def summary(error: Exception) -> str:
    """XLA's messages go on for many lines."""
    return _clause(str(error).strip().partition("\n")[0][:300])


def _clause(text: str) -> str:
    return text.strip().rstrip(".")
