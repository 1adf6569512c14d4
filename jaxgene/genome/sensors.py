"""The table of the sensors that every sphere has. Files, mutation, observations, the manual's words
and both engines follow it.

A sensor's place gives its column in an observation and its number in a packed brain, from a hash of
which starts are drawn. So add only at the end.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Sensor(NamedTuple):
    group: str  # what it senses. A game has all of a group or none
    span: float  # what `sensor_noise` is a share of
    low: float  # the least that it reads without noise,
    high: float  # and the most
    about: str  # in words that a student can read


def _bearing(name: str, group: str, target: str) -> dict[str, Sensor]:
    """A distance has no bound, so its span is the size of an arena."""
    around = f"The direction of {target} around this sphere's axle, in radians. 0 is ahead."
    above = f"How far {target} lies above this sphere's equator, in radians."
    return {
        f"{name}_distance": Sensor(
            group, 5.0, 0, math.inf, f"How far away {target} is, in metres."
        ),
        f"{name}_azimuth": Sensor(group, math.tau, -math.pi, math.pi, around),
        f"{name}_elevation": Sensor(group, math.pi, -math.pi / 2, math.pi / 2, above),
    }


_TOUCH = "1 while this sphere touches the floor or the opponent, and otherwise 0."
_ANGLE = "How far this sphere has turned on its axle, in radians."
_VELOCITY = "How fast this sphere turns on its axle, in radians a second."
SENSORS = {
    "touch": Sensor("body", 1.0, 0, 1, _TOUCH),
    **_bearing("enemy_root", "enemy", "the opponent's root"),
    **_bearing("nearest_enemy", "enemy", "the opponent's nearest sphere"),
    "joint_angle": Sensor("body", math.tau, -math.pi, math.pi, _ANGLE),
    "joint_velocity": Sensor("body", 20.0, -math.inf, math.inf, _VELOCITY),  # the default motor's
    **_bearing("centre", "centre", "the centre of the arena"),
    "lead": Sensor("score", 2.0, -1, 1, "Its lead in damage, from -1 far behind to 1 far ahead."),
    "time_left": Sensor("score", 1.0, 0, 1, "The share of the fight's time that is left."),
    **_bearing("ball", "ball", "the ball"),
    **_bearing("goal", "goal", "the goal that it attacks"),
}
ALL_SENSORS = tuple(SENSORS)
PAPER_SENSORS = ALL_SENSORS[:9]


def sensors_of(*groups: str) -> tuple[str, ...]:
    return tuple(name for name, sensor in SENSORS.items() if sensor.group in groups)


def as_bits(names: Iterable[str]) -> int:
    return sum(1 << ALL_SENSORS.index(name) for name in names)
