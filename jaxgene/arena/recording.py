"""A recorded fight, and its `.npz` file. Imports no JAX."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from jaxgene.arena.arena import Arena
from jaxgene.arena.backend import Frames
from jaxgene.arena.outcome import score
from jaxgene.arena.settings import Rules
from jaxgene.arena.world import PHYSICS_VERSION
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.phenotype.pack import Phenotype, joined_parents

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Recording:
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
        return f"<{type(self).__name__}: {self.summary}>"

    @property
    def summary(self) -> str:
        ending = "Invalid" if self.invalid else "Draw"
        ending = f"{self.names[self.winner]} wins" if self.winner >= 0 else ending
        return f"{ending} after {self.time[-1]:.2f} s"

    def write_arrays(self, path: Path) -> None:
        files.write_arrays(path, {"version": FORMAT_VERSION, **vars(self)})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        arrays = files.read_arrays(Path(path), FORMAT_VERSION)
        values: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            if field.name not in arrays:
                raise JaxgeneError(f"{path} is not a trajectory: it has no {field.name!r}.")
            array = arrays[field.name]
            plain = array.tolist() if field.type is not np.ndarray else array
            values[field.name] = tuple(plain) if isinstance(plain, list) else plain
        return cls(**values)


def record(
    arena: Arena, pair: Sequence[Phenotype], start: np.ndarray, *, swap: bool = False
) -> Recording:
    """The fight of `pair`, listed in that order. With `swap`, the first of them takes seat 1."""
    seats = [1, 0] if swap else [0, 1]
    [frames] = arena.record(pair, np.array([seats]), start[None])
    return from_frames(frames, pair, seats, arena.rules)


def from_frames(
    frames: Frames, pair: Sequence[Phenotype], seats: list[int], rules: Rules
) -> Recording:
    world = rules.world
    [outcome] = score(frames.verdict[None], world.time_step, rules.arena.consolation)

    def joined(values: np.ndarray, counts: list[int]) -> np.ndarray:
        """[T, 2, rows, ...] to [T, real rows of both, ...]."""
        parts = [values[:, seat, :count] for count, seat in zip(counts, seats, strict=True)]
        return np.concatenate(parts, axis=1)

    sizes = [creature.size for creature in pair]
    radius = np.concatenate([creature.radius for creature in pair])
    parent = joined_parents(*pair)
    return Recording(
        time=frames.steps * world.time_step,
        position=joined(frames.position, sizes),
        orientation=joined(frames.orientation, sizes),
        motor_command=joined(frames.motors, sizes) * (parent >= 0),
        sensors=joined(frames.sensors, sizes),
        neurons=joined(frames.neurons, [len(creature.neurons) for creature in pair]),
        radius=radius,
        mass=world.density * 4 / 3 * np.pi * radius**3,
        parent=parent,
        side=np.repeat([0, 1], sizes),
        winner=seats.index(outcome["winner"]) if outcome["winner"] >= 0 else -1,
        fitness=outcome["fitness"][seats],
        invalid=bool(outcome["broken"].any()),
        overflow=int(outcome["overflow"]),
    )
