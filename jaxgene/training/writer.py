"""Writing a run folder so that it can be cut off at any moment.

A run exists once `run.json` does, and a generation once its history file does. Its champion and
stored fight are written before that. Its row of metrics and its checkpoint follow, and a resume
makes good whatever is missing. It deletes no generation that exists.
"""

import contextlib
import logging
import os
import time
from typing import Any

from jaxgene.analysis import integrity
from jaxgene.analysis.live import Monitor
from jaxgene.core import checksums, files, own_code
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.core.own_code import name_of
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.generation import Result, RunState, begin
from jaxgene.evolution.hall import Hall
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.evolution.strategies.built_in import strategy_for
from jaxgene.evolution.strategies.paper import Paper, has_hall
from jaxgene.evolution.strategy import Strategy
from jaxgene.games import identity
from jaxgene.genome.creature import FORMAT_VERSION as CREATURE_VERSION
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings
from jaxgene.settings.unused import warn_of_idle
from jaxgene.store import checks, contents, history, info, storage, superseded
from jaxgene.store.checkpoints import Checkpoints
from jaxgene.store.history import Row, simulated
from jaxgene.store.lock import lock
from jaxgene.store.run import Run
from jaxgene.training import repeating, validation
from jaxgene.training.jobs import Job
from jaxgene.training.timing import TIMINGS

log = logging.getLogger(__name__)
_CHECKPOINT_TIME_SHARE = 0.02
_LONGEST_WAIT = 600  # s, or one save that stalls would put off the next by hours


