"""The recorded fight that users get, which can draw itself."""

import dataclasses
import logging
from pathlib import Path
from typing import Self

from jaxgene.core import files, outputs
from jaxgene.core.arrays import read_arrays
from jaxgene.sim.recording import FORMAT_VERSION, Recording
from jaxgene.view import write_fight

log = logging.getLogger(__name__)
DEFAULT_SIZE = (640, 360)
ENDINGS = (".html", ".mp4", ".gif", ".png", ".npz")
_MAX_ARENA = 10_000  # characters


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Recording):
    """A fight's arrays, frame by frame. It plays inline in a notebook."""

    arena: str = ""  # a sentence that says whose arena it was fought in

    @classmethod
    def load(cls, path: str | Path) -> Self:
        seen = Recording.load(path)
        stored = read_arrays(files.resolved(path), FORMAT_VERSION, ["arena"], foreign=True)
        return cls(**vars(seen), arena=str(stored.get("arena", ""))[:_MAX_ARENA])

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
