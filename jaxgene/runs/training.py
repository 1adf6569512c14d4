"""The training loop: one or more runs side by side, on one or more hosts."""

import contextlib
import dataclasses
import json
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgene.arena.arena import Arena, Bouts
from jaxgene.arena.settings import Rules
from jaxgene.backends import Choice, check_choice, open_arena
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.generation import Lineage, Result, play
from jaxgene.evolution.metrics import measure
from jaxgene.evolution.paper import Paper
from jaxgene.evolution.strategy import Strategy
from jaxgene.genome.creature import Creature
from jaxgene.runs import replays, storage
from jaxgene.runs.jobs import Job
from jaxgene.runs.writer import Writer
from jaxgene.settings import Settings

Row = dict[str, Any]


class Step(NamedTuple):
    rows: list[Row]  # of the generations that were fought together
    left: int  # generations still to come; under a budget of fights, an estimate


class Training:
    """Opens the run folders, and refuses what it must, before JAX is started.

    The jobs must share their rules. Only the `leader`, host 0, touches the folders.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        resume: bool,
        strategy: Strategy | None = None,
        leader: bool = True,
        backend: Choice = "auto",
    ) -> None:
        self._jobs, self._strategy, self._backend = jobs, strategy or Paper(), backend
        for job in jobs:
            check_choice(backend, job.settings.physics)
        self._writers: list[Writer] = []
        with contextlib.ExitStack() as stack:
            for job in jobs if leader else ():
                self._writers.append(Writer(job, self._strategy, resume, len(jobs)))
                stack.callback(self._writers[-1].close)
            self._stack = stack.pop_all()

    def __enter__(self) -> "Training":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(
        self,
        report: Callable[[Step], None],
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
        lineages = self._share({i: lineage for i, lineage in started.items() if lineage})
        if not lineages:
            return
        if self._writers:
            announce(arena.describe())
        try:
            while going := [i for i, lineage in lineages.items() if not lineage.complete]:
                rows = self._step(arena, lineages, going)
                if self._writers:
                    report(Step(rows, max(lineage.left for lineage in lineages.values())))
        except BaseException:
            with contextlib.suppress(JaxgeneError):  # the disk may be what failed
                self._save(lineages)
            raise
        self._save(lineages)

    def _step(self, arena: Arena, lineages: dict[int, Lineage], going: list[int]) -> list[Row]:
        started, before = time.perf_counter(), arena.simulated_seconds
        results = play_together([lineages[i] for i in going], arena)
        rows = [measure(result) for result in results]
        seconds = time.perf_counter() - started
        timings = {
            "seconds": round(seconds, 4),
            "fights_per_second": round(sum(row["fights"] for row in rows) / seconds, 1),
            "simulated_seconds_per_second": round((arena.simulated_seconds - before) / seconds, 1),
        }
        rows = [row | timings for row in rows]
        for i, result, row in zip(going, results, rows, strict=True):
            spent = lineages[i].simulated + result.simulated
            after = lineages[i]._replace(snapshot=result.snapshot, simulated=spent)
            if self._writers:
                _keep_trajectory(self._writers[i], arena, result, after.complete)
            with _undisturbed():
                if self._writers:
                    self._writers[i].commit(result, row)
                lineages[i] = after
        return rows

    def _save(self, lineages: dict[int, Lineage]) -> None:
        with _undisturbed():
            for i, lineage in lineages.items() if self._writers else ():
                self._writers[i].checkpoint(lineage.snapshot)

    def _shared_rules(self) -> Rules:
        from jaxgene.backends import hosts

        mine = json.dumps(self._jobs[0].settings.model_dump()) if self._writers else ""
        return Settings(**json.loads(hosts.exchange(mine.encode())[0])).rules

    def _share(self, mine: dict[int, Lineage]) -> dict[int, Lineage]:
        """Host 0's lineages, on every host: the others may not see its disk."""
        from jaxgene.backends import hosts

        if hosts.rank()[1] == 1:
            return mine
        index = [
            (
                i,
                x.snapshot.generation,
                x.settings.model_dump(),
                x.simulated,
                [c.to_dict() for c in x.opponents],
            )
            for i, x in mine.items()
        ]
        shared = {}
        for i, generation, values, spent, others in json.loads(
            hosts.exchange(json.dumps(index).encode())[0]
        ):
            data = hosts.exchange(storage.to_bytes(mine[i].snapshot) if mine else b"")[0]
            snapshot, opponents = (
                storage.from_bytes(generation, data),
                map(Creature.from_dict, others),
            )
            shared[i] = Lineage(Settings(**values), self._strategy, snapshot, [*opponents], spent)
        return shared


def play_together(lineages: Sequence[Lineage], arena: Arena) -> list[Result]:
    """A generation of each, with their fights in shared batches."""
    games, results = dict(enumerate(map(play, lineages))), {}
    asked: dict[int, Bouts] = {i: next(game) for i, game in games.items()}
    while asked:
        offsets = np.cumsum([0, *(len(bouts.creatures) for bouts in asked.values())])
        outcomes = arena.fight(
            [creature for bouts in asked.values() for creature in bouts.creatures],
            np.concatenate([b.seats + at for b, at in zip(asked.values(), offsets, strict=False)]),
            np.concatenate([bouts.starts for bouts in asked.values()]),
        )
        parts = np.split(outcomes, np.cumsum([len(bouts.seats) for bouts in asked.values()])[:-1])
        for i, part in zip(list(asked), parts, strict=True):
            part["creatures"] = asked[i].seats
            try:
                asked[i] = games[i].send(part)
            except StopIteration as ended:
                results[i] = ended.value
                del asked[i]
    return [results[i] for i in games]


def _keep_trajectory(writer: Writer, arena: Arena, result: Result, last: bool) -> None:
    """Store the champion's best fight, now and then and at the end, to be watched anywhere."""
    every, generation = writer.settings.output.trajectory_every, result.generation
    if not every or ((generation + 1) % every and not last):
        return
    fight = replays.best_fight(result.outcomes, result.champion, len(result.members))
    if fight is not None:
        outcome = result.outcomes[fight]
        pair = [
            dataclasses.replace(result.members[n], name=f"member {n} of generation {generation}")
            if n >= 0
            else result.guests[-1 - n]
            for n in outcome["creatures"].tolist()
        ]
        trajectory = replays.record_creatures(arena, pair, outcome["start"])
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
