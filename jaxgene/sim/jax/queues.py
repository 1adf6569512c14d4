"""A batch as queues of fights, one a size class, from which lanes are filled."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from jaxgene.games.combat import VERDICT
from jaxgene.games.poses import padded
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.phenotype.pack import searches
from jaxgene.sim.backend import Batch
from jaxgene.sim.jax import rollout
from jaxgene.sim.jax.config import own_options
from jaxgene.sim.jax.rollout import Lineup

SIZE_CLASSES = np.array([4, 6, 8, 10, 13, 16, 24, 32])


def size_class(spheres: Any) -> Any:
    """The padded size. It follows from a fight's own creatures, since padding changes rounding."""
    return SIZE_CLASSES[np.searchsorted(SIZE_CLASSES, spheres)]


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


def in_threads(
    function: Callable[[Any], Any], items: list, threads: int, stop: threading.Event
) -> None:
    """If one fails, the rest are told to `stop`."""
    pool = ThreadPoolExecutor(threads)
    try:
        list(pool.map(own_options()(function), items))
    except BaseException:
        stop.set()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
