"""The recorded fight that users get, which can draw itself."""

from pathlib import Path

from jaxgene.arena.recording import Recording
from jaxgene.core import files
from jaxgene.view import write_fight

ENDINGS = (".html", ".mp4", ".gif", ".png", ".npz")


class Trajectory(Recording):
    """A fight's arrays, frame by frame. It plays inline in a notebook."""

    def save(self, path: str | Path, *, size: tuple[int, int] = (640, 360)) -> None:
        """Write `.npz`, `.html`, `.mp4`, `.gif` or `.png`, as the name's ending says. `size` is
        that of a video, or of each frame of a picture."""
        path = Path(path)
        if files.ending(path, ENDINGS) == ".npz":
            self.write_arrays(path)
        else:
            write_fight(self, path, size)

    def _repr_html_(self) -> str:
        from jaxgene.view.page import inline_replay

        return inline_replay(self)
