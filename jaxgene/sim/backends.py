"""Running batches of any size on this host's devices, a launch at a time."""

import abc
import functools
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxgene.core.cores import core_count
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.sim import devices
from jaxgene.sim.batch import Batch
from jaxgene.sim.build import Room, build_shared, unshared
from jaxgene.sim.kernel import packing
from jaxgene.sim.kernel.library import UNCANCELLED, Library, new_ticket
from jaxgene.sim.options import compiler_options, own_options
from jaxgene.sim.pending import Pending
from jaxgene.sim.types import FLOAT, INT, Control, Data, Drive, Engine

log = logging.getLogger(__name__)
_NARROWEST = 16  # fights a launch, below which a lack of memory is an error


class Launch(NamedTuple):
    """Fights on a device, where their data is kept in whatever form the engine likes."""

    advance: Callable[[Any, Control], Any]  # from that, or from None to begin them
    download: Callable[[list[Any]], Data]  # several as NumPy arrays, along a new first axis
    upload: Callable[[Data], Any]
    room: Room
    device: Any

    def read(self, held: Any) -> Data:
        return jax.tree.map(lambda array: array[0], self.download([held]))

    def control(self, ticks: int, drive: Any = Drive.brain, actions: Any = None) -> Control:
        """`drive` is broadcast to [F, 2], and `actions` [F, 2, S] is padded."""
        fights, _, spheres, _ = self.room
        control = Control(
            np.full(fights, ticks, INT),
            np.zeros((fights, 2), INT),
            np.zeros((fights, 2, spheres), FLOAT),
        )
        control.drive[: len(drive) if np.ndim(drive) else None] = drive
        if actions is not None:
            control.actions[: len(actions), :, : actions.shape[-1]] = actions[..., :spheres]
        return jax.device_put(control, self.device)


