"""Writing a run folder so that it can be cut off at any moment.

A generation exists once its history file does, and its champion is written before that. Its row of
metrics and its checkpoint follow, and a resume makes good whatever of those is missing.
"""

import contextlib
import dataclasses
import json
import logging
import os
import platform
import time
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import numpy as np

import jaxgene
from jaxgene.arena.world import PHYSICS_VERSION
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.breed import BREEDING_VERSION
from jaxgene.evolution.built_in import strategy_for
from jaxgene.evolution.generation import Lineage, Result, begin, name_of
from jaxgene.evolution.nursery import Nursery
from jaxgene.evolution.paper import Paper
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.evolution.strategy import Strategy
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import grow
from jaxgene.runs import checkpoints, names, storage
from jaxgene.runs.jobs import Job
from jaxgene.runs.lock import lock
from jaxgene.runs.run import FORMAT_VERSION, Layout, Run, simulated
from jaxgene.settings import OutputSettings

log = logging.getLogger(__name__)
_CHECKPOINT_TIME_SHARE = 0.02
_MAY_CHANGE = {"generations", "fights", *OutputSettings.model_fields}
_OWN_BEFORE_CONFIG = {".lock", "run.json", "checkpoints", "damaged-checkpoints", "opponents"}


class Writer:
    """Holds the folder's lock from its creation until `close`."""

    def __init__(self, job: Job, strategy: Strategy, resume: bool, runs: int, workers: int) -> None:
        """`runs` train side by side, and share the time that is set aside for checkpoints.
        `workers` make the founders."""
        path, settings = job.out, job.settings
        self.layout, self.settings = Layout(path), settings
        self._job, self._strategy, self._workers = job, strategy_for(strategy, settings), workers
        given = vars(strategy) if isinstance(strategy, Paper) else {"strategy": strategy}
        self._custom = {role: name_of(thing) for role, thing in given.items() if thing is not None}
        self._checkpoints = checkpoints.Checkpoints(
            self.layout.checkpoints, settings.output.keep_checkpoints
        )
        self._saved, self._next_save = -1, 0.0
        self._time_share = _CHECKPOINT_TIME_SHARE / runs
        self._board: Any = None
        self._check(resume)
        # Founders are found before the folder is made, so that a bad one leaves nothing behind.
        self._opponents = self._find_opponents()
        first = None if self.layout.config.exists() else self._begin()
        self._lock = lock(path)
        try:
            self._check(resume)
            self._first = first if not self.layout.config.exists() else None
        except BaseException:
            self.close()
            raise

    def _check(self, resume: bool) -> None:
        path = self.layout.path
        if not self.layout.config.exists():
            strangers = [p.name for p in path.glob("*") if p.name not in _OWN_BEFORE_CONFIG]
            if any(not name.startswith(".") for name in strangers) or (
                any((path / name).exists() for name in ("checkpoints", "opponents"))
                and not (path / ".lock").exists()
            ):
                raise JaxgeneError(
                    f"{path} holds files that are not a run's. Choose another --out."
                )
            return
        if not resume:
            raise JaxgeneError(
                f"{path} already holds a run. Add --resume to go on with it, or choose "
                "another --out."
            )
        run = Run(path)
        changes = run.settings.differences(self.settings).items()
        found = [
            f"{k} is {old!r}, not {new!r}" for k, (old, new) in changes if k not in _MAY_CHANGE
        ]
        if run.info["custom"] != self._custom:
            found.append(f"the Python functions are {run.info['custom']}, not {self._custom}")
        if found:
            raise JaxgeneError(
                f"{path} was started with other settings: there, {'; '.join(found)}. Resume "
                "without those changes, or start a new run from it with `jaxgene branch`."
            )

    def _find_opponents(self) -> Sequence[Creature]:
        given = self._job.opponents
        if self.layout.config.exists():
            stored = Run(self.layout.path).opponents
            if given and [c.genotype for c in given] != [c.genotype for c in stored]:
                raise JaxgeneError(
                    f"{self.layout.path} was started with other opponents of those names. Resume "
                    "without giving them."
                )
            return stored
        opponents = given or [names.load(name) for name in self.settings.opponents]
        for creature in opponents:
            grow(creature)
        return opponents

    def _begin(self) -> Snapshot:
        settings = self.settings
        given = self._job.founders or [c for n in settings.founders for c in names.load_all(n)]
        for creature in given:
            grow(dataclasses.replace(creature, body=settings.body))
        with contextlib.closing(Nursery(self._workers)) as nursery:
            founders = nursery.found(settings, [creature.genotype for creature in given])
        return begin(settings, self._strategy, founders, self._opponents)

    def start(self, machine: dict[str, str]) -> Lineage | None:
        """The generation to fight next, or None if the run has all that were asked for. `machine`
        names the device and the backend."""
        info = {"version": FORMAT_VERSION, "custom": self._custom, "history": []}
        rows: list[dict[str, Any]] = []
        if snapshot := self._first:
            for number, opponent in enumerate(self._opponents):
                opponent.save(self.layout.opponent(number))
            self.checkpoint(snapshot)
        else:
            info, rows = self.layout.read_info(), self.layout.read_metrics()
            if self.settings.ends_at(len(rows), sum(map(simulated, rows))):
                self._write_metrics(rows)
                if not self.settings.ends_at(len(rows) - 1, sum(map(simulated, rows[:-1]))):
                    self.settings.save(self.layout.config)
                return None
            snapshot = self._restore(len(rows))
            self._rewind(rows, snapshot.generation)
        self._note_machine(info, snapshot.generation, machine)
        self.settings.save(self.layout.config)
        self._next_save = 0.0
        spent = sum(map(simulated, rows[: snapshot.generation]))
        return Lineage(self.settings, self._strategy, snapshot, self._opponents, spent)

    def _restore(self, fought: int) -> Snapshot:
        if snapshot := self._checkpoints.restore(self.settings, fought):
            self._saved = snapshot.generation
            return snapshot
        if not fought:
            return self._begin()
        if not isinstance(self._strategy, Paper):
            raise JaxgeneError(
                f"{self.layout.path} has no usable checkpoint, and only that holds the state of "
                f"{name_of(self._strategy)}. Restore one from a copy, or start a new run."
            )
        log.warning("No checkpoint is usable. Going on from generation %d's history.", fought - 1)
        run, generation = Run(self.layout.path), fought - 1
        past = range(generation)[0 if self._strategy.remembers(self.settings) else -1 :]
        champions = storage.genotypes_of([run.champion(g) for g in past])
        arrays = self.layout.read(generation) | {"champions": champions}
        return storage.paper_snapshot(generation, arrays, self.settings.body)

    def _rewind(self, rows: list[dict[str, Any]], generation: int) -> None:
        """Drop what came after the checkpoint, newest first. It is about to be fought again."""
        self._write_metrics(rows[:generation])
        with files.writing(self.layout.path):
            for later in reversed(range(generation, len(rows) + 1)):
                stored = self.layout.trajectories.glob(f"{later:04d}-*.npz")
                for path in (self.layout.history(later), self.layout.champion(later), *stored):
                    path.unlink(missing_ok=True)
            for pattern in (".*.partial.*", "*/.*.partial.*"):
                for path in self.layout.path.glob(pattern):
                    if path.parent.name != "analysis" and path.suffix != ".html":
                        path.unlink(missing_ok=True)

    def _write_metrics(self, rows: list[dict[str, Any]]) -> None:
        files.write(self.layout.metrics, "".join(json.dumps(row) + "\n" for row in rows))

    def _note_machine(self, info: dict[str, Any], generation: int, machine: dict[str, str]) -> None:
        now = {
            **machine,
            "physics_version": PHYSICS_VERSION,
            "breeding_version": BREEDING_VERSION,
            "jaxgene": jaxgene.__version__,
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in ("jax", "jaxlib", "numpy", "brax")},
        }
        history = [entry for entry in info["history"] if entry["from_generation"] < generation]
        last = history[-1] if history else {}
        # The kernel gives the same bits everywhere; the JAX engine's follow the machine.
        deciding = ("device", "jaxlib") if now["backend"] == last.get("backend") == "jax" else ()
        changes = [
            f"{key.replace('_', ' ')} {last[key]}, and now with {now[key]}"
            for key in ("physics_version", "breeding_version", "backend", *deciding)
            if last and last[key] != now[key]
        ]
        if changes:
            log.warning(
                "%s last ran with %s. It goes on, but not as it would have then.",
                *(self.layout.path, "; with ".join(changes)),
            )
        if any(last.get(key) != value for key, value in now.items()):
            history.append({"from_generation": generation, **now})
        files.write(self.layout.info, json.dumps(info | {"history": history}, indent=2) + "\n")

    def commit(self, result: Result, row: dict[str, Any]) -> None:
        generation, members = result.generation, result.members
        champion = members[result.champion].genotype
        name = f"champion {generation} of seed {self.settings.seed}"
        Creature(champion, name, body=self.settings.body).save(self.layout.champion(generation))
        line = json.dumps(row)
        history = storage.members_to_arrays(members) | {
            "version": FORMAT_VERSION,
            "metrics": np.bytes_(line),
            "outcomes": result.outcomes,
            "fitness": result.fitness.astype(np.float32),
            "spheres": np.array([member.phenotype.size for member in members], np.int16),
            "live_neurons": np.array([len(m.phenotype.neurons) for m in members], np.int16),
        }
        if result.scores is not None:
            history["scores"] = result.scores
        if result.cells is not None:
            history["cells"] = np.array(result.cells, "S")
        if result.guests:
            history["guest_genotypes"] = storage.genotypes_of(result.guests)
            history["guest_labels"] = storage.labels_of(result.guests)
        files.write_arrays(self.layout.history(generation), history)
        with files.writing(self.layout.metrics), self.layout.metrics.open("a") as file:
            file.write(line + "\n")
            file.flush()
            os.fsync(file.fileno())
        if self.settings.output.tensorboard:
            self._log_scalars(row)
        if time.monotonic() >= self._next_save:
            self.checkpoint(result.snapshot)

    def checkpoint(self, snapshot: Snapshot) -> None:
        """`commit` does this as often as it can within a small share of the run's time."""
        if snapshot.generation != self._saved:
            started = time.monotonic()
            self._checkpoints.save(snapshot)
            self._saved = snapshot.generation
            self._next_save = started + (time.monotonic() - started) / self._time_share

    def _log_scalars(self, row: dict[str, Any]) -> None:
        from tensorboardX import SummaryWriter

        folder, step = self.layout.path / "tensorboard", row["generation"]
        with files.writing(folder):
            self._board = self._board or SummaryWriter(str(folder.resolve()), purge_step=step)
            for name, value in row.items():
                self._board.add_scalar(name, value, step)
            self._board.flush()

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._lock.close()
