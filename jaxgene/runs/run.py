"""Reading a run folder. Needs no JAX, and works while training goes on."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.arena.outcome import MEASURES
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.breed import OPERATORS
from jaxgene.genome.creature import Creature, read_creature
from jaxgene.genome.encode import decode
from jaxgene.settings import Settings

FORMAT_VERSION = 1
Table = dict[str, np.ndarray]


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

    def table(self, name: str, generation: int | None = None) -> Table:
        """`metrics`, `creatures` or `fights` as columns, of one generation or of all.

        The result goes straight into `pandas.DataFrame`.
        """
        readers = {"metrics": self._row, "creatures": self._creatures, "fights": self._fights}
        if name not in readers:
            raise JaxgeneError(f"there is no table {name!r}. Choose from: {', '.join(readers)}.")
        wanted = range(self.index(-1) + 1) if generation is None else [self.index(generation)]
        parts = [readers[name](g) for g in wanted]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def _row(self, generation: int) -> Table:
        return {name: np.array([value]) for name, value in self.metrics[generation].items()}

    def _creatures(self, generation: int) -> Table:
        names = ("parents", "operator", "unchanged", "fitness", "spheres", "live_neurons")
        stored = self._layout.read(generation, *names)
        parents = stored.pop("parents")
        return {
            "generation": np.full(len(parents), generation),
            "member": np.arange(len(parents)),
            "primary": parents[:, 0],
            "secondary": parents[:, 1],
            **stored,
            "operator": np.array(OPERATORS)[stored["operator"]],
        }

    def _fights(self, generation: int) -> Table:
        outcomes = self._layout.read(generation, "outcomes")["outcomes"]
        table = {
            "generation": np.full(len(outcomes), generation),
            "fight": np.arange(len(outcomes)),
        }
        for k, seat in enumerate("ab"):
            table[seat] = outcomes["creatures"][:, k]
            table[f"fitness_{seat}"] = outcomes["fitness"][:, k]
            table[f"broken_{seat}"] = outcomes["broken"][:, k]
            table[f"turn_{seat}"] = outcomes["start"][:, k]
        table["offset"] = outcomes["start"][:, 2]
        table |= {name: outcomes[name] for name in ("winner", "seconds", "overflow")}
        unmeasured = np.full((len(outcomes), 2), np.nan, np.float32)  # under physics version 1
        for name in MEASURES:
            values = outcomes[name] if name in (outcomes.dtype.names or ()) else unmeasured
            table |= {f"{name}_a": values[:, 0], f"{name}_b": values[:, 1]}
        return table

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
