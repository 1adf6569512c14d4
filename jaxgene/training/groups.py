"""Runs that share their batches, and do the host's work while the device fights."""

import contextlib
import dataclasses
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.generation import Lineage, Result, play
from jaxgene.evolution.metrics import measure
from jaxgene.games.bouts import Bouts
from jaxgene.sim.arena import Arena
from jaxgene.store import replays
from jaxgene.training.signals import undisturbed
from jaxgene.training.timing import Stopwatch
from jaxgene.training.writer import Writer

Row = dict[str, Any]


@dataclasses.dataclass(eq=False)
class Runner:
    lineage: Lineage  # as far as it has been played
    writer: Writer | None  # host 0 alone has one
    written: Lineage  # as far as it is on the disk


class RunGroup:
    """A generation is written while the next one's first batch is fought."""

    def __init__(
        self,
        runners: list[Runner],
        arena: Arena,
        breeder: Breeder,
        stopwatch: Stopwatch,
        report: Callable[[list[Row]], None],
    ) -> None:
        self._runners, self._arena, self._breeder = runners, arena, breeder
        self._watch, self._report = stopwatch, report
        self._unwritten: list[tuple[Runner, Result, Row]] = []

    def turns(self) -> Generator[None, None, None]:
        """Yields whenever the device has a batch, so that another group may use the host."""
        while going := [runner for runner in self._runners if not runner.lineage.complete]:
            results = yield from self._generation(going)
            timings = self._watch.lap()
            with undisturbed():
                for runner in going:
                    result, lineage = results[runner], runner.lineage
                    spent = lineage.simulated + result.simulated
                    runner.lineage = lineage._replace(snapshot=result.snapshot, simulated=spent)
                    self._unwritten += [(runner, result, timings)] * bool(runner.writer)
        self._write_and_report()

    def save(self) -> None:
        """Write what has been played, and a checkpoint of it."""
        with undisturbed():
            try:
                self._write()
            finally:
                for runner in self._runners:
                    if runner.writer:
                        runner.writer.checkpoint(runner.written.snapshot)

    def _generation(self, going: list[Runner]) -> Generator[None, None, dict[Runner, Result]]:
        games, results = {runner: play(runner.lineage, self._breeder) for runner in going}, {}
        with self._watch.timing("breed_seconds"):
            asked = {runner: next(game) for runner, game in games.items()}
        while asked:
            outcomes = yield from self._fight(Bouts.joined(list(asked.values())))
            ends = np.cumsum([len(bouts.seats) for bouts in asked.values()])
            with self._watch.timing("breed_seconds"):
                for runner, part in zip(list(asked), np.split(outcomes, ends[:-1]), strict=True):
                    part["creatures"] = asked.pop(runner).seats
                    try:
                        asked[runner] = games[runner].send(part)
                    except StopIteration as ended:
                        results[runner] = ended.value
        return results

    def _fight(self, bouts: Bouts) -> Generator[None, None, np.ndarray]:
        with contextlib.ExitStack() as stack:
            with self._watch.timing("place_seconds"):
                finish = stack.enter_context(self._arena.fighting(bouts))
            self._write_and_report()
            yield
            with self._watch.timing("wait_seconds"):
                return finish()

    def _write_and_report(self) -> None:
        with self._watch.timing("write_seconds"):
            rows = self._write()
        if rows:
            self._report(rows)

    def _write(self) -> list[Row]:
        rows = []
        while self._unwritten:
            runner, result, timings = self._unwritten[0]
            assert runner.writer
            fights = _fights_to_store(runner.lineage, self._arena, result)
            rows.append(measure(result) | timings)
            with undisturbed():
                del self._unwritten[0]  # a write that fails is not tried again
                runner.writer.commit(result, rows[-1], fights)
                runner.written = runner.lineage
        return rows


def _fights_to_store(lineage: Lineage, arena: Arena, result: Result) -> dict[int, bytes]:
    """The champion's best fight, now and then and at the end, to be watched anywhere."""
    every, generation = lineage.settings.output.trajectory_every, result.generation
    if not every or ((generation + 1) % every and not lineage.complete):
        return {}
    fight = replays.best_fight(result.outcomes, result.champion, len(result.members))
    if fight is None:
        return {}
    outcome = result.outcomes[fight]
    pair = [result.members[n] if n >= 0 else result.guests[-1 - n] for n in outcome["creatures"]]
    return {fight: replays.fight_to_store(arena, pair, outcome, generation)}
