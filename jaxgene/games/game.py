"""What a game is made of, and what its functions are told."""

import dataclasses
import math
import numbers
import re
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.ball import Ball
from jaxgene.games.measures import Measures
from jaxgene.games.starts import uniform
from jaxgene.genome.sensors import ALL_SENSORS, sensors_of

MAX_FITNESS = 100.0
NAME = r"[A-Za-z0-9_-]{1,32}"
_FARTHEST = 500  # m from the centre; float32 has steps of 0.03 mm there


@dataclasses.dataclass(frozen=True)
class Setup:
    """What a game's `start` is told of F fights.

    There is an example in docs/own-game.md.
    """

    extent: np.ndarray  # [F, 2] m, the radius of each body's bounding circle about its root
    gap: float  # m, the setting `start_gap`
    starts: np.ndarray  # [F, 3] the random turns and offset that `jitter` will add

    def uniform(self, name: str, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        """[F] random numbers from `low` to `high`, which follow from each fight's seed. Each `name`
        gives other numbers."""
        return low + (high - low) * uniform(self.starts, f"start/{name}")


class End(Measures):
    """What a game's `score` and `winner` are told of F finished fights. Arrays are [F, 2], with a
    column for each side, and lengths are in metres.

    There is an example in docs/own-game.md.
    """

    seconds: Any  # how long the fight lasted, in seconds
    fight_seconds: Any  # the time limit, in seconds; it broadcasts against the rest
    ring: Any  # m, the ring's radius at the start; it broadcasts too
    consolation: Any  # the setting of that name; it broadcasts too
    xp: Any  # `numpy`, or `jax.numpy` inside `jit`. Take array functions from it

    @staticmethod
    def other(values: Any) -> Any:
        """[F, 2] `values` with the columns swapped, so that each side has the other's."""
        return values[..., ::-1]

    def over_floor(self, vectors: Any) -> Any:
        """[F, 2] the lengths of `vectors` [F, 2, 3], leaving out their height."""
        x, y = vectors[..., 0], vectors[..., 1]
        return self.xp.sqrt(x * x + y * y)

    @property
    def from_centre(self) -> Any:
        """Metres from each root to the arena's centre, along the floor."""
        return self.over_floor(self.root)

    def closed(self, before: Any, after: Any) -> Any:
        """The share, from 0 to 1, by which a distance shrank from `before` to `after`."""
        return self.xp.clip((before - after) / self.xp.maximum(before, 1e-6), 0, 1)


def around_centre(setup: Setup) -> np.ndarray:
    """Facing each other, each with its bounding circle half of the gap from the centre. So a large
    body starts farther out, and nobody's start depends on the opponent."""
    distance, across = setup.extent + setup.gap / 2, setup.starts[:, 2:] * setup.gap / 2
    along = np.sqrt(distance**2 - across**2)
    heading = np.broadcast_to((0, math.pi), along.shape)
    return np.stack([along * (-1, 1), across * (-1, 1), heading], axis=-1)


def at_centre(setup: Setup) -> np.ndarray:
    return np.zeros((*setup.extent.shape, 3))


@dataclasses.dataclass(frozen=True)
class Game:
    """A game of your own, to pass as `game=` wherever settings go. The kernel watches for the
    endings that you choose, and your functions run once for a whole batch, so it is as fast as a
    built-in game. A fight also ends after `fight_seconds`. The arena's centre is the origin.

        def score(end):
            return 100 * end.arrived + 10 * end.other(end.from_centre)

        race = jaxgene.Game("race", score, goal=0.3, wins="The first to the centre wins.")
        jaxgene.fight("buggy", "hedgehog", game=race)

    Args:
        name: Letters, digits, `-` and `_`. Runs and replays record it as `custom:NAME`.
        score: Takes an `End`, and gives each side's fitness, [F, 2]. More is better.
        winner: Takes an `End`, and gives [F, 2] flags. If neither side or both have one, the fight
            is a draw. Without it, the higher score wins.
        start: Takes a `Setup`, and gives [F, 2, 3]: each root's x and y in metres, and its heading
            in radians, to which `jitter` is added. Without it, two creatures face each other
            across the centre, and one alone starts at the centre.
        touch: Whether touching the other's root ends the fight. With "first", only the first
            creature's touch does, which needs `roles`.
        ring: A root farther than this from the centre ends the fight. In metres; 0 for none.
        goal: A root nearer than this to the centre ends the fight. In metres; 0 for none.
        knockout: Dealing so much damage by blows ends the fight. In joules; 0 for none.
        scoreboard: Whether creatures sense their lead in damage and the time left, and replays
            show the damage.
        ball: A free `Ball`, if there is one.
        solo: There is no opponent. The second column of every array is then ignored.
        roles: Two names, if the sides differ. The first of a pair then always has the first.
        centre: Whether creatures sense the centre.
        spot: Whether replays mark the centre. They always draw a ring and a goal.
        wins: A sentence that replays show.
        unit: Of the score.
    """

    name: str
    score: Callable[[End], Any]
    _: dataclasses.KW_ONLY
    winner: Callable[[End], Any] | None = None
    start: Callable[[Setup], Any] | None = None
    touch: bool | Literal["first"] = False
    ring: float = 0.0
    goal: float = 0.0
    knockout: float = 0.0
    scoreboard: bool = False
    ball: Ball | None = None
    solo: bool = False
    roles: tuple[str, ...] = ()
    centre: bool = True
    spot: bool = False
    wins: str = "The higher score wins."
    unit: str = "points"

    def __post_init__(self) -> None:
        if isinstance(self.roles, list):
            object.__setattr__(self, "roles", tuple(self.roles))
        for name, (holds, wanted) in self._checks().items():
            if not holds:
                raise JaxgeneError(
                    f"a game's {name} must be {wanted}, not {getattr(self, name)!r:.60}."
                )
        conflicts = {
            "a solo game has no opponent, so leave out touch, knockout, roles and winner": self.solo
            and (self.touch or self.knockout or self.roles or self.winner),
            'with touch="first" the sides differ, so give them roles': self.touch == "first"
            and not self.roles,
            "a goal that fills the ring ends every fight at once. Make it smaller": 0
            < self.ring
            <= self.goal,
            "a solo game starts at the centre, which is in its goal. Give it a start": self.solo
            and self.goal
            and not self.start,
        }
        for message, arises in conflicts.items():
            if arises:
                raise JaxgeneError(f"{message}.")

    def _checks(self) -> dict[str, tuple[Any, str]]:
        def is_name(value: Any) -> bool:
            return isinstance(value, str) and bool(re.fullmatch(NAME, value))

        def is_amount(value: Any, most: float = _FARTHEST) -> bool:
            real = isinstance(value, numbers.Real) and not isinstance(value, bool)
            return real and 0 <= value <= most

        def each(names: str, test: Callable[[Any], Any], wanted: str) -> dict[str, tuple[Any, str]]:
            return {name: (test(getattr(self, name)), wanted) for name in names.split()}

        def are_roles(value: Any) -> bool:
            named = isinstance(value, tuple) and all(map(is_name, value))
            return named and len(value) == len(set(value)) in (0, 2)

        return {
            **each("name", is_name, "up to 32 letters, digits, - and _"),
            **each("score", callable, "a function"),
            **each("winner start", lambda f: f is None or callable(f), "a function"),
            **each("touch", lambda v: isinstance(v, bool) or v == "first", 'a flag, or "first"'),
            **each("ring goal", is_amount, f"a radius from 0 to {_FARTHEST} m"),
            **each("solo centre spot scoreboard", lambda v: isinstance(v, bool), "True or False"),
            **each("knockout", lambda v: is_amount(v, 1e9), "a number of joules, or 0"),
            **each("ball", lambda v: isinstance(v, Ball | None), "a jaxgene.Ball"),
            **each("roles", are_roles, "two different names"),
            **each("wins unit", lambda v: isinstance(v, str) and len(v) < 1000, "a short text"),
        }

    @property
    def alternates(self) -> bool:
        """Whether the two of a pair take turns in the seats."""
        return not (self.solo or self.roles)

    @property
    def sensors(self) -> tuple[str, ...]:
        """Those that it has. The others read 0."""
        groups = "body", *["enemy"] * (not self.solo), *["centre"] * self.centre
        return sensors_of(*groups, *self.added_senses)

    @property
    def added_senses(self) -> tuple[str, ...]:
        """The groups of sensors that only some games of one's own have."""
        had = {
            "score": self.scoreboard,
            "ball": self.ball,
            "goal": self.ball and self.ball.goal_width,
        }
        return tuple(group for group, has in had.items() if has)

    @property
    def observed(self) -> tuple[str, ...]:
        """The columns of an observation or a trajectory: the sensors up to its last."""
        return ALL_SENSORS[: ALL_SENSORS.index(self.sensors[-1]) + 1]

    def places(self, extents: np.ndarray, starts: np.ndarray, gap: float) -> np.ndarray:
        """What `start` gives for these fights, checked."""
        start = self.start or (at_centre if self.solo else around_centre)
        setup, shape = Setup(extents.copy(), gap, starts.astype(float)), (len(starts), 2, 3)
        places = self.call("start", start, setup, shape)
        if not (abs(places) <= _FARTHEST).all():
            raise JaxgeneError(
                f"the start of the game {self.name} must give finite numbers, up to {_FARTHEST}."
            )
        return places.astype(float)

    def call(self, part: str, function: Any, given: Any, shape: tuple, xp: Any = np) -> Any:
        """Runs one of its functions, and names it in whatever goes wrong."""
        try:
            values = xp.asarray(function(given))
            if values.dtype.kind not in "biuf":
                raise ValueError("it must give numbers")
            if values.shape != shape and (part, values.shape) != ("start", shape[1:]):
                raise ValueError(f"it must give an array of shape {shape}, not {values.shape}")
        except Exception as error:
            traced = " Under JAX, take array functions from end.xp." * (xp is not np)
            cause = f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(".")
            raise JaxgeneError(
                f"the {part} of the game {self.name} failed: {cause}.{traced}"
            ) from error
        return xp.broadcast_to(values, shape)


def level_of(unit: str) -> float:
    """In a game for one, scores that differ by less are equal. A body that lies still creeps by a
    centimetre or two."""
    return 0.05 if unit == "m" else 0.001
