"""The table of reflex signals. Files, mutation, the manual's words and both engines follow it.

A *signal* says how far turning a motor forwards would do something, such as roll its sphere towards
the enemy. So it means the same in any body. It is a *drive*, which may point at a *target*, times a
*gate*. A motor's command is a weighted sum of its own sphere's signals.

Genes hold weights in this table's order, so add only at the end.
"""

import functools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from jaxgene.genome.sensors import as_bits, sensors_of

Weights = tuple[float, ...]  # by signal; those past its end are 0

# What a positive weight makes a sphere do, and a negative one.
DRIVES = {
    "turn": ("turns forwards", "turns backwards"),
    "spin": ("keeps its spin up", "brakes its spin"),
    "lift": ("raises its limb", "lowers its limb"),
    "roll": ("rolls towards {}", "rolls away from {}"),
    "circle": ("circles {} anticlockwise", "circles {} clockwise"),
    "sweep": ("sweeps its limb towards {}", "sweeps its limb away from {}"),
    "reach": ("swings its limb at {}", "keeps its limb from {}"),
}
# Its group of sensors, and its words.
TARGETS = {
    "heading": ("body", "where the body is going"),
    "enemy": ("enemy", "the enemy"),
    "threat": ("enemy", "the enemy's nearest threat"),
    "centre": ("centre", "the centre"),
    "ball": ("ball", "the ball"),
    "behind_ball": ("goal", "a place behind the ball"),
    "goal": ("goal", "the goal"),
}
GATES = {
    "always": ("body", ""),
    "grounded": ("body", " while on the floor"),
    "near": ("body", " when near it"),
    "threatened": ("enemy", " when its root is in danger"),
    "leading": ("score", " when ahead on points, and the reverse when behind"),
    "late": ("score", " as time runs out"),
    "lined_up": ("goal", " when the goal lies beyond it"),
    "aside": ("goal", " when the goal lies to its left, and the reverse when to its right"),
}


class Signal(NamedTuple):
    drive: str
    target: str = "heading"
    gate: str = "always"

    @property
    def needs(self) -> set[str]:
        """Groups of sensors. It is 0 in a game that lacks one."""
        return {TARGETS[self.target][0], GATES[self.gate][0]}

    def words(self, weight: float) -> str:
        return DRIVES[self.drive][weight < 0].format(TARGETS[self.target][1]) + GATES[self.gate][1]


SIGNALS = {
    "turn": Signal("turn"),
    "turn_grounded": Signal("turn", gate="grounded"),
    "turn_threatened": Signal("turn", gate="threatened"),
    "spin": Signal("spin"),
    "lift": Signal("lift"),
    "roll_onward": Signal("roll"),
    "roll": Signal("roll", "enemy"),
    "roll_grounded": Signal("roll", "enemy", "grounded"),
    "roll_threatened": Signal("roll", "enemy", "threatened"),
    "circle": Signal("circle", "enemy"),
    "sweep": Signal("sweep", "enemy"),
    "reach": Signal("reach", "enemy"),
    "reach_near": Signal("reach", "enemy", "near"),
    "guard": Signal("reach", "threat"),
    "centre_roll": Signal("roll", "centre"),
    "centre_roll_near": Signal("roll", "centre", "near"),
    "centre_circle": Signal("circle", "centre"),
    "centre_reach": Signal("reach", "centre"),
    "sweep_onward": Signal("sweep"),
    "roll_leading": Signal("roll", "enemy", "leading"),
    "roll_late": Signal("roll", "enemy", "late"),
    "ball_roll": Signal("roll", "ball"),
    "ball_circle": Signal("circle", "ball"),
    "ball_reach_near": Signal("reach", "ball", "near"),
    "ball_roll_lined_up": Signal("roll", "ball", "lined_up"),
    "ball_circle_aside": Signal("circle", "ball", "aside"),
    "behind_ball_roll": Signal("roll", "behind_ball"),
    "behind_ball_circle": Signal("circle", "behind_ball"),
    "goal_roll": Signal("roll", "goal"),
}
NAMES = tuple(SIGNALS)


def needed_sensors() -> list[int]:
    """For each signal, as bits. A game has all of a group or none, so one stands for each."""
    return [as_bits(sensors_of(group)[0] for group in own.needs) for own in SIGNALS.values()]


@functools.cache
def offered(sensors: tuple[str, ...]) -> tuple[int, ...]:
    """The numbers of the signals that a game with these sensors has."""
    return tuple(k for k, needed in enumerate(needed_sensors()) if not needed & ~as_bits(sensors))


def trimmed(weights: Iterable[float]) -> Weights:
    """Equal layers are then equal tuples, however long the table grows."""
    kept = list(weights)
    while kept and not kept[-1]:
        kept.pop()
    return tuple(kept)


def filled(weights: Weights) -> list[float]:
    return [*weights, *[0.0] * (len(NAMES) - len(weights))]


def by_name(weights: Iterable[float]) -> dict[str, float]:
    return {name: weight for name, weight in zip(NAMES, weights, strict=False) if weight}


def from_names(weights: Mapping[str, float]) -> Weights:
    return trimmed(weights.get(name, 0.0) for name in NAMES)


def in_words(weights: Iterable[float]) -> list[tuple[str, float]]:
    """What each weight does, and how strongly. The strongest comes first."""
    found = [(SIGNALS[name].words(w), round(abs(w), 2)) for name, w in by_name(weights).items()]
    return sorted(found, key=lambda each: -each[1])
