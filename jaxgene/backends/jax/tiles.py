"""Running a batch: queues of fights, one a size class, drained through tiles by threads."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from jaxgene.arena.backend import Batch
from jaxgene.arena.outcome import VERDICT
from jaxgene.arena.poses import padded
from jaxgene.backends.devices import core_count
from jaxgene.backends.jax import config, rollout
from jaxgene.backends.jax.program import Program, Shape, program_for
from jaxgene.backends.jax.referee import on_host
from jaxgene.backends.jax.rollout import Lineup, Parameters
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.phenotype.pack import searches

SIZE_CLASSES = np.array([4, 6, 8, 10, 13, 16, 24, 32])
_TICKS_A_CALL = 250  # bounds the wait for Ctrl-C
_CPU_WIDTH = 8
_ACCELERATOR_WIDTHS = (256, 1024, 4096, 16384)


def size_class(spheres: Any) -> Any:
    """The padded size. It follows from a fight's own creatures, since padding changes rounding."""
    return SIZE_CLASSES[np.searchsorted(SIZE_CLASSES, spheres)]


def tile_width(platform: str, memory: int | None, size: int, neurons: int, fights: int) -> int:
    """Fights side by side. A CPU wants one SIMD register's worth, which stays in cache and leaves
    few lanes idle at the end. An accelerator wants all that fit in a quarter of its memory."""
    if platform == "cpu":
        return _CPU_WIDTH
    lane_bytes = 8 * (100 * size * size + 40 * neurons + 2000)
    room = (memory or 8 << 30) // 4 // lane_bytes
    fitting = [width for width in _ACCELERATOR_WIDTHS if width <= room] or [_CPU_WIDTH]
    return next((width for width in fitting if width >= fights), fitting[-1])


class Queue:
    """Fights of one size class, waiting for a lane."""

    def __init__(self, batch: Batch) -> None:
        creatures, seats, size = batch.creatures, batch.seats, int(size_class(batch.sizes.max()))
        poses = np.pad(batch.poses, ((0, 0), (0, 0), (0, size)))[..., : 7 + size]
        used, inverse = np.unique(seats, return_inverse=True)
        roster = [creatures[i] for i in used]
        self.size, self.workers = size, 0
        self._seats, self._poses = inverse.reshape(seats.shape), poses
        self._spheres = padded([c.spheres for c in roster], size)
        counts = [len(c.neurons) for c in roster]
        self._neurons = padded([c.neurons for c in roster], max(counts))
        self._flags = np.zeros((len(roster), 4), np.int32)
        self._flags[:, rollout.FRESH], self._flags[:, rollout.NEURON_COUNT] = 1, counts
        self._flags[:, rollout.SEARCHES] = searches(self._spheres, self._neurons)
        # Room for neurons costs no time and changes no bit, so two sizes are enough.
        self.neuron_room = 128 if self._neurons.shape[1] <= 128 else MAX_NEURONS
        self._taken, self._lock = 0, threading.Lock()
        self.verdicts = np.zeros(seats.shape, VERDICT)
        self.last_poses = np.zeros_like(poses[:, 0])  # of seat 0, when relaxing

    @property
    def waiting(self) -> int:
        return len(self._seats) - self._taken

    def take(self, count: int) -> np.ndarray:
        with self._lock:
            first, self._taken = self._taken, min(self._taken + count, len(self._seats))
            return np.arange(first, self._taken)

    def seat(self, lineup: Lineup, lanes: np.ndarray, fights: np.ndarray) -> None:
        who = self._seats[fights]
        lineup.spheres[..., lanes] = self._spheres[who].transpose(2, 3, 1, 0)
        rows = self._neurons.shape[1]
        lineup.neurons[:rows, :, :, lanes] = self._neurons[who].transpose(2, 3, 1, 0)
        lineup.pose[..., lanes] = self._poses[fights].T
        lineup.flags[..., lanes] = self._flags[who].T


