"""A recorded fight, and its `.npz` file. Imports no JAX."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.core import files
from jaxgene.core.arrays import read_arrays, to_npz
from jaxgene.core.errors import DamageError, one_line
from jaxgene.games import COMBAT, Game
from jaxgene.games.measures import Stats
from jaxgene.genome.sensors import ALL_SENSORS, PAPER_SENSORS
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES
from jaxgene.phenotype.pack import Phenotype, joined_parents
from jaxgene.settings.rules import Rules
from jaxgene.settings.world import PHYSICS_VERSION

FORMAT_VERSION = 1
_MAX_SECONDS, _MAX_VALUE, _MAX_NAME = 601, 1e9, 10_000
SPOT = 0.15  # m, the radius of the mark at the centre, in a game that has no goal there


class Frames(NamedTuple):
    """One fight, at each brain step from waking and at the deciding physics step, with what the
    brains made of each. Arrays are by side, and padded."""

    steps: np.ndarray  # [T] physics steps taken
    position: np.ndarray  # [T, 2, S, 3]
    orientation: np.ndarray  # [T, 2, S, 4]
    sensors: np.ndarray  # [T, 2, S, K], up to the last that the game has
    motors: np.ndarray  # [T, 2, S]
    neurons: np.ndarray  # [T, 2, N]
    damage: np.ndarray  # [T, 2] dealt so far
    ball: np.ndarray  # [T, 7] its position and orientation
    stats: Stats  # at the end, [2] each

    def with_finite_end(self) -> "Frames":
        """If the last step broke the physics beyond showing, its frame repeats the one before."""
        if not self.stats.broken.any() or all(np.isfinite(f[-1]).all() for f in self[1:-1]):
            return self
        shown = np.minimum(np.arange(len(self.steps)), len(self.steps) - 2)
        return Frames._make([self.steps, *(field[shown] for field in self[1:-1]), self.stats])


def _array(kinds: str, *shape: int | str, **options: Any) -> Any:
    """A field, with the kinds of dtype and the shape that a file may give it."""
    return dataclasses.field(metadata={"kinds": kinds, "shape": shape}, **options)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """T frames of S spheres, the first creature's first: one frame a brain step from waking, and
    one at the deciding physics step. There are K sensors, N neurons, L labels of those, and R
    roles. SI units; z is up and the floor is at 0."""

    time: np.ndarray = _array("f", "T")  # [T] seconds since waking
    position: np.ndarray = _array("f", "T", "S", 3)  # [T, S, 3] m; z is up
    orientation: np.ndarray = _array("f", "T", "S", 4)  # [T, S, 4] quaternions, w first
    # [T, S] share of top speed, in force from this frame on
    motor_command: np.ndarray = _array("f", "T", "S")
    # [T, S, K] the paper's 9, and up to the last that the game has
    sensors: np.ndarray = _array("f", "T", "S", "K")
    neurons: np.ndarray = _array("f", "T", "N")  # [T, N] outputs
    radius: np.ndarray = _array("f", "S")  # [S] m
    mass: np.ndarray = _array("f", "S")  # [S] kg
    parent: np.ndarray = _array("i", "S")  # [S] index among all S; -1 for a root
    # [S] 0 for the first creature's spheres, 1 for the second's
    side: np.ndarray = _array("iu", "S")
    winner: int = _array("i")  # a side, or -1 for neither
    fitness: np.ndarray = _array("f", 2)  # [2] each side's score
    invalid: bool = _array("b")  # whether the physics broke
    overflow: int = _array("iu")  # contacts that the engine had no room for
    names: tuple[str, ...] = _array("U", 2, default=("A", "B"))  # of the two creatures
    neuron_sphere: tuple[int, ...] = _array("iu", "L", default=())  # [N] the sphere of each neuron
    neuron_id: tuple[str, ...] = _array("U", "L", default=())  # [N] its ID in the genotype
    physics_version: int = _array("iu", default=PHYSICS_VERSION)  # that it was fought under
    game: str = _array("U", default=COMBAT.name)  # the game's name
    wins: str = _array("U", default=COMBAT.wins)  # a sentence that says what wins
    unit: str = _array("U", default=COMBAT.unit)  # of `fitness`
    roles: tuple[str, ...] = _array("U", "R", default=())  # of the two sides, if the game has any
    ring: float = _array("f", default=0.0)  # m, the ring's radius at waking; 0 for none
    ring_shrink: float = _array("f", default=0.0)  # m/s
    spot: float = _array("f", default=0.0)  # m, the radius of a mark at the origin; 0 for none
    # [T, 2] J dealt so far, in a game with a scoreboard; otherwise it has no rows
    damage: np.ndarray = _array("f", "D", 2, default_factory=lambda: np.zeros((0, 2)))
    # [T, 7] its position and orientation; no rows if there is none
    ball: np.ndarray = _array("f", "B", 7, default_factory=lambda: np.zeros((0, 7)))
    # m: the ball's radius, the pitch's length and width, and the goals' width
    pitch: tuple[float, ...] = _array("f", 4, default=(0.0,) * 4)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"

    @property
    def solo(self) -> bool:
        """Whether there is no opponent. Then every sphere is of side 0."""
        return not self.side.any()

    @property
    def summary(self) -> str:
        if self.solo and not self.invalid:
            score = f"{'covers' if self.unit == 'm' else 'scores'} {self.fitness[0]:.1f}"
            return (
                f"{one_line(self.names[0])} {score} {one_line(self.unit)} in {self.time[-1]:.2f} s"
            )
        ending = "Invalid" if self.invalid else "Draw"
        ending = f"{one_line(self.names[self.winner])} wins" if self.winner >= 0 else ending
        return f"{ending} after {self.time[-1]:.2f} s"

    def to_npz(self) -> bytes:
        left_out = _OF_GAME * (self.game == COMBAT.name) + ["damage"] * (not self.damage.size)
        left_out += ["ball", "pitch"] * (not self.ball.size)
        arrays = {name: value for name, value in vars(self).items() if name not in left_out}
        return to_npz({"version": FORMAT_VERSION, **arrays})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = files.resolved(path)
        arrays = read_arrays(path, FORMAT_VERSION, list(_ARRAYS), foreign=True)
        for name in _OF_GAME:
            make: Any = cls.__dataclass_fields__[name].default_factory
            arrays.setdefault(name, make() if callable(make) else np.array(getattr(cls, name)))
        if problem := _misshapen(arrays) or _senseless(arrays):
            raise DamageError(f"{path} is not a trajectory: {problem}. Record the fight again.")
        values: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            array = arrays[field.name]
            plain = array.tolist() if field.type is not np.ndarray else array
            values[field.name] = tuple(plain) if isinstance(plain, list) else plain
        return cls(**values)


_ARRAYS = {field.name: field.metadata for field in dataclasses.fields(Recording)}
_OF_GAME = list(_ARRAYS)[list(_ARRAYS).index("game") :]  # what a file of combat leaves out
_FRAMED = [name for name, array in _ARRAYS.items() if array["shape"][:2] == ("T", "S")]


def _misshapen(arrays: dict[str, np.ndarray]) -> str:
    sizes: dict[str | int, int] = {2: 2, 3: 3, 4: 4, 7: 7}
    for name, wanted in _ARRAYS.items():
        kinds, shape = wanted.values()
        if name not in arrays:
            return f"it has no {name!r}"
        array = arrays[name]
        expected = [sizes.setdefault(k, n) for k, n in zip(shape, array.shape, strict=False)]
        fits = array.ndim == len(shape) and list(array.shape) == expected
        if not fits or (array.size and array.dtype.kind not in kinds):
            return f"{name} is {array.dtype} of shape {array.shape}, which does not fit the rest"
    if not (sizes["T"] and 1 <= sizes["S"] <= 2 * MAX_SPHERES and sizes["N"] <= 2 * MAX_NEURONS):
        return "it has no frames, or a number of spheres or neurons that no two creatures have"
    if not len(PAPER_SENSORS) <= sizes["K"] <= len(ALL_SENSORS) or sizes["R"] not in (0, 2):
        return "it has a number of sensors or of roles that no game has"
    if {sizes["D"], sizes["B"]} - {0, sizes["T"]}:
        return "its damage or its ball has another number of frames"
    longest = max(arrays[name].itemsize for name in ("names", "game", "wins", "unit", "roles"))
    if sizes["L"] not in (0, sizes["N"]) or longest > 4 * _MAX_NAME:
        return "its names are too long, or those of its neurons too few or many"
    return ""


def _senseless(arrays: dict[str, np.ndarray]) -> str:
    time, side, parent = arrays["time"], arrays["side"], arrays["parent"]
    # Under physics version 1, an invalid fight's last frame is where the physics broke.
    shown = slice(max(len(time) - bool(arrays["invalid"]), 1))
    first = np.searchsorted(side, side)
    sides = [{0, 1}] if arrays["game"] == COMBAT.name else [{0, 1}, {0}]
    holds = {
        "winner": -1 <= arrays["winner"] <= (-1 if arrays["invalid"] else 1),
        "time": time[0] == 0 and (time[1:] > time[:-1]).all() and time[-1] <= _MAX_SECONDS,
        "side": set(side.tolist()) in sides and (side[1:] >= side[:-1]).all(),
        "parent": all(
            p == -1 if i == root else root <= p < i
            for i, (p, root) in enumerate(zip(parent.tolist(), first.tolist(), strict=True))
        ),
        "radius": ((arrays["radius"] >= 0.001) & (arrays["radius"] <= 10)).all(),
        "neuron_sphere": np.isin(arrays["neuron_sphere"], range(len(side))).all(),
        **{
            name: np.all((arrays[name] >= 0) & (arrays[name] <= 1000))
            for name in ("ring", "ring_shrink", "spot", "pitch")
        },
        "ball's radius": not arrays["ball"].size or 0.001 <= arrays["pitch"][0] <= 10,
    }
    for name in (*_FRAMED, "neurons", "mass", "fitness", "damage", "ball"):
        values = arrays[name][shown] if "T" in _ARRAYS[name]["shape"] else arrays[name]
        holds[name] = not values.size or abs(values.astype(float)).max() < _MAX_VALUE
    return next((f"its {name} is impossible" for name, sound in holds.items() if not sound), "")


def other_way_round(fight: Recording) -> Recording:
    """The same fight, with the second creature listed first."""
    order = np.argsort(-fight.side, kind="stable")
    place, parent = np.argsort(order), fight.parent[order]
    return dataclasses.replace(
        fight,
        **{name: getattr(fight, name)[:, order] for name in _FRAMED},
        radius=fight.radius[order],
        mass=fight.mass[order],
        parent=np.where(parent < 0, -1, place[parent]),
        side=1 - fight.side[order],
        winner=fight.winner if fight.winner < 0 else 1 - fight.winner,
        fitness=fight.fitness[::-1],
        damage=fight.damage[:, ::-1],
        names=fight.names[::-1],
        roles=fight.roles[::-1],
        neuron_sphere=tuple(place[list(fight.neuron_sphere)].tolist()),
    )


def pitch_of(game: Game) -> tuple[float, ...]:
    ball = game.ball
    return (
        (ball.radius, ball.pitch_length, ball.pitch_width, ball.goal_width) if ball else (0.0,) * 4
    )


def from_frames(
    frames: Frames,
    pair: Sequence[Phenotype],
    rules: Rules,
    swapped: bool = False,
    density: float | None = None,
) -> Recording:
    """If `swapped`, the first of the pair had seat 1. `density` is the fight's own, if any."""
    world, game, order = rules.world, rules.game, slice(None, None, -1 if swapped else 1)
    [outcome] = rules.score(frames.steps[-1:], frames.stats.map(lambda x: x[None, order]))
    winner, pair = int(outcome["winner"]), pair[: 2 - game.solo]

    def joined(values: np.ndarray, counts: list[int]) -> np.ndarray:
        """[T, 2, rows, ...] to [T, real rows of both, ...]."""
        return np.concatenate([values[:, k, :count] for k, count in enumerate(counts)], axis=1)

    sizes = [creature.size for creature in pair]
    radius = np.concatenate([creature.radius for creature in pair])
    parent = pair[0].parent if game.solo else joined_parents(*pair)
    return Recording(
        time=frames.steps * world.time_step,
        position=joined(frames.position, sizes),
        orientation=joined(frames.orientation, sizes),
        motor_command=joined(frames.motors, sizes) * (parent >= 0),
        sensors=joined(frames.sensors, sizes),
        neurons=joined(frames.neurons, [creature.neuron_count for creature in pair]),
        radius=radius,
        mass=float(density or world.density) * 4 / 3 * np.pi * radius**3,
        parent=parent,
        side=np.repeat(range(len(pair)), sizes),
        winner=winner if winner < 0 else winner ^ int(swapped),
        fitness=outcome["fitness"][order].copy(),
        invalid=bool(outcome["broken"].any()),
        overflow=int(outcome["overflow"]),
        names=("A", "" if game.solo else "B"),
        game=rules.arena.game,
        wins=game.wins,
        unit=game.unit,
        roles=game.roles[order],
        ring=float(rules.ring),
        ring_shrink=rules.arena.ring_shrink,
        spot=float(game.goal or SPOT * game.spot),
        damage=frames.damage[: None if game.scoreboard or game.knockout else 0],
        ball=frames.ball[: None if game.ball else 0],
        pitch=pitch_of(game),
    )
