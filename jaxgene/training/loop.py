"""The training loop: one or more runs side by side, on one or more hosts."""

import contextlib
import gc
import json
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.analysis.live import Monitor
from jaxgene.core import own_code
from jaxgene.core.cores import core_count
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.generation import RunState
from jaxgene.evolution.hall import Hall
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.evolution.strategies.built_in import strategy_for
from jaxgene.evolution.strategies.paper import Paper, has_hall
from jaxgene.evolution.strategy import Strategy
from jaxgene.games import Game
from jaxgene.settings import Settings
from jaxgene.settings.rules import Rules
from jaxgene.sim.arena import Hosts
from jaxgene.sim.engines import Choice, check_choice, open_arena
from jaxgene.store import storage
from jaxgene.store.agents import fighter_from
from jaxgene.store.checks import Check
from jaxgene.training import validation
from jaxgene.training.groups import Row, RunGroup, Runner
from jaxgene.training.jobs import Job
from jaxgene.training.signals import undisturbed
from jaxgene.training.timing import Stopwatch
from jaxgene.training.writer import Writer

_CHAMPIONS_AT_ONCE = 64


class Step(NamedTuple):
    rows: list[Row]  # of the generations that were fought together
    last: int  # the generation that will end the training; under a budget of fights, an estimate
    checks: dict[Path, Check]  # the latest check of progress, of each run that has had one
    game: Game  # of the rows


class Training:
    """Opens the run folders, and refuses what it must, before JAX is started.

    Only the `leader`, host 0, touches the folders.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        resume: bool,
        strategy: Strategy | None = None,
        leader: bool = True,
        backend: Choice = "auto",
        threads: int | None = None,
        mutation: Mutation | None = None,
    ) -> None:
        jobs, self._mutation = [job._replace(mutation=mutation) for job in jobs], mutation
        self._jobs, self._strategy, self._backend = jobs, strategy or Paper(), backend
        self._threads, self._workers = threads, min(threads or core_count(), core_count())
        for job in jobs:
            check_choice(backend, job.settings.physics)
        self._writers: list[Writer] = []
        with contextlib.ExitStack() as stack:
            for job in validation.with_creatures(jobs) if leader else ():
                self._writers.append(Writer(job, self._strategy, resume, len(jobs), self._workers))
                stack.callback(self._writers[-1].close)
            self._stack = stack.pop_all()

    def __enter__(self) -> "Training":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def asked_to_stop(self) -> bool:
        """Takes the requests that have been left in its folders."""
        return any([writer.asked_to_stop() for writer in self._writers])

    def run(
        self,
        report: Callable[[Step], None],
        announce: Callable[[str], None] = lambda device: None,
    ) -> None:
        """Fight every generation that is left. The leader reports each batch's metrics."""
        from jaxgene.sim.machine import devices
        from jaxgene.training import hosts

        # Arenas come first, so that a backend can set JAX up, and a run can record which it is.
        sharing = Hosts(*hosts.rank(), hosts.exchange)
        rules = [job.settings.rules for job in self._jobs]
        if sharing.total > 1:
            self._check_alike(sharing)
            asked = _from_leader(sharing, [job.settings.model_dump() for job in self._jobs])
            rules = [Settings(**values).rules for values in asked]
        arenas = {
            each: open_arena(each, self._backend, self._threads, sharing)
            for each in dict.fromkeys(rules)
        }
        for writer, own_rules in zip(self._writers, rules, strict=False):
            arenas[own_rules].admit([*writer.founders, *writer.opponents])
            writer.check_own_code()
        started = {}
        with undisturbed():
            for i, writer in enumerate(self._writers):
                backend = arenas[rules[i]].backend.name
                if state := writer.start({"device": devices.device_kind(), "backend": backend}):
                    started[i] = state
                    own = open_arena(rules[i], self._backend, self._threads)
                    waiting = 0 if devices.on_cpu() else len(self._writers)
                    writer.monitor = Monitor(writer.layout, own, waiting, sharing.total)
        runners = [
            Runner(state, self._writers[i] if self._writers else None)
            for i, state in self._share(sharing, started).items()
        ]
        if runners and self._writers:
            announce(" and ".join(dict.fromkeys(arena.describe() for arena in arenas.values())))

        def tell(game: Game, rows: list[Row]) -> None:
            begun = (runner.written for runner in runners if runner.written.snapshot.generation)
            watched = {w.layout.path: w.monitor.checks for w in self._writers if w.monitor}
            checks = {path: made[-1] for path, made in watched.items() if made}
            report(Step(rows, max(state.last for state in begun), checks, game))
            if self.asked_to_stop():
                raise KeyboardInterrupt

        work = Counter[object]()
        creatures = sum(runner.state.settings.population for runner in runners)
        breeder = Breeder(self._workers, self._mutation)
        with contextlib.closing(breeder), _collecting_less(creatures):
            groups = [
                RunGroup(
                    group,
                    arenas[shared],
                    breeder,
                    Stopwatch(arenas.values(), work),
                    partial(tell, shared.game),
                )
                for shared, group in _run_groups(runners)
            ]
            _take_turns(groups)

    def _check_alike(self, hosts: Hosts) -> None:
        """Every host breeds for itself, so with other code they would part ways unseen."""
        code = self._strategy, getattr(self._strategy, "fitness", None), self._mutation
        mine = [(own_code.name_of(each), own_code.values_of(each)) for each in code]
        if len(set(hosts.exchange(json.dumps(mine).encode()))) > 1:
            raise JaxgeneError(
                "the hosts were given different code. Give each the same --strategy, --fitness and "
                "--mutate."
            )

    def _share(self, hosts: Hosts, mine: dict[int, RunState]) -> dict[int, RunState]:
        """Host 0's runs, on every host: the others may not see its disk."""
        if hosts.total == 1:
            return mine
        index, shared = [], {}
        for i, (settings, _, snapshot, opponents, spent, *_) in mine.items():
            others = [creature.to_dict() for creature in opponents]
            index.append((i, snapshot.generation, settings.model_dump(), spent, others))
        for i, generation, values, spent, others in _from_leader(hosts, index):
            data = hosts.exchange(storage.to_bytes(mine[i].snapshot) if mine else b"")[0]
            settings, snapshot = Settings(**values), storage.from_bytes(generation, data)
            opponents = list(map(fighter_from, others))
            strategy = strategy_for(self._strategy, settings)
            if has_hall(strategy, settings):
                hall = _share_hall(hosts, mine[i].snapshot.hall if mine else None, generation)
                snapshot = snapshot._replace(hall=hall)
            shared[i] = RunState(settings, strategy, snapshot, opponents, spent)
        return shared


