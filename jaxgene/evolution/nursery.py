"""Breeding, developing and packing on every core.

A brood is bred in litters, each from a stream of its own, so the number of workers changes nothing.
"""

import contextlib
import os
import queue
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution import breed, litters
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.member import FOUNDER, Member
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype
from jaxgene.settings import Settings

SMALL_BROOD = 128  # up to this is bred in turn from one stream, which workers would not speed up
_MOST_A_MESSAGE = 16  # litters
# Not `multiprocessing`, which would run the user's script again, or fork a process that runs JAX.
_START = "import sys; sys.path[:] = sys.argv[1:]; import jaxgene.evolution.litters as m; m.serve()"


class WorkerLostError(JaxgeneError):
    exit_code = 1


class Nursery:
    """Its workers start with the first large brood. They end when their input does, and so with
    this process."""

    def __init__(self, workers: int = 1) -> None:
        self._count, self._threads = workers, ThreadPoolExecutor(workers)
        self._workers: list[subprocess.Popen[bytes]] = []
        self._idle = queue.SimpleQueue[subprocess.Popen[bytes]]()

    def found(self, settings: Settings, founders: Sequence[Genotype] = ()) -> list[Member]:
        """Generation 0: the founders and mutants of them, or else small random creatures."""
        given = [Member(each, body=settings.body) for each in founders]
        matings: list[Mating] = [
            (given[k % len(given)],) if given else ()
            for k in range(len(given), settings.population)
        ]
        born = self.raise_all(matings, settings, Random(f"{settings.seed}/founders"))
        return given + [Member.of(c, operator=FOUNDER, unchanged=False, sources=()) for c in born]

    def breed(
        self, groups: Sequence[Sequence[Creature]], settings: Settings, rng: Random
    ) -> list[list[Member]]:
        """For each group of parents, one offspring a parent."""
        if sum(map(len, groups)) <= SMALL_BROOD:
            return [self.raise_all(breed.pair_off(g, settings, rng), settings, rng) for g in groups]
        matings = [mating for group in groups for mating in breed.pair_off(group, settings, rng)]
        born = iter(self.raise_all(matings, settings, rng))
        return [[next(born) for _ in group] for group in groups]

    def raise_all(self, matings: Sequence[Mating], settings: Settings, rng: Random) -> list[Member]:
        if len(matings) <= SMALL_BROOD:
            return [breed.offspring(mating, settings, rng) for mating in matings]
        seed = rng.getrandbits(64) << 32
        if self._count == 1:
            return litters.breed_litters(matings, seed, settings)
        self._start()
        share = len(matings) // (litters.SIZE * 4 * self._count)
        step = litters.SIZE * min(max(share, 1), _MOST_A_MESSAGE)
        values, sent = settings.model_dump_json(), []
        for first in range(0, len(matings), step):
            order = litters.Order(matings[first : first + step], seed + first, values)
            sent.append((order, self._threads.submit(self._exchange, order.message)))
        return [child for order, reply in sent for child in order.read(reply.result(), settings)]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            with contextlib.suppress(BrokenPipeError), worker:
                pass

    def _start(self) -> None:
        while len(self._workers) < self._count:
            worker = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the trainer
            )
            self._workers.append(worker)
            self._idle.put(worker)

    def _exchange(self, message: bytes) -> bytes:
        worker = self._idle.get()
        assert worker.stdin and worker.stdout
        try:
            litters.send(worker.stdin, message)
            return litters.receive(worker.stdout)
        except (OSError, EOFError):
            raise WorkerLostError(
                f"a breeding worker was lost (exit code {worker.wait()}), perhaps for want of "
                "memory. Resume the run, with fewer --threads if it happens again."
            ) from None
        finally:
            self._idle.put(worker)
