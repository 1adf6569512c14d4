"""The studio's folder. Every name that a request gives is resolved here, and kept inside it."""

import itertools
import os
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings
from jaxgene.store import names
from jaxgene.store.learned import LearnedLayout

LOG = ".studio.log"  # in a run's folder: each command that the studio gave, and what it printed
_MOST_FOLDERS, _MOST_FILES = 5000, 1000  # that are searched, and listed

Fighter = str | dict[str, Any]  # a name, or the contents of a creature file


class Contents(NamedTuple):
    runs: list[str]
    learned: list[str]  # folders of `jaxgene learn`. Each ends in a slash, as no built-in does
    files: list[Path]


class Folder:
    def __init__(self, path: str | Path, games: dict[str, str] | None = None) -> None:
        """`games` are the user's own that the studio was started with: each one's flag, by name."""
        self.path, self.games = files.resolved(path), games or {}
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

    def listed(self, name: str) -> Path:
        """A place for something new, where `contents` will find it."""
        path = self.inside(name)
        for part in filter(_is_hidden, path.relative_to(self.path).parts):
            raise JaxgeneError(f"the studio would not list {part}, as it is hidden. Rename it.")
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

    def contents(self) -> Contents:
        """Nearest first. No link is followed, and the records in a run's folder are left out."""
        found, waiting = Contents([], [], []), [self.path]
        for path in itertools.islice(waiting, _MOST_FOLDERS):  # the list grows as it is read
            if LearnedLayout(path).is_learned:
                found.learned.append(f"{self.name_of(path)}/")
                continue
            shown = _entries(path)
            if Layout(path).holds_run or os.path.lexists(path / LOG):
                found.runs.append(self.name_of(path))
                shown = [entry for entry in shown if not Layout.is_record(entry.name)]
            waiting += [Path(e) for e in shown if e.is_dir(follow_symlinks=False)]
            found.files.extend(Path(e) for e in shown if e.is_file(follow_symlinks=False))
        return found

    def ending_in(self, paths: list[Path], ending: str) -> list[str]:
        return [self.name_of(path) for path in paths if path.suffix.lower() == ending][:_MOST_FILES]


def _entries(path: Path) -> list[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError:
        return []
    return [entry for entry in entries if not _is_hidden(entry.name)]


def _is_hidden(name: str) -> bool:
    return name[0] == "." or name == "node_modules"
