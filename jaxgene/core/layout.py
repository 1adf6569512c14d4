"""Where things are in a run folder, and keeping other writes away from them."""

import os
import re
from pathlib import Path

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError, one_line

SEED = re.compile(r"seed-(0|[1-9][0-9]*)")  # the folder of one of several runs

_RECORDS = {
    *(".lock", "config.toml", "run.json", "metrics.jsonl", "champions", "history", "opponents"),
    *(
        "trajectories",
        "checkpoints",
        "damaged-checkpoints",
        "tensorboard",
        "superseded",
        ".trainer",
        "progress.jsonl",
    ),
}


class Layout:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = path / ".lock"
        self.stop = path / ".stop"  # asks its trainer to stop, on whichever host that is
        self.config = path / "config.toml"
        self.info = path / "run.json"
        self.info_copy = path / "history" / "run.json"
        self.metrics = path / "metrics.jsonl"
        self.progress = path / "progress.jsonl"
        self.checkpoints = path / "checkpoints"
        self.trajectories = path / "trajectories"

    @property
    def run_name(self) -> str:
        """With its folder's, if it is one of several seeds."""
        path = self.path
        return one_line(f"{path.parent.name}/" * bool(SEED.fullmatch(path.name)) + path.name)

    def champion(self, generation: int) -> Path:
        return self.path / "champions" / f"{generation:04d}.json"

    def opponent(self, number: int) -> Path:
        return self.path / "opponents" / f"{number}.json"

    def history(self, generation: int) -> Path:
        return self.path / "history" / f"{generation:04d}.npz"

    def trajectory(self, generation: int, fight: int) -> Path:
        return self.trajectories / f"{generation:04d}-{fight}.npz"

    def stored_fights(self) -> dict[int, list[Path]]:
        """By generation."""
        found: dict[int, list[Path]] = {}
        for path in self.trajectories.glob("*.npz"):
            if match := re.fullmatch(r"([0-9]{4,})-[0-9]+", path.stem):
                found.setdefault(int(match[1]), []).append(path)
        return found

    def name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    @staticmethod
    def is_record(name: str) -> bool:
        """Whether a file or folder of this name, directly in a run's folder, is the run's own."""
        return name.lower() in _RECORDS

    @property
    def holds_run(self) -> bool:
        """By several signs, so that it holds whichever file is lost, and by none that a user's own
        `config.toml` or `run.json` would give alone."""
        signs = (self.info_copy, self.history(0), self.champion(0))
        there = os.path.exists  # `Path.exists` raises at too long a name
        return any(map(there, signs)) or (there(self.info) and there(self.lock))


def outside_records(path: str | Path) -> Path:
    """The user's path, resolved. It may not be one of a run's own records, or lie among them."""
    path = files.resolved(path)
    for part in (path, *path.parents):
        if Layout.is_record(part.name) and Layout(part.parent).holds_run:
            raise JaxgeneError(
                f"{path} is among the records of the run {part.parent}. Choose another place."
            )
    return path


def destination(path: str | Path) -> Path:
    """Where to write a file that the user has asked for."""
    path = outside_records(path)
    with files.writing(path):
        if path.exists() and not path.is_file():
            raise JaxgeneError(f"cannot write {path}: it is no ordinary file. Choose another name.")
    return path