def _share_hall(hosts: Hosts, mine: Hall | None, generations: int) -> Hall:
    """Host 0's, a few champions at a time."""
    hall = Hall()
    for first in range(0, generations, _CHAMPIONS_AT_ONCE):
        part = range(generations)[first : first + _CHAMPIONS_AT_ONCE]
        records = _from_leader(hosts, mine and [mine.record(g).hex() for g in part])
        for generation, record in zip(part, records, strict=True):
            hall.put(generation, bytes.fromhex(record))
    return hall


def _from_leader(hosts: Hosts, mine: Any) -> Any:
    """Host 0's value, by way of JSON. Every host must call this."""
    return json.loads(hosts.exchange(json.dumps(mine).encode())[0])


def _run_groups(runners: list[Runner]) -> list[tuple[Rules, list[Runner]]]:
    """Those of one arena share batches. Unless their cohorts take turns, there are two groups if
    there can be, so that one fights while the other breeds."""
    groups: dict[tuple[Rules, int], list[Runner]] = {}
    for runner in runners:
        groups.setdefault((runner.state.settings.rules, len(runner.parts)), []).append(runner)
    ways = 2 if len(groups) == 1 < len(runners) and len(runners[0].parts) == 1 else 1
    return [(rules, own[k::ways]) for (rules, _), own in groups.items() for k in range(ways)]


def _take_turns(groups: list[RunGroup]) -> None:
    """In a fixed order, which every host follows alike. However it ends, all are saved."""
    waiting = deque(turns for group in groups for turns in group.turns())
    try:
        while waiting:
            if next(waiting[0], "over"):
                waiting.popleft()
            else:
                waiting.rotate(-1)
    except BaseException:
        with undisturbed():
            for turns in waiting:
                turns.close()
            for group in groups:
                with contextlib.suppress(JaxgeneError):  # the disk may be what failed
                    group.save()
        raise
    for group in groups:
        group.save()


@contextlib.contextmanager
def _collecting_less(creatures: int) -> Iterator[None]:
    """Python would search all of JAX's objects for garbage every few generations, and a large
    population several times in each."""
    ours, thresholds = not gc.get_freeze_count(), gc.get_threshold()
    if ours:
        gc.freeze()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 32 * creatures))  # 0 is off
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if ours:
            gc.unfreeze()
