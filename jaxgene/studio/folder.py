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

LOG = ".studio.log"  # in a run's folder: the command that the studio gave, and then what it printed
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
        for path, plain in itertools.islice(self._walk(), _MOST_FOLDERS):
            if plain is None:
                runs.append(self.name_of(path))
            for file in plain or ():
                found.get(file.suffix, []).append(self.name_of(file))
        return runs, {ending: listed[:_MOST_FILES] for ending, listed in found.items()}

    def _walk(self) -> Iterator[tuple[Path, list[Path] | None]]:
        """Folders, shallowest first, with their files, or None for a run. No link is followed."""
        for path in (waiting := [self.path]):
            if Layout(path).holds_run or os.path.lexists(path / LOG):
                yield path, None
                continue
            try:
                entries = sorted(os.scandir(path), key=lambda entry: entry.name)
            except OSError:
                continue
            shown = [e for e in entries if e.name[0] != "." and e.name != "node_modules"]
            waiting += [Path(e) for e in shown if e.is_dir(follow_symlinks=False)]
            yield path, [Path(e) for e in shown if e.is_file(follow_symlinks=False)]
