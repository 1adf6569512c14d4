"""The training loop: one or more runs side by side, on one or more hosts."""

import contextlib
import io
import json
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from jaxgene.arena.arena import Arena
from jaxgene.arena.settings import Rules
from jaxgene.backends import Choice, check_choice, open_arena
from jaxgene.evolution.generation import Lineage, Population, Result, run_generation
from jaxgene.evolution.metrics import measure
from jaxgene.evolution.schemes import Fitness, Scheme
from jaxgene.runs import checkpoints, replays
from jaxgene.runs.jobs import Job
from jaxgene.runs.writer import Writer
from jaxgene.settings import Settings

Row = dict[str, Any]


class Training:
    """Opens the run folders, and refuses what it must, before JAX is started.

    The jobs must share their rules. Only the `leader`, host 0, touches the folders.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        resume: bool,
        scheme: Scheme | None = None,
        fitness: Fitness | None = None,
        leader: bool = True,
        backend: Choice = "auto",
    ) -> None:
        self._jobs, self._custom, self._backend = jobs, (scheme, fitness), backend
        for job in jobs:
            check_choice(backend, job.settings.physics)
        given = {"scheme": scheme, "fitness": fitness}
        custom = {k: getattr(f, "__name__", type(f).__name__) for k, f in given.items() if f}
        self._writers: list[Writer] = []
        with contextlib.ExitStack() as stack:
            for job in jobs if leader else ():
                self._writers.append(Writer(job.out, job.settings, resume, custom, len(jobs)))
                stack.callback(self._writers[-1].close)
            self._stack = stack.pop_all()

    def __enter__(self) -> "Training":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(
        self,
        report: Callable[[list[Row]], None],
        announce: Callable[[str], None] = lambda device: None,
        threads: int | None = None,
    ) -> None:
        """Fight every generation that is left. The leader reports each batch's metrics."""
        from jaxgene.backends import devices

        # The arena comes first, so that a backend can set JAX up, and a run can record which it is.
        arena = open_arena(self._shared_rules(), self._backend, threads)
        machine = {"device": devices.device_kind(), "backend": arena.backend.name}
        with _undisturbed():
            started = {i: writer.start(machine) for i, writer in enumerate(self._writers)}
        lineages = self._share({i: population for i, population in started.items() if population})
        if not lineages:
            return
        if self._writers:
            announce(arena.describe())
        try:
            while going := [
                i for i, x in lineages.items() if x.population.generation < x.settings.generations
            ]:
                rows = self._step(arena, lineages, going)
                if self._writers:
                    report(rows)
        except KeyboardInterrupt:
            self._save(lineages)
            raise
        self._save(lineages)

    def _step(self, arena: Arena, lineages: dict[int, Lineage], going: list[int]) -> list[Row]:
        started, before = time.perf_counter(), arena.simulated_seconds
        results = run_generation([lineages[i] for i in going], arena.fight)
        rows = [measure(result) for result in results]
        seconds = time.perf_counter() - started
        timings = {
            "seconds": round(seconds, 4),
            "fights_per_second": round(sum(row["fights"] for row in rows) / seconds, 1),
            "simulated_seconds_per_second": round((arena.simulated_seconds - before) / seconds, 1),
        }
        rows = [row | timings for row in rows]
        for i, result, row in zip(going, results, rows, strict=True):
            if self._writers:
                _keep_trajectory(self._writers[i], arena, result)
            with _undisturbed():
                if self._writers:
                    self._writers[i].commit(result, row)
                lineages[i] = lineages[i]._replace(population=result.offspring)
        return rows

    def _save(self, lineages: dict[int, Lineage]) -> None:
        with _undisturbed():
            for i, lineage in lineages.items() if self._writers else ():
                self._writers[i].checkpoint(lineage.population)

    def _shared_rules(self) -> Rules:
        from jaxgene.backends import hosts

        mine = json.dumps(self._jobs[0].settings.model_dump()) if self._writers else ""
        return Settings(**json.loads(hosts.exchange(mine.encode())[0])).rules

    def _share(self, populations: dict[int, Population]) -> dict[int, Lineage]:
        """Host 0's settings and populations, on every host: the others may not see its disk."""
        from jaxgene.backends import hosts

        mine = {
            i: Lineage(self._jobs[i].settings, p, *self._custom) for i, p in populations.items()
        }
        if hosts.rank()[1] == 1:
            return mine
        index = [(i, x.population.generation, x.settings.model_dump()) for i, x in mine.items()]
        index = json.loads(hosts.exchange(json.dumps(index).encode())[0])
        shared = {}
        for i, generation, values in index:
            buffer, settings = io.BytesIO(), Settings(**values)
            if i in mine:
                np.savez(buffer, allow_pickle=False, **checkpoints.to_arrays(populations[i]))
            arrays = dict(np.load(io.BytesIO(hosts.exchange(buffer.getvalue())[0])))
            population = checkpoints.from_arrays(generation, arrays, settings)
            shared[i] = Lineage(settings, population, *self._custom)
        return shared


def _keep_trajectory(writer: Writer, arena: Arena, result: Result) -> None:
    """Store the champion's best fight, now and then and at the end, to be watched anywhere."""
    settings, population = writer.settings, result.fought
    every, generation = settings.output.trajectory_every, population.generation
    if not every or ((generation + 1) % every and generation + 1 < settings.generations):
        return
    fight = replays.best_fight(result.outcomes, result.champion, settings.population)
    if fight is not None:
        pair = [population.members[i].genotype for i in result.outcomes["creatures"][fight]]
        trajectory = replays.record_members(
            arena, settings, generation, pair, result.outcomes[fight]
        )
        trajectory.write_arrays(writer.layout.trajectory(generation, fight))


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until the block is done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) is not None]
    handlers = {n: signal.signal(n, lambda number, _: held.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])
