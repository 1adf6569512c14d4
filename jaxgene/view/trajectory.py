"""The recorded fight that users get, which can draw itself."""

import dataclasses
import logging
from pathlib import Path
from typing import Self

import numpy as np

from jaxgene.core import files, outputs
from jaxgene.core.arrays import read_arrays
from jaxgene.sim.recording import FORMAT_VERSION, Recording
from jaxgene.view import write_fight

log = logging.getLogger(__name__)
DEFAULT_SIZE = (640, 360)
ENDINGS = (".html", ".mp4", ".gif", ".png", ".npz")
_MAX_TEXT = 10_000  # characters


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Recording):
    """A fight's arrays, frame by frame. It plays inline in a notebook."""

    arena: str = ""  # a sentence that says whose arena it was fought in
    file_names: tuple[str, ...] = ("", "")  # drawn in place of names that no font can draw

    @classmethod
    def load(cls, path: str | Path) -> Self:
        seen = Recording.load(path)
        stored = read_arrays(files.resolved(path), FORMAT_VERSION, ["arena", "file_names"], True)
        [arena], spare = _texts(stored.get("arena"), 1), _texts(stored.get("file_names"), 2)
        return cls(**vars(seen), arena=arena, file_names=spare)

    def save(
        self, path: str | Path, *, size: tuple[int, int] = DEFAULT_SIZE, overwrite: bool = False
    ) -> None:
        """Write `.npz`, `.html`, `.mp4`, `.gif` or `.png`, as the name's ending says. `size` is
        that of a video, or of each frame of a picture."""
        ending = files.ending(path, ENDINGS)
        if ending in (".html", ".npz") and size is not DEFAULT_SIZE:
            log.warning("A size has no effect on a %s file.", ending)
        with outputs.creating(path, ending, overwrite) as draft:
            write_fight(self, draft, ending, size)

    def _repr_html_(self) -> str:
        from jaxgene.view.page import inline_replay

        return inline_replay(self)


def _texts(stored: np.ndarray | None, count: int) -> tuple[str, ...]:
    """Empty ones for a file that lacks them, as those of a run do."""
    if stored is None or stored.size != count or stored.dtype.kind != "U":
        return ("",) * count
    return tuple(text[:_MAX_TEXT] for text in stored.ravel().tolist())
