"""A free ball, and the pitch that keeps it in play."""

import dataclasses
import math
import numbers

from jaxgene.core.errors import JaxgeneError

_BOUNDS = {
    "radius": (0.02, 2),
    "mass": (0.01, 10_000),
    "bounce": (0, 0.95),
    "resistance": (0, 1),
    "x": (-500, 500),
    "y": (-500, 500),
    "drop": (0, 100),
    "pitch_length": (0, 1000),
    "pitch_width": (0, 1000),
    "goal_width": (0, 1000),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Ball:
    """A free ball, for a `Game`. It bounces on the floor and rolls to rest. Creatures can push and
    kick it, but not grip it. They sense it, and the goal that they attack.

        def score(end):
            return -end.over_floor(end.root - end.ball)

        keep = jaxgene.Game("keep", score, ball=jaxgene.Ball(mass=10))

    Args:
        radius: In metres.
        mass: In kg.
        bounce: The share of its speed that it keeps in a bounce, from 0 to 0.95.
        resistance: How fast it slows as it rolls, as a share of gravity.
        x, y: Where it starts, in metres from the centre.
        drop: How far above the floor it starts, in metres.
        pitch_length, pitch_width: Along x and y, in metres; 0 for no walls. The walls stop only the
            ball, so a creature can get behind it anywhere.
        goal_width: Of the gap in each end wall, in metres; 0 for none. A goal ends the fight. The
            creature that starts on the left, in seat 0, attacks the one on the right, at +x.
    """

    radius: float = 0.2
    mass: float = 3.0
    bounce: float = 0.5
    resistance: float = 0.05
    x: float = 0.0
    y: float = 0.0
    drop: float = 0.0
    pitch_length: float = 0.0
    pitch_width: float = 0.0
    goal_width: float = 0.0

    def __post_init__(self) -> None:
        for name, (low, high) in _BOUNDS.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not (
                isinstance(value, numbers.Real) and low <= float(value) <= high
            ):
                raise JaxgeneError(
                    f"a ball's {name} must be a number from {low:g} to {high:g}, not {value!r:.60}."
                )
            object.__setattr__(self, name, float(value))
        for start, size in ((self.x, self.pitch_length), (self.y, self.pitch_width)):
            if abs(start) + self.radius >= (size / 2 or math.inf):
                raise JaxgeneError(
                    "the ball starts outside its pitch. Move it, or widen the pitch."
                )
        if self.goal_width and not (self.pitch_length and self.goal_width > 2 * self.radius):
            raise JaxgeneError("a goal needs a pitch_length, and must be wider than the ball.")
