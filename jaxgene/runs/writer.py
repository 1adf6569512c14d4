"""Writing a run folder so that it can be cut off at any moment.

A generation exists once its history file does, and its champion is written before that. Its row of
metrics and its checkpoint follow, and a resume makes good whatever of those is missing.
"""

import dataclasses
import json
import logging
import os
import platform
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import jaxgene
from jaxgene.arena.world import PHYSICS_VERSION
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.breed import found
from jaxgene.evolution.generation import Population, Result
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import encode
from jaxgene.phenotype.develop import grow
from jaxgene.runs import checkpoints, names
from jaxgene.runs.lock import lock
from jaxgene.runs.run import FORMAT_VERSION, Layout, Run
from jaxgene.settings import OutputSettings, Settings

log = logging.getLogger(__name__)
_CHECKPOINT_TIME_SHARE = 0.02
_MAY_CHANGE = {"generations", *OutputSettings.model_fields}
_OWN_BEFORE_CONFIG = {".lock", "run.json", "checkpoints", "damaged-checkpoints"}


class Writer:
    """Holds the folder's lock from its creation until `close`."""

    def __init__(
        self, path: Path, settings: Settings, resume: bool, custom: dict[str, str], runs: int
    ) -> None:
        """`custom` names the scheme and the fitness function given from Python, if any. `runs`
        train side by side, and share the time that is set aside for checkpoints."""
        self.layout, self.settings, self._custom = Layout(path), settings, custom
        self._checkpoints = checkpoints.Checkpoints(
            self.layout.checkpoints, settings.output.keep_checkpoints
        )
        self._saved, self._next_save = -1, 0.0
        self._time_share = _CHECKPOINT_TIME_SHARE / runs
        self._board: Any = None
        self._check(resume)
        # Founders are found before the folder is made, so that a bad one leaves nothing behind.
        first = None if self.layout.config.exists() else _first_population(settings)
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
                self.layout.checkpoints.exists() and not (path / ".lock").exists()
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

    def start(self, machine: dict[str, str]) -> Population | None:
        """The generation to fight next, or None if the run has all that were asked for. `machine`
        names the device and the backend."""
        info = {"version": FORMAT_VERSION, "custom": self._custom, "history": []}
        if self._first:
            population = self._first
            self.checkpoint(population)
        else:
            info, rows = self.layout.read_info(), self.layout.read_metrics()
            if len(rows) >= self.settings.generations:
                self._write_metrics(rows)
                if len(rows) == self.settings.generations:
                    self.settings.save(self.layout.config)
                return None
            population = self._restore(len(rows))
            self._rewind(rows, population.generation)
        self._note_machine(info, population.generation, machine)
        self.settings.save(self.layout.config)
        self._next_save = 0.0
        return population

    def _restore(self, fought: int) -> Population:
        population = self._checkpoints.restore(self.settings, fought)
        if population:
            self._saved = population.generation
            return population
        if not fought:
            return _first_population(self.settings)
        log.warning("No checkpoint is usable. Going on from generation %d's history.", fought - 1)
        run, generation = Run(self.layout.path), fought - 1
        remembers = self.settings.selection.hall_of_fame or "scheme" in self._custom
        past = range(generation)[0 if remembers else -1 :]
        champions = np.frombuffer(encode([run.champion(g).genotype for g in past]), np.uint8)
        arrays = self.layout.read(generation) | {"champions": champions}
        return checkpoints.from_arrays(generation, arrays, self.settings)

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
            for key in ("physics_version", "backend", *deciding)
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
        generation, members = result.fought.generation, result.fought.members
        champion = members[result.champion].genotype
        name = f"champion {generation} of seed {self.settings.seed}"
        Creature(champion, name, body=self.settings.body).save(self.layout.champion(generation))
        line = json.dumps(row)
        history = checkpoints.members_to_arrays(members) | {
            "version": FORMAT_VERSION,
            "metrics": np.bytes_(line),
            "outcomes": result.outcomes,
            "fitness": result.fitness.astype(np.float32),
            "spheres": np.array([member.phenotype.size for member in members], np.int16),
            "live_neurons": np.array([len(m.phenotype.neurons) for m in members], np.int16),
        }
        files.write_arrays(self.layout.history(generation), history)
        with files.writing(self.layout.metrics), self.layout.metrics.open("a") as file:
            file.write(line + "\n")
            file.flush()
            os.fsync(file.fileno())
        if self.settings.output.tensorboard:
            self._log_scalars(row)
        if time.monotonic() >= self._next_save:
            self.checkpoint(result.offspring)

    def checkpoint(self, population: Population) -> None:
        """`commit` does this as often as it can within a small share of the run's time."""
        if population.generation != self._saved:
            started = time.monotonic()
            self._checkpoints.save(population)
            self._saved = population.generation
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


def _first_population(settings: Settings) -> Population:
    founders = [creature for name in settings.founders for creature in names.load_all(name)]
    for creature in founders:
        grow(dataclasses.replace(creature, body=settings.body))
    return Population(0, found(settings, [creature.genotype for creature in founders]), [])
