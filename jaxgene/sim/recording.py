"""A recorded fight, and its `.npz` file. Imports no JAX."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.core import files
from jaxgene.core.arrays import read_arrays, to_npz
from jaxgene.core.errors import DamageError, one_line
from jaxgene.games.combat import score
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES
from jaxgene.phenotype.pack import Phenotype, joined_parents
from jaxgene.settings.rules import Rules
from jaxgene.settings.world import PHYSICS_VERSION

FORMAT_VERSION = 1
_MAX_SECONDS, _MAX_VALUE, _MAX_NAME = 601, 1e9, 10_000
# Each array's kinds of dtype, and its shape: T frames, S spheres, N neurons and L labels of those.
_ARRAYS: dict[str, tuple[Any, ...]] = {
    "time": ("f", "T"),
    "position": ("f", "T", "S", 3),
    "orientation": ("f", "T", "S", 4),
    "motor_command": ("f", "T", "S"),
    "sensors": ("f", "T", "S", 9),
    "neurons": ("f", "T", "N"),
    "radius": ("f", "S"),
    "mass": ("f", "S"),
    "parent": ("i", "S"),
    "side": ("iu", "S"),
    "winner": ("i",),
    "fitness": ("f", 2),
    "invalid": ("b",),
    "overflow": ("iu",),
    "names": ("U", 2),
    "neuron_sphere": ("iu", "L"),
    "neuron_id": ("U", "L"),
    "physics_version": ("iu",),
}


class Frames(NamedTuple):
    """One fight, at each brain step from waking and at the deciding physics step, with what the
    brains made of each. Arrays are by side, and padded."""

    steps: np.ndarray  # [T] physics steps taken
    position: np.ndarray  # [T, 2, S, 3]
    orientation: np.ndarray  # [T, 2, S, 4]
    sensors: np.ndarray  # [T, 2, S, 9]
    motors: np.ndarray  # [T, 2, S]
    neurons: np.ndarray  # [T, 2, N]
    stats: np.ndarray  # [2] `FIGHTER`

    def with_finite_end(self) -> "Frames":
        """If the last step broke the physics beyond showing, its frame repeats the one before."""
        if not self.stats["broken"].any() or all(np.isfinite(f[-1]).all() for f in self[1:-1]):
            return self
        shown = np.minimum(np.arange(len(self.steps)), len(self.steps) - 2)
        return Frames._make([self.steps, *(field[shown] for field in self[1:-1]), self.stats])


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
        ending = f"{one_line(self.names[self.winner])} wins" if self.winner >= 0 else ending
        return f"{ending} after {self.time[-1]:.2f} s"

    def to_npz(self) -> bytes:
        return to_npz({"version": FORMAT_VERSION, **vars(self)})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = files.resolved(path)
        arrays = read_arrays(path, FORMAT_VERSION, list(_ARRAYS), foreign=True)
        if problem := _misshapen(arrays) or _senseless(arrays):
            raise DamageError(f"{path} is not a trajectory: {problem}. Record the fight again.")
        values: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            array = arrays[field.name]
            plain = array.tolist() if field.type is not np.ndarray else array
            values[field.name] = tuple(plain) if isinstance(plain, list) else plain
        return cls(**values)


def _misshapen(arrays: dict[str, np.ndarray]) -> str:
    sizes: dict[str | int, int] = {2: 2, 3: 3, 4: 4, 9: 9}
    for name, (kinds, *shape) in _ARRAYS.items():
        if name not in arrays:
            return f"it has no {name!r}"
        array = arrays[name]
        expected = [sizes.setdefault(k, n) for k, n in zip(shape, array.shape, strict=False)]
        fits = array.ndim == len(shape) and list(array.shape) == expected
        if not fits or (array.size and array.dtype.kind not in kinds):
            return f"{name} is {array.dtype} of shape {array.shape}, which does not fit the rest"
    if not (sizes["T"] and 2 <= sizes["S"] <= 2 * MAX_SPHERES and sizes["N"] <= 2 * MAX_NEURONS):
        return "it has no frames, or a number of spheres or neurons that no two creatures have"
    if sizes["L"] not in (0, sizes["N"]) or arrays["names"].itemsize > 4 * _MAX_NAME:
        return "its names are too long, or those of its neurons too few or many"
    return ""


def _senseless(arrays: dict[str, np.ndarray]) -> str:
    time, side, parent = arrays["time"], arrays["side"], arrays["parent"]
    # Under physics version 1, an invalid fight's last frame is where the physics broke.
    shown = slice(max(len(time) - bool(arrays["invalid"]), 1))
    first = np.searchsorted(side, side)
    holds = {
        "winner": -1 <= arrays["winner"] <= (-1 if arrays["invalid"] else 1),
        "time": time[0] == 0 and (time[1:] > time[:-1]).all() and time[-1] <= _MAX_SECONDS,
        "side": set(side.tolist()) == {0, 1} and (side[1:] >= side[:-1]).all(),
        "parent": all(
            p == -1 if i == root else root <= p < i
            for i, (p, root) in enumerate(zip(parent.tolist(), first.tolist(), strict=True))
        ),
        "radius": ((arrays["radius"] >= 0.001) & (arrays["radius"] <= 10)).all(),
        "neuron_sphere": np.isin(arrays["neuron_sphere"], range(len(side))).all(),
    }
    for name in (
        "position",
        "orientation",
        "motor_command",
        "sensors",
        "neurons",
        "mass",
        "fitness",
    ):
        values = arrays[name][shown] if _ARRAYS[name][1] == "T" else arrays[name]
        holds[name] = not values.size or -_MAX_VALUE < values.min() <= values.max() < _MAX_VALUE
    return next((f"its {name} is impossible" for name, sound in holds.items() if not sound), "")


def other_way_round(fight: Recording) -> Recording:
    """The same fight, with the second creature listed first."""
    order = np.argsort(-fight.side, kind="stable")
    place, parent = np.argsort(order), fight.parent[order]
    framed = ("position", "orientation", "motor_command", "sensors")
    return dataclasses.replace(
        fight,
        **{name: getattr(fight, name)[:, order] for name in framed},
        radius=fight.radius[order],
        mass=fight.mass[order],
        parent=np.where(parent < 0, -1, place[parent]),
        side=1 - fight.side[order],
        winner=fight.winner if fight.winner < 0 else 1 - fight.winner,
        fitness=fight.fitness[::-1],
        names=fight.names[::-1],
        neuron_sphere=tuple(place[list(fight.neuron_sphere)].tolist()),
    )


def from_frames(frames: Frames, pair: Sequence[Phenotype], rules: Rules) -> Recording:
    world = rules.world
    [outcome] = score(frames.stats[None], world.time_step, rules.arena.consolation)

    def joined(values: np.ndarray, counts: list[int]) -> np.ndarray:
        """[T, 2, rows, ...] to [T, real rows of both, ...]."""
        return np.concatenate([values[:, k, :count] for k, count in enumerate(counts)], axis=1)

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
        winner=int(outcome["winner"]),
        fitness=outcome["fitness"].copy(),
        invalid=bool(outcome["broken"].any()),
        overflow=int(outcome["overflow"]),
    )
