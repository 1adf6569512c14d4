"""The studio's folder. Every name that a request gives is resolved here, and kept inside it."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings
from jaxgene.store import names

LOG = ".studio.log"  # in a run's folder: each command that the studio gave, and what it printed
_MOST_FOLDERS, _MOST_FILES = 5000, 1000  # that are searched, and listed

Fighter = str | dict[str, Any]  # a name, or the contents of a creature file


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = files.resolved(path)
        if not names.exists(self.path) or not self.path.is_dir():
            raise JaxgeneError(f"{path} is not a folder. Make it, or name another.")

    def inside(self, name: str | Path) -> Path:
        """With links followed."""
        path = files.resolved(self.path / name)
        if not path.is_relative_to(self.path):
            raise JaxgeneError(
                f"{name} is outside the studio's folder. Copy it there, or start the studio in a "
                "folder above both."
            )
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def source(self, name: str) -> str:
        """A creature's name, as any command would take it from any folder."""
        if name in names.built_in_creatures():
            return str(names.built_in_creatures()[name])
        match = None if names.exists(self.inside(name)) else names.IN_RUN.fullmatch(name)
        stem = match["run"] if match else name
        return str(self.inside(stem)) + name[len(stem) :]

    def word(self, name: str, built_in: dict[str, Path]) -> str:
        """The name as a command that runs in this folder must be given it. A command would take a
        run or a file in place of the built-in of that name, and `-x` or `~x` for something else."""
        if name in built_in and names.exists(self.path / name):
            return str(built_in[name])
        return f"./{name}" if name.startswith(("-", "~")) else name

    def creature(self, fighter: Fighter) -> Creature:
        if isinstance(fighter, dict):
            return Creature.from_dict(fighter, "the draft")
        return names.load(self.source(fighter))

    def experiment(self, name: str) -> Settings:
        path = names.built_in_experiments().get(name) or self.inside(name)
        return names.load_experiment(path, {})

    def contents(self) -> tuple[list[str], dict[str, list[str]]]:
        """Its runs, and its other files by their endings."""
        runs: list[str] = []
        found: dict[str, list[str]] = {".json": [], ".toml": []}
        for path, is_run, plain in itertools.islice(self._walk(), _MOST_FOLDERS):
            if is_run:
                runs.append(self.name_of(path))
            for file in plain:
                found.get(file.suffix, []).append(self.name_of(file))
        return runs, {ending: listed[:_MOST_FILES] for ending, listed in found.items()}

    def _walk(self) -> Iterator[tuple[Path, bool, list[Path]]]:
        """Folders, shallowest first, with whether each is a run, and its files. No link is
        followed, and a run's own records are left out."""
        for path in (waiting := [self.path]):
            is_run = Layout(path).holds_run or os.path.lexists(path / LOG)
            try:
                entries = sorted(os.scandir(path), key=lambda entry: entry.name)
            except OSError:
                entries = []
            shown = [e for e in entries if e.name[0] != "." and e.name != "node_modules"]
            shown = [e for e in shown if not (is_run and Layout.is_record(e.name))]
            waiting += [Path(e) for e in shown if e.is_dir(follow_symlinks=False)]
            yield path, is_run, [Path(e) for e in shown if e.is_file(follow_symlinks=False)]