class Backend(abc.ABC):
    """A fight's result depends on nothing else in its batch."""

    name: str
    engine: Engine
    ticks: int  # a call
    workers: list[Any]  # the device of each thread that launches
    threads: int  # cores, or devices
    widest: int  # fights a launch

    def describe(self) -> str:
        return devices.describe(self.threads)

    @abc.abstractmethod
    def groups(self, batch: Batch) -> Iterator[np.ndarray]:
        """The fights that may share a launch, each group in the order in which to run them."""

    @abc.abstractmethod
    def load(self, batch: Batch, device: Any, ticket: int = UNCANCELLED) -> Launch:
        """Sends fights of one group, no more than `widest`, to the device."""

    def cancel(self, ticket: int) -> None:  # noqa: B027
        """Ends the calls under that ticket early, if the engine can."""

    def run(self, batch: Batch, read: Callable[[Data], Any], drive: Drive = Drive.brain) -> Pending:
        """Takes every fight to its end. Gives the arrays that `read` picks from their data, which
        must have the same shapes whatever the padding."""
        count, ticket = len(self.workers), new_ticket()
        # Every device takes its share of each group, and so of both its large and small fights.
        ways = 1 if devices.on_cpu() else count
        shares = [group[k::ways] for group in self.groups(batch) for k in range(ways)]
        waiting = deque(part for share in shares for part in self._split(share))
        finished: list[tuple[np.ndarray, Any]] = []

        def take(device: Any) -> tuple[np.ndarray, Launch, Control] | None:
            try:
                fights = waiting.popleft()
            except IndexError:
                return None
            launch = self.load(batch.only(fights), device, ticket)
            return fights, launch, launch.control(self.ticks, drive)

        @own_options()
        def work(device: Any, first: Any, stop: threading.Event) -> None:
            while not stop.is_set() and (taken := first or take(device)):
                first, (fights, launch, control) = None, taken
                try:
                    held = launch.advance(None, control)
                    while not (data := launch.read(held)).done.all() and not stop.is_set():
                        held = launch.advance(held, control)
                except (jax.errors.JaxRuntimeError, ValueError) as error:
                    if "RESOURCE_EXHAUSTED" not in str(error):
                        raise
                    self._narrow(launch.room.fights)
                    waiting.extendleft(self._split(fights)[::-1])
                    continue
                refuse_unsound(data, len(fights))
                finished.append((fights, jax.tree.map(np.copy, read(data))))
                del held, data  # before the next launch takes as much again

        def work_or_stop_all(device: Any, first: Any, stop: threading.Event) -> None:
            try:
                work(device, first, stop)
            except BaseException:
                stop.set()
                raise

        def work_on_all(stop: threading.Event) -> Any:
            # This thread is the first worker, since each that allocates keeps memory of its own.
            with ThreadPoolExecutor(count) as pool:
                others = pool.map(work_or_stop_all, self.workers[1:], firsts[1:], repeat(stop))
                work_or_stop_all(self.workers[0], firsts[0], stop)
                list(others)
            return None if stop.is_set() else _in_order(finished)

        # Loaded here, since a thread would wait for the interpreter at each operation while the
        # caller goes on with other work.
        with own_options():
            firsts = [take(device) for device in self.workers]
        return Pending(work_on_all, lambda: self.cancel(ticket))

    def _split(self, fights: np.ndarray) -> list[np.ndarray]:
        return [fights[at : at + self.widest] for at in range(0, len(fights), self.widest)]

    def _narrow(self, width: int) -> None:
        if width <= _NARROWEST:
            raise JaxgeneError(
                f"the device has no memory for even {width} fights. Stop what else is using it."
            )
        self.widest = min(self.widest, max(width // 4, _NARROWEST))
        log.warning("The device ran out of memory. Going on with %d fights at once.", self.widest)


def refuse_unsound(data: Data, fights: int) -> None:
    if data.refused[:fights].any():
        raise JaxgeneError(
            "a fight was refused: a creature's arrays or the rules are out of bounds. Make them "
            "with jaxgene's own functions."
        )


def _in_order(finished: list[tuple[np.ndarray, Any]]) -> Any:
    places, parts = zip(*finished, strict=True)
    order = np.argsort(np.concatenate(places))

    def join(*arrays: np.ndarray) -> np.ndarray:
        return np.concatenate([a[: len(p)] for a, p in zip(arrays, places, strict=True)])[order]

    return jax.tree.map(join, *parts)


def _stacked(*arrays: Any) -> np.ndarray:
    """On the host. One alone is not copied."""
    return np.stack(list(map(np.asarray, arrays))) if arrays[1:] else np.asarray(arrays[0])[None]


def _largest_first(batch: Batch) -> np.ndarray:
    """So that the workers end together, on small fights."""
    return np.argsort(-batch.sizes.sum(axis=1), kind="stable")


def _rounded_up(size: int, least: int, factor: int = 2) -> int:
    return least if size <= least else _rounded_up(size, least * factor, factor)


class KernelBackend(Backend):
    """On a CPU one call keeps every core busy. Padding changes no bit, so any fights share one."""

    name, engine, ticks = "kernel", "kernel", 2**31 - 1

    def __init__(self, library: Library, threads: int | None = None) -> None:
        self._library, self._cores = library, min(threads or core_count(), core_count())
        self.workers = devices.local()[: 1 if devices.on_cpu() else threads]
        self.threads = self._cores if devices.on_cpu() else len(self.workers)
        # A GPU cannot be stopped within a launch. On a CPU, more would only take memory.
        self.widest = min(
            _rounded_up(self._cores, 2) * 512 if devices.on_cpu() else 1 << 15, 1 << 15
        )

    def groups(self, batch: Batch) -> Iterator[np.ndarray]:
        yield _largest_first(batch)

    def load(self, batch: Batch, device: Any, ticket: int = UNCANCELLED) -> Launch:
        fights, creatures, spheres, neurons = Room.least(batch)
        room = Room(
            _rounded_up(fights, 1, 4 if fights <= 1024 else 2),
            _rounded_up(creatures, 64, 4),
            _rounded_up(spheres, 16),
            _rounded_up(neurons, 128),
        )
        model, roster = build_shared(batch, room, "kernel")
        arrays = np.array([self._cores, ticket], INT), roster, packing.pack(model)
        schedule, roster, words = jax.device_put(arrays, device)

        def advance(held: Any, control: Control) -> Any:
            return self._library.advance_packed(room, schedule, roster, control, words, held)

        def download(several: list[Any]) -> Data:
            return packing.unpack(_stacked(*several), room)

        return Launch(
            advance, download, lambda data: jax.device_put(packing.pack(data), device), room, device
        )

    def cancel(self, ticket: int) -> None:
        self._library.cancel(ticket)


class ReferenceBackend(Backend):
    """Padding changes how it rounds, so a fight is padded by its own creatures' size alone. On a
    CPU every launch is equally wide, and each core takes its own."""

    name, ticks = "jax", 100  # which bounds the wait for Ctrl-C
    SIZES = np.array([4, 8, 12, 16, 24, 32])

    def __init__(self, physics: str, threads: int | None = None) -> None:
        self.engine, local = "brax" if physics == "brax" else "reference", devices.local()
        on_cores = [local[k % len(local)] for k in range(threads or core_count())]
        self.workers = on_cores if devices.on_cpu() else local[:threads]
        self.threads, self.widest = len(self.workers), 4 if devices.on_cpu() else 1 << 14

    def groups(self, batch: Batch) -> Iterator[np.ndarray]:
        order = _largest_first(batch)
        classes = np.searchsorted(self.SIZES, batch.sizes.max(axis=1))[order]
        return (order[classes == k] for k in np.unique(classes)[::-1])

    def load(self, batch: Batch, device: Any, ticket: int = UNCANCELLED) -> Launch:
        fights, creatures, spheres, neurons = Room.least(batch)
        room = Room(
            min(_rounded_up(fights, 256, 4), self.widest),
            creatures,
            int(self.SIZES[np.searchsorted(self.SIZES, spheres)]),
            128 if neurons <= 128 else MAX_NEURONS,
        )
        model = jax.device_put(unshared(*build_shared(batch, room, self.engine)), device)
        begin, advance = reference_programs(device)
        return Launch(
            lambda held, control: advance(model, begin(model) if held is None else held, control),
            lambda several: jax.tree.map(_stacked, *several),
            lambda data: jax.device_put(data, device),
            room,
            device,
        )


@functools.cache
def reference_programs(device: Any) -> tuple[Any, ...]:
    from jaxgene.sim.reference import fight

    options = compiler_options(device)
    return tuple(jax.jit(f, compiler_options=options) for f in (fight.begin, fight.advance))