class Writer:
    """Holds the folder's lock from its creation until `close`."""

    def __init__(self, job: Job, strategy: Strategy, resume: bool, runs: int, workers: int) -> None:
        """`runs` train side by side, and share the time that is set aside for checkpoints.
        `workers` make the founders."""
        self.layout, self.settings = Layout(job.out), job.settings
        self._job, self._workers = job, workers
        self._strategy = strategy_for(strategy, job.settings)
        given = vars(strategy) if isinstance(strategy, Paper) else {"strategy": strategy}
        given = given | {"mutate": job.mutation}
        self._name = self.layout.run_name
        self._custom = {role: name_of(thing) for role, thing in given.items() if thing is not None}
        self._made_with = _made_with(given, job.settings)
        self._checkpoints = Checkpoints(self.layout.checkpoints)
        self._saved, self._next_save = -1, 0.0
        self._time_share = _CHECKPOINT_TIME_SHARE / runs
        self._board: Any = None
        self.monitor: Monitor | None = None  # the loop gives it one, once there is an arena
        self._origin: dict[str, str] = {}  # for `run.json`, if this writer makes generation 0
        # While finished generations are fought again: the run as it was found, and those of them
        # whose history is damaged.
        self._earlier: Run | None = None
        self._unsound: set[int] = set()
        run = validation.check_folder(job, self._custom, self._made_with, resume)
        # Founders are found before the folder is made, so that a bad one leaves nothing behind.
        self.opponents = validation.opponents_of(job, run)
        self.founders: list[Creature] = []  # those that were named, if it makes generation 0
        self._first = None if run else self._begin()
        with lock(self.layout) as held:  # and checked again, now that nobody else can begin
            self._run = validation.check_folder(job, self._custom, self._made_with, resume)
            self.asked_to_stop()  # which was meant for an earlier trainer
            self._lock = held.pop_all()

    def asked_to_stop(self) -> bool:
        """Takes the request."""
        with contextlib.suppress(OSError):
            self.layout.stop.unlink()
            return True
        return False

    def _begin(self) -> Snapshot:
        warn_of_idle(self.settings, self._custom)
        given = self.founders = validation.founders_of(self._job)
        self._origin = {"founders": contents.of_founders(given)} if given else {}
        with contextlib.closing(Breeder(self._workers, self._job.mutation)) as breeder:
            founders = breeder.founders(self.settings, given)
            return begin(
                self.settings, self._strategy, founders, self.opponents, breeder, self._name
            )

    def check_own_code(self) -> None:
        """That the user's code goes on as it began. It writes nothing."""
        if not (run := self._run) or not run.own_code:
            return

        def state_at(generation: int) -> RunState:
            snapshot = self._with_hall(run, self._checkpoints.snapshot(generation, run.settings))
            return RunState(run.settings, self._strategy, snapshot, self.opponents, 0, self._name)

        with contextlib.closing(Breeder(self._workers, self._job.mutation)) as breeder:
            repeating.check_results(run, state_at, breeder)

    def _with_hall(self, run: Run, snapshot: Snapshot) -> Snapshot:
        if not has_hall(self._strategy, self.settings):
            return snapshot
        hall = Hall()
        for generation in range(snapshot.generation):
            hall.keep(generation, run.champion(generation))
        return snapshot._replace(hall=hall)

    def start(self, machine: dict[str, str]) -> RunState | None:
        """The generation to fight next, or None if the run has all that were asked for. `machine`
        names the device and the backend."""
        run, self._run, settings = self._run, None, self.settings
        self._remove_drafts()
        rows = run.metrics if run else []
        new = {"version": info.FORMAT_VERSION, "custom": self._custom, "history": []}
        new |= {"creature_version": CREATURE_VERSION, "made_with": self._made_with}
        known = run.info if run else new
        if run and _ends(settings, rows):
            if _ends(settings, rows[:-1]):
                log.warning("%s already has %d generations.", self.layout.path, len(rows))
                settings = run.settings
            self._tidy(run)
            self._describe(known, settings, len(rows))
            return None
        snapshot = self._restore(run) if run else self._first or self._begin()
        if run:
            self._step_back(run, snapshot.generation)
            self._tidy(run)
            snapshot = self._with_hall(run, snapshot)
        self._known, self._machine = known, machine
        self._take_over(len(rows))
        self.checkpoint(snapshot)
        self._first, self._next_save = None, 0.0
        spent = sum(map(simulated, rows[: snapshot.generation]))
        return RunState(settings, self._strategy, snapshot, self.opponents, spent, self._name)

    def _step_back(self, run: Run, generation: int) -> None:
        if generation < run.generations:
            log.warning(
                "%s has finished generation %d, but must go on from the start of %d. Those in "
                "between are fought again, and their records stay.",
                *(run.path, run.generations - 1, generation),
            )
            self._earlier = run
            self._unsound = integrity.unsound_histories(run, range(generation, run.generations))

    def _take_over(self, generation: int) -> None:
        """The records from that generation on will be this machine's."""
        self._known = info.with_machine(self._known, generation, self._machine, self.layout.path)
        self._describe(self._known, self.settings, generation)

    def _describe(self, known: info.Info, settings: Settings, generation: int) -> None:
        layout = self.layout
        kept = {layout.opponent(k): c.to_json().encode() for k, c in enumerate(self.opponents)}
        more = {
            "seeds": sorted({*known.get("seeds", ()), *self._job.seeds}),
            "checksums_from": min(known.get("checksums_from", generation), generation),
            "files": {layout.name(path): checksums.of(data) for path, data in kept.items()},
        }
        info.write(layout, known | self._origin | more, settings)
        for path, data in kept.items():
            files.write(path, data)

    def _restore(self, run: Run) -> Snapshot:
        if snapshot := self._checkpoints.restore(self.settings, run.generations):
            self._saved = snapshot.generation
            return snapshot
        if not run.generations:
            return self._begin()
        if not isinstance(self._strategy, Paper):
            raise JaxgeneError(
                f"{run.path} has no usable checkpoint, and only that holds the state of "
                f"{name_of(self._strategy)}. Restore one from a copy, or start a new run."
            )
        generation = run.generations - 1
        log.warning("No checkpoint is usable. Going on from generation %d's history.", generation)
        past = range(generation)[-1:]
        champions = storage.genotypes_of(
            [run.champion(g, s) for g in past for s in run.species or [None]]
        )
        arrays = run.read(generation, "genotypes", "parents", "operator", "unchanged")
        return storage.paper_snapshot(
            generation, arrays | {"champions": champions}, run.settings.body, bool(run.species)
        )

    def _tidy(self, run: Run) -> None:
        """Mend the finished generations, and clear away what there is of an unfinished one."""
        layout, count = self.layout, run.generations
        integrity.mend(run, sorted(set(range(count)) - self._unsound))
        if max(superseded.histories(layout), default=0) > count:
            superseded.set_aside(run, count, f"{run.path} has lost generation {count}")
        files.write(layout.metrics, history.metrics_file(run.metrics))
        with files.writing(layout.path):
            for path in (layout.champion(count), *layout.stored_fights().get(count, ())):
                path.unlink(missing_ok=True)
        self._checkpoints.tidy()

    def _remove_drafts(self) -> None:
        """The files that a killed trainer was writing, even before its run had begun."""
        with files.writing(self.layout.path):
            for folder in ("history", "champions", "opponents", "trajectories", "."):
                for path in (self.layout.path / folder).glob(".*"):
                    if files.DRAFT.fullmatch(path.name) and path.suffix != ".html":  # a report's
                        path.unlink(missing_ok=True)

    def commit(self, result: Result, row: Row, fights: dict[int, bytes], genotypes: bytes) -> None:
        """`fights` are the trajectories to store, by their numbers. See `history.to_bytes` for the
        `genotypes`."""
        layout, generation = self.layout, result.generation
        if stored := self._repeated(result, row):
            if generation in self._unsound:
                self._write_records(result, stored, fights, genotypes)
        else:
            check = self.monitor.before(row) if self.monitor else None
            if self.settings.output.tensorboard:
                self._log_scalars(row, check)
            self._write_records(result, row, fights, genotypes)
            with files.writing(layout.metrics), layout.metrics.open("ab") as file:
                file.write(history.metrics_file([row]))
                file.flush()
                os.fsync(file.fileno())
        if time.monotonic() >= self._next_save:
            self.checkpoint(result.snapshot)

    def _repeated(self, result: Result, row: Row) -> Row | None:
        """Its stored row, if that generation was finished before, and has ended as it did then."""
        run, generation = self._earlier, result.generation
        if run and generation < run.generations:
            stored = run.metrics[generation]
            same = all(
                stored.get(k, value) == value for k, value in row.items() if k not in TIMINGS
            )
            if same and (generation in self._unsound or superseded.is_as_stored(run, result)):
                return stored
            cause = f"{run.path} takes another course than it did before"
            superseded.set_aside(run, generation, cause)
            self._take_over(generation)
        self._earlier = None
        return None

    def _write_records(
        self, result: Result, row: Row, fights: dict[int, bytes], genotypes: bytes
    ) -> None:
        layout, generation = self.layout, result.generation
        champion = result.members[result.champion].genotype
        beside = {layout.trajectory(generation, number): data for number, data in fights.items()}
        beside[layout.champion(generation)] = history.champion_file(
            champion, generation, self.settings, self._known
        )
        for path, data in beside.items():
            files.write(path, data)
        named = {layout.name(path): data for path, data in beside.items()}
        files.write(layout.history(generation), history.to_bytes(result, row, named, genotypes))

    def checkpoint(self, snapshot: Snapshot) -> None:
        """`commit` does this as often as it can within a small share of the run's time."""
        if snapshot.generation != self._saved:
            started = time.monotonic()
            self._checkpoints.save(snapshot, self.settings.output.keep_checkpoints)
            self._saved = snapshot.generation
            wait = (time.monotonic() - started) / self._time_share
            self._next_save = started + min(wait, _LONGEST_WAIT)

    def _log_scalars(self, row: Row, check: checks.Check | None) -> None:
        from tensorboardX import SummaryWriter

        folder, step = self.layout.path / "tensorboard", row["generation"]
        with files.writing(folder):
            # A file is named by the second in which it began, which two resumes can share.
            self._board = self._board or SummaryWriter(
                str(folder), purge_step=step, filename_suffix=f".{step:08d}"
            )
            for name, value in (row | (checks.scalars(check) if check else {})).items():
                self._board.add_scalar(name, value, step)
            if check:
                self._board.add_text("progress", check.sentence, step)
            self._board.flush()

    def close(self) -> None:
        with self._lock:
            if self._board:
                self._board.close()


def _made_with(given: dict[str, Any], settings: Settings) -> dict[str, dict[str, Any]]:
    """For each role that the user's own code takes: its plain `values`, and its `code`'s checksum.
    A game's ID stands for that."""
    found: dict[str, dict[str, Any]] = {
        role: {"values": own_code.values_of(thing), "code": own_code.code_checksum(thing)}
        for role, thing in given.items()
        if thing is not None
    }
    if game_id := settings.arena.game_id:
        found["game"] = {"values": identity.values_of(settings.rules.game), "code": game_id[:6]}
    return found


def _ends(settings: Settings, rows: list[Row]) -> bool:
    return settings.ends_at(len(rows), sum(map(simulated, rows)))
