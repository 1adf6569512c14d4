"""The recorded fight that users get, which can draw itself."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Any, Self

import numpy as np

from jaxgene.core import files, outputs
from jaxgene.core.arrays import read_arrays
from jaxgene.core.display import Displayed
from jaxgene.core.errors import JaxgeneError
from jaxgene.sim.recording import FORMAT_VERSION, Recording
from jaxgene.view import wiring, write_fight

log = logging.getLogger(__name__)
DEFAULT_SIZE = (640, 360)
ENDINGS = (".html", ".mp4", ".gif", ".png", ".npz")
_OWN = ["arena", "file_names", "wiring"]
_MAX_TEXT = 10_000  # characters


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Recording, Displayed):
    """A recorded fight, as `jaxgene.replay` gives it. It plays inline in a notebook.

    Its arrays have a row for each of T frames, and S spheres, the first creature's first: `time`
    [T] in seconds, `position` [T, S, 3] in metres with z up, `orientation` [T, S, 4], and the
    brains' `sensors`, `neurons` and `motor_command`. `winner` is 0, 1, or -1 for none.

        seen = jaxgene.replay("buggy", "flail")
        print(seen.summary, seen.position[-1, 0])  # where the buggy's root ends
        seen.save("fight.html")
    """

    arena: str = ""  # a sentence that says whose arena it was fought in
    file_names: tuple[str, ...] = ("", "")  # drawn in place of names that no font can draw
    wiring: dict[str, Any] = dataclasses.field(default_factory=dict)  # of the brains, for pages

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read the `.npz` at `path`, which `save` wrote or a run stored in `trajectories`."""
        seen = Recording.load(path)
        stored = read_arrays(files.resolved(path), FORMAT_VERSION, _OWN, True)
        [arena], spare = _texts(stored.get("arena"), 1), _texts(stored.get("file_names"), 2)
        wires = wiring.read(str(stored.get("wiring", "")), seen)
        return cls(**vars(seen), arena=arena, file_names=spare, wiring=wires)

    def to_npz(self) -> bytes:
        text: Any = json.dumps(self.wiring)
        return Recording.to_npz(dataclasses.replace(self, wiring=text))

    def save(
        self,
        path: str | Path,
        *,
        size: tuple[int, int] = DEFAULT_SIZE,
        follow: str | None = None,
        captions: bool = True,
        overwrite: bool = False,
    ) -> None:
        """Write `.npz`, `.html`, `.mp4`, `.gif` or `.png`, as the name's ending says.

            jaxgene.replay("buggy", "flail").save("fight.mp4", size=(1280, 720), follow="a")

        Args:
            path: The file.
            size: The width and height in pixels of a video, or of each frame of a picture.
            follow: The creature that the camera stays with: "a" for the first, "b" for the second,
                or its name. Without it, the camera keeps both in view.
            captions: Whether a video or a picture has words at its top and its foot.
            overwrite: Whether to replace a file that jaxgene did not make.
        """
        ending = files.ending(path, ENDINGS)
        if ending in (".html", ".npz") and size is not DEFAULT_SIZE:
            log.warning("A size has no effect on a %s file.", ending)
        side = None if follow is None else self._side_of(follow)
        if ending == ".npz" and follow is not None:
            log.warning("A .npz file has no camera, so follow has no effect.")
        with outputs.creating(path, ending, overwrite) as draft:
            write_fight(self, draft, ending, size, side, captions)

    def _side_of(self, name: str) -> int:
        sides = sorted(set(self.side.tolist()))
        known = {self.names[k]: k for k in sides} | {"ab"[k]: k for k in sides}
        if not isinstance(name, str) or name not in known:
            choices = " or ".join("ab"[k] for k in sides)
            raise JaxgeneError(f"there is no {name!r:.60} to follow. Give {choices}, or its name.")
        return known[name]


def _texts(stored: np.ndarray | None, count: int) -> tuple[str, ...]:
    """Empty ones for a file that lacks them, as those of a run do."""
    if stored is None or stored.size != count or stored.dtype.kind != "U":
        return ("",) * count
    return tuple(text[:_MAX_TEXT] for text in stored.ravel().tolist())
