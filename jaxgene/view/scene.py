"""What the renderer and the viewer both need to know about a fight or a body."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from jaxgene.core.errors import one_line
from jaxgene.phenotype.develop import Sphere
from jaxgene.sim.recording import Recording
from jaxgene.view.render import YAW, Spheres

_TOUCHING = 0.003  # m: the referee's 2 mm, and room for rounding
_SIDE_ON = math.radians(35)  # how far from side-on a winning touch may be seen
_COLOURS = ("orange", "blue")


class Floor(NamedTuple):
    """What is marked about the origin. Radii are in metres, and 0 for none."""

    ring: float = 0.0  # at waking
    shrink: float = 0.0  # m/s
    spot: float = 0.0

    @classmethod
    def of(cls, fight: Recording) -> Self:
        return cls(*(getattr(fight, name, 0.0) for name in ("ring", "ring_shrink", "spot")))

    def at(self, time: float) -> "Floor":
        return self._replace(ring=max(self.ring - self.shrink * time, 0.0))


class Finish(NamedTuple):
    """How to show what decided a fight."""

    marked: tuple[int, ...] = ()  # in gold: a winning sphere and the root that it hit, or one root
    turn: float = 0.0  # radians by which the camera goes round, so that neither hides the other

    @classmethod
    def of(cls, fight: Recording) -> Self:
        if fight.winner < 0:
            return cls()
        sphere, root = _nearest(fight)
        x, y, _ = fight.position[-1, sphere] - fight.position[-1, root]
        off = math.remainder(math.atan2(y, x) + math.pi / 2 - YAW, math.pi)
        return cls((sphere, root), round(off - min(max(off, -_SIDE_ON), _SIDE_ON), 3))


def frames_of(fight: Recording) -> int:
    """How many can be shown. An invalid fight's last frame is where the physics broke."""
    return max(len(fight.time) - fight.invalid, 1)


def _nearest(fight: Recording) -> tuple[int, int]:
    """The winner's sphere that ends nearest to the loser's root, and that root."""
    root = int(np.flatnonzero(fight.side != fight.winner)[0])
    gap = np.linalg.norm(fight.position[-1] - fight.position[-1, root], axis=1) - fight.radius
    return int(np.where(fight.side == fight.winner, gap, np.inf).argmin()), root


def names_of(fight: Recording) -> list[str]:
    """Of those that take part. Two of one name are told apart by their colours."""
    names = list(fight.names)
    if len(set(names)) < len(names):
        return [f"{name} ({colour})" for name, colour in zip(names, _COLOURS, strict=True)]
    return names


def shortened(names: Sequence[str], most: int) -> list[str]:
    """To about so many characters. Each keeps its start, and the place where it differs from the
    likest of the others."""
    order, shared = sorted(names), dict.fromkeys(names, 0)
    for a, b in itertools.pairwise(order):
        same = next((k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(a))
        shared |= {name: max(shared[name], same) for name in (a, b)}
    head, tail = most // 3, most - most // 3

    def short(name: str) -> str:
        end = len(name) if shared[name] < head else min(shared[name] + tail // 2, len(name))
        start = max(end - tail, head)
        kept = name[:head] + "…" * (start > head) + name[start : start + tail]
        return kept + "…" * (start + tail < len(name))

    return list(map(short, names))


def rule(fight: Recording) -> str:
    """What wins."""
    return "The first to touch the other's root wins."


def ending(fight: Recording) -> str:
    """How it ended, and why."""
    after = f"after {fight.time[-1]:.2f} s"
    if fight.invalid:
        return f"Invalid {after}: the physics broke."
    if fight.winner < 0:
        return f"Draw {after}: no root was touched first."
    summary = f"{one_line(names_of(fight)[fight.winner])} wins {after}"
    sphere, root = _nearest(fight)
    number = sphere - np.flatnonzero(fight.side == fight.winner)[0]
    part = f"sphere {number}" if number else "root"
    apart = np.linalg.norm(fight.position[-1, sphere] - fight.position[-1, root])
    if (gap := apart - fight.radius[sphere] - fight.radius[root]) > _TOUCHING:
        return (
            f"{summary}, by sudden death: its {part} came within {100 * gap:.1f} cm of the "
            "root (in gold)."
        )
    return f"{summary}: its {part} touched the root (in gold)."


def standing(body: tuple[Sphere, ...]) -> Spheres:
    """A body as it grew, with every joint at angle 0, set down on the floor."""
    position, radius = (
        np.array([s.position for s in body], float),
        np.array([s.radius for s in body]),
    )
    position[:, 2] += (radius - position[:, 2]).max()
    orientation, index = np.array([s.orientation for s in body]), np.arange(len(body))
    return Spheres(position, orientation, radius, 0 * index, index == 0)
