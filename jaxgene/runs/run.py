"""Reading a run folder. Needs no JAX, and works while training goes on."""

import csv
import dataclasses
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.arena.outcome import Table, columns
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.member import OPERATORS
from jaxgene.genome.creature import Creature, read_creature
from jaxgene.genome.encode import decode
from jaxgene.runs import storage
from jaxgene.settings import Settings

FORMAT_VERSION = 1
TABLES = ("metrics", "creatures", "fights")


def simulated(row: dict[str, Any]) -> int:
    """A generation's distinct fights. Rows from before those were counted give all of them."""
    return row.get("fights_simulated", row["fights"])


class Layout:
    """Where things are in a run folder."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.config = self.path / "config.toml"
        self.info = self.path / "run.json"
        self.metrics = self.path / "metrics.jsonl"
        self.checkpoints = self.path / "checkpoints"
        self.trajectories = self.path / "trajectories"

    def champion(self, generation: int) -> Path:
        return self.path / "champions" / f"{generation:04d}.json"

    def opponent(self, number: int) -> Path:
        return self.path / "opponents" / f"{number}.json"

    def history(self, generation: int) -> Path:
        return self.path / "history" / f"{generation:04d}.npz"

    def trajectory(self, generation: int, fight: int) -> Path:
        return self.trajectories / f"{generation:04d}-{fight}.npz"

    def read_metrics(self) -> list[dict[str, Any]]:
        """The rows of generations 0, 1, 2 and on. One that is torn or damaged is taken from the
        history, which holds a copy."""
        try:
            lines = self.metrics.read_bytes().splitlines()
        except FileNotFoundError:
            lines = []
        except OSError as error:
            raise JaxgeneError(f"cannot read {self.metrics}: {error.strerror}.") from None
        rows: dict[int, dict[str, Any]] = {}
        for line in lines:
            try:
                row = json.loads(line)
                rows[row["generation"]] = row
            except (ValueError, KeyError, TypeError):
                continue
        whole: list[dict[str, Any]] = []
        while (generation := len(whole)) in rows or self.history(generation).exists():
            whole.append(
                rows.get(generation) or json.loads(self.read(generation)["metrics"].item())
            )
        return whole

    def read(self, generation: int, *names: str) -> dict[str, np.ndarray]:
        return files.read_arrays(self.history(generation), FORMAT_VERSION, names)

    def read_info(self) -> dict[str, Any]:
        info = files.read_json(self.info)
        if not (isinstance(info, dict) and "version" in info):
            raise JaxgeneError(f"{self.info} is damaged. Restore it from a copy.")
        files.check_version(info["version"], FORMAT_VERSION, self.info)
        for entry in info.get("history", ()):
            entry.setdefault("backend", "jax")  # the only one under physics version 1
            entry.setdefault("breeding_version", 1)
        return info


class Run:
    """A run folder, as it stood when opened. A generation of -1 is the latest."""

    def __init__(self, path: str | Path) -> None:
        self.path, self._layout = Path(path), Layout(path)
        if not self._layout.config.is_file():
            raise JaxgeneError(
                f"{path} is not a run folder: it has no config.toml. Check the path."
            )
        self.info = self._layout.read_info()
        self.settings = Settings.load(self._layout.config)
        self.metrics = self._layout.read_metrics()

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self.generations} generations>"

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def generations(self) -> int:
        """How many have been fought."""
        return len(self.metrics)

    @property
    def fights_so_far(self) -> np.ndarray:
        """How many had been simulated by the end of each generation."""
        return np.cumsum([simulated(row) for row in self.metrics], dtype=int)

    def champion(self, generation: int = -1) -> Creature:
        generation = self.index(generation)
        stored = read_creature(self._layout.champion(generation))
        return Creature(stored.genotype, f"{self.name}@{generation}", "", stored.body, self.path)

    def population(self, generation: int = -1) -> list[Creature]:
        generation = self.index(generation)
        genotypes = decode(self._layout.read(generation, "genotypes")["genotypes"].tobytes())
        return [
            Creature(genotype, f"{self.name}@{generation}:{i}", "", self.settings.body, self.path)
            for i, genotype in enumerate(genotypes)
        ]

    def cells(self, generation: int = -1) -> dict[str, Creature]:
        """The creature in each cell of a zoo, by the cell's name. Other runs have none."""
        generation = self.index(generation)
        if "cells" not in self.metrics[generation]:
            return {}
        names = self._layout.read(generation, "cells")["cells"].astype(str).tolist()
        return {
            name: dataclasses.replace(member, name=f"{self.name}@{generation}:{name}")
            for name, member in zip(names, self.population(generation), strict=True)
            if name
        }

    def table(self, name: str, generation: int | None = None) -> Table:
        """`metrics`, `creatures` or `fights` as columns, of one generation or of all.

        The result goes straight into `pandas.DataFrame`.
        """
        parts = list(self._parts(name, generation))
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def export(self, name: str, path: str | Path, generation: int | None = None) -> None:
        """Write that table as CSV, a generation at a time."""
        with files.replacing(Path(path)) as draft, draft.open("w", newline="") as file:
            writer = csv.writer(file)
            for k, part in enumerate(self._parts(name, generation)):
                writer.writerows([part] * (k == 0))
                writer.writerows(
                    zip(*(column.astype(str) for column in part.values()), strict=True)
                )

    def _parts(self, name: str, generation: int | None) -> Iterator[Table]:
        if name not in TABLES:
            raise JaxgeneError(f"there is no table {name!r}. Choose from: {', '.join(TABLES)}.")
        wanted = range(self.index(-1) + 1) if generation is None else [self.index(generation)]
        return map((self._row, self._creatures, self._fights)[TABLES.index(name)], wanted)

    def fighters(self, generation: int, numbers: Sequence[int]) -> list[Creature]:
        """The creatures that a generation's `fights` table calls by these numbers."""
        generation, members = self.index(generation), self.population(generation)
        guests = []
        if min(numbers, default=0) < 0:
            stored = self._layout.read(generation, "guest_genotypes", "guest_labels")
            guests = storage.creatures_from(stored["guest_genotypes"], stored["guest_labels"])
        return [
            self.champion(n - len(members))
            if n >= len(members)
            else members[n]
            if n >= 0
            else guests[-1 - n]
            for n in map(int, numbers)
        ]

    @property
    def opponents(self) -> list[Creature]:
        """The fixed opponents, as they were when the run began."""
        count = len(self.settings.opponents)
        return [read_creature(self._layout.opponent(k)) for k in range(count)]

    def _row(self, generation: int) -> Table:
        row = self.metrics[generation]  # which lacks the columns that were added since
        return {name: np.array([row.get(name, np.nan)]) for name in self.metrics[-1]}

    def _creatures(self, generation: int) -> Table:
        names = ("parents", "operator", "unchanged", "fitness", "spheres", "live_neurons")
        stored = self._layout.read(generation, *names)
        parents = stored.pop("parents")
        if "cells" in self.metrics[generation]:
            stored["cell"] = self._layout.read(generation, "cells")["cells"].astype(str)
        return {
            "generation": np.full(len(parents), generation),
            "member": np.arange(len(parents)),
            "primary": parents[:, 0],
            "secondary": parents[:, 1],
            **stored,
            "operator": np.array(OPERATORS)[stored["operator"]],
        }

    def _fights(self, generation: int) -> Table:
        stored = self._layout.read(generation)
        outcomes, numbers = stored["outcomes"], np.arange(len(stored["outcomes"]))
        a, b = stored.get("scores", outcomes["fitness"]).T.astype(float)
        table = {"generation": np.full_like(numbers, generation), "fight": numbers}
        return table | columns(outcomes) | {"score_a": a, "score_b": b}

    def index(self, generation: int) -> int:
        """The generation's number, counting from the end if negative. It must exist."""
        if not self.generations:
            raise JaxgeneError(
                f"{self.path} has not finished a generation yet. Wait, or resume it."
            )
        if not -self.generations <= generation < self.generations:
            raise JaxgeneError(
                f"{self.path} has no generation {generation}. Choose from 0 to "
                f"{self.generations - 1}."
            )
        return generation % self.generations
