"""A recorded fight, and its `.npz` file. Imports no JAX."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene import files
from jaxgene.errors import JaxgeneError
from jaxgene.physics.settings import PHYSICS_VERSION

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """T frames of S spheres, the first creature's first: one frame a brain step from waking, and
    one at the deciding physics step. SI units; z is up and the floor is at 0."""

    time: np.ndarray  # [T]
    position: np.ndarray  # [T, S, 3]
    orientation: np.ndarray  # [T, S, 4] w first
    motor_command: np.ndarray  # [T, S] share of top speed, in force from this frame on
    sensors: np.ndarray  # [T, S, 9]
    neurons: np.ndarray  # [T, N] outputs
    radius: np.ndarray  # [S]
    mass: np.ndarray  # [S]
    parent: np.ndarray  # [S] index among all S; -1 for a root
    side: np.ndarray  # [S] 0 or 1
    winner: int  # a side, or -1
    fitness: np.ndarray  # [2]
    invalid: bool
    overflow: int
    names: tuple[str, ...] = ("A", "B")
    neuron_sphere: tuple[int, ...] = ()  # [N]
    neuron_id: tuple[str, ...] = ()  # [N]
    physics_version: int = PHYSICS_VERSION

    def __repr__(self) -> str:
        return f"<Trajectory: {self.summary}>"

    @property
    def summary(self) -> str:
        ending = "Invalid" if self.invalid else "Draw"
        ending = f"{self.names[self.winner]} wins" if self.winner >= 0 else ending
        return f"{ending} after {self.time[-1]:.2f} s"

    def save(self, path: str | Path, *, size: tuple[int, int] = (640, 360)) -> None:
        """Write `.npz`, `.html`, `.mp4`, `.gif` or `.png`, as the name's ending says. `size` is
        that of a video, or of each frame of a picture."""
        path = Path(path)
        if files.ending(path, ENDINGS) == ".npz":
            files.write_arrays(path, {"version": FORMAT_VERSION, **vars(self)})
        else:
            # Drawing is a layer above this one, and slow to import.
            from jaxgene.view import write_fight

            write_fight(self, path, size)

    @classmethod
    def load(cls, path: str | Path) -> "Trajectory":
        arrays = files.read_arrays(Path(path), FORMAT_VERSION)
        values: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            if field.name not in arrays:
                raise JaxgeneError(f"{path} is not a trajectory: it has no {field.name!r}.")
            array = arrays[field.name]
            plain = array.tolist() if field.type is not np.ndarray else array
            values[field.name] = tuple(plain) if isinstance(plain, list) else plain
        return cls(**values)

    def _repr_html_(self) -> str:
        from jaxgene.view.page import inline_replay

        return inline_replay(self)


ENDINGS = (".html", ".mp4", ".gif", ".png", ".npz")
