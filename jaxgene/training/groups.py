"""Runs that share their batches, and do the host's work while the device fights."""

import contextlib
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.cohorts import Cohorts
from jaxgene.evolution.generation import Result, RunState, play
from jaxgene.evolution.metrics import measure
from jaxgene.games.unplaced import Unplaced
from jaxgene.sim import replays
from jaxgene.sim.arena import Arena
from jaxgene.store import storage
from jaxgene.training.signals import undisturbed
from jaxgene.training.timing import Stopwatch
from jaxgene.training.writer import Writer

Row = dict[str, Any]


class Runner(Cohorts):
    def __init__(self, state: RunState, writer: Writer | None) -> None:
        super().__init__(state)
        self.writer = writer  # host 0 alone has one
        self.written = state  # as far as it is on the disk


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
        self._unwritten: list[tuple[Runner, Result, Row, Callable[[], bytes]]] = []

    def turns(self) -> list[Generator[None, None, None]]:
        """For each cohort, a generator that yields whenever the device has its batch, so that
        another may use the host."""
        return list(map(self._turns, range(len(self._runners[0].parts))))

    def _turns(self, k: int) -> Generator[None, None, None]:
        while going := [runner for runner in self._runners if runner.goes_on(k)]:
            results = yield from self._generation(
                {r: play(r.parts[k], self._breeder) for r in going}
            )
            with undisturbed():
                ended = {r: r.take(k, results[r]) for r in going if not r.state.complete}
                laps = self._watch.lap(ended) if any(ended.values()) else []
                for (runner, own), timings in zip(ended.items(), laps, strict=False):
                    if own and runner.writer:
                        columns = zip(*[member.encoded for member in own.members], strict=True)
                        genotypes = self._breeder.meanwhile(storage.archive_of, *columns)
                        self._unwritten.append((runner, own, timings, genotypes))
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

    def _generation(self, games: dict[Runner, Any]) -> Generator[None, None, dict[Runner, Result]]:
        results = {}
        with self._watch.timing("breed_seconds"):
            asked = {runner: next(game) for runner, game in games.items()}
        while asked:
            outcomes = yield from self._fight(Unplaced.joined(list(asked.values())))
            ends = np.cumsum([len(fights.seats) for fights in asked.values()])
            with self._watch.timing("breed_seconds"):
                for runner, part in zip(list(asked), np.split(outcomes, ends[:-1]), strict=True):
                    part["creatures"] = (fights := asked.pop(runner)).seats
                    spheres = np.array([body.size for body in fights.creatures])[fights.seats]
                    self._watch.work[runner] += 1 + int(part["seconds"] @ spheres.sum(axis=1))
                    try:
                        asked[runner] = games[runner].send(part)
                    except StopIteration as ended:
                        results[runner] = ended.value
        return results

    def _fight(self, fights: Unplaced) -> Generator[None, None, np.ndarray]:
        with contextlib.ExitStack() as stack:
            with self._watch.timing("place_seconds"):
                finish = stack.enter_context(self._arena.fighting(fights))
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
            runner, result, timings, genotypes = self._unwritten[0]
            assert runner.writer
            stored = _fights_to_store(runner.state, self._arena, result)
            rows.append(measure(result) | timings)
            with undisturbed():
                del self._unwritten[0]  # a write that fails is not tried again
                runner.writer.commit(result, rows[-1], stored, genotypes())
                runner.written = runner.state
        return rows


def _fights_to_store(run: RunState, arena: Arena, result: Result) -> dict[int, bytes]:
    """The champion's best fight, now and then and at the end, to be watched anywhere."""
    every, generation = run.settings.output.trajectory_every, result.generation
    if not every or ((generation + 1) % every and not run.complete):
        return {}
    fight = replays.best_fight(result.outcomes, result.champion, len(result.members))
    if fight is None:
        return {}
    outcome = result.outcomes[fight]
    pair = [result.members[n] if n >= 0 else result.guests[-1 - n] for n in outcome["creatures"]]
    return {fight: replays.fight_to_store(arena, pair, outcome, generation)}