def queues_of(batch: Batch) -> list[tuple[np.ndarray, Queue]]:
    """The fights by size class, with each one's place in the batch."""
    sizes = batch.sizes
    classes, result = size_class(sizes.max(axis=1)), []
    for size in np.unique(classes):
        which = np.flatnonzero(classes == size)
        # Like with like: a tile works as hard as its busiest lane.
        which = which[np.argsort(-sizes[which].sum(axis=1), kind="stable")]
        result.append((which, Queue(batch.only(which))))
    return result


class Workers:
    """One thread a CPU core, or one an accelerator."""

    def __init__(self, physics: str, threads: int | None, width: int | None) -> None:
        config.prepare()
        devices = jax.local_devices()
        on_cpu = devices[0].platform == "cpu"
        count = threads or max(len(devices), core_count() if on_cpu else 1)
        self.devices = [devices[i % len(devices)] for i in range(count)]
        self._physics, self._width = physics, width

    def program(self, queue: Queue) -> Program:
        size, neurons = queue.size, queue.neuron_room
        device = self.devices[0]
        memory = (device.memory_stats() or {}).get("bytes_limit")
        share = math.ceil(queue.waiting / len(self.devices))
        width = self._width or tile_width(device.platform, memory, size, neurons, share)
        return program_for(Shape(self._physics, size, neurons, width))

    def drain(self, queues: Sequence[Queue], parameters: Parameters, stop: threading.Event) -> None:
        """Run every fight of the queues, and fill in their results."""
        programs = {q: self.program(q) for q in queues}
        lock = threading.Lock()

        def work(device: Any) -> None:
            while not stop.is_set():
                with lock:
                    # The costliest first, so that the threads end together on cheap ones.
                    queue = max(queues, key=lambda q: q.waiting * q.size**1.5 / (1 + q.workers))
                    if not queue.waiting:
                        return
                    queue.workers += 1
                _run_tile(programs[queue], device, queue, parameters, stop)

        needed = [(p, device) for p in programs.values() for device in dict.fromkeys(self.devices)]
        self._each(lambda item: item[0].on(item[1]), needed, stop)
        self._each(work, self.devices if queues else [], stop)

    def _each(self, function: Callable[[Any], Any], items: list, stop: threading.Event) -> None:
        pool = ThreadPoolExecutor(len(self.devices))
        try:
            list(pool.map(function, items))
        except BaseException:
            stop.set()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _run_tile(
    program: Program, device: Any, queue: Queue, parameters: Parameters, stop: threading.Event
) -> None:
    """Keep one tile's lanes filled until the queue is empty and the last of them has finished."""
    width, advance = program.shape.width, program.on(device)
    # A settled pose is read from the tile, so the call must return before the lane moves on.
    patience = 1 if parameters.relaxing else max(1, width // 8)
    packed = parameters._replace(max_ticks=_TICKS_A_CALL, max_finished=patience).packed()
    lineup, tile = program.shape.blank_lineup(), program.blank_tile()
    fight = np.full(width, -1)
    while not stop.is_set():
        free = np.flatnonzero(fight < 0)
        lineup.flags[rollout.FRESH] = 0
        lineup.flags[rollout.VACANT, :, free] = 1
        taken = queue.take(len(free))
        if len(taken):
            fight[free[: len(taken)]] = taken
            queue.seat(lineup, free[: len(taken)], taken)
        elif len(free) == width:
            return
        tile, report = advance(lineup, tile, packed)
        verdict = program.verdict(report)
        done = np.flatnonzero(verdict.over[0] & (fight >= 0))
        queue.verdicts[fight[done]] = on_host(verdict)[done]
        if parameters.relaxing and len(done):
            state = program.unpack(np.asarray(tile)).state
            root = [part[:1] for part in (*state.position.parts, *state.orientation)]
            queue.last_poses[fight[done]] = np.concatenate([*root, state.angle])[:, 0, done].T
        fight[done] = -1
