"""What the renderer and the viewer both need to know about a fight or a body."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from jaxgene.phenotype.develop import Sphere
from jaxgene.sim.recording import Recording
from jaxgene.view.render import Spheres

RULE = "The first to touch the other's dark root wins."
_TOUCHING = 0.003  # m: the referee's 2 mm, and room for rounding


class Scene(NamedTuple):
    """A fight's finite frames."""

    time: np.ndarray
    position: np.ndarray
    orientation: np.ndarray
    target: np.ndarray  # [T, 3] where a following camera looks
    touch: tuple[int, ...]  # the winning sphere and the root that it hit

    @classmethod
    def of(cls, fight: Recording) -> "Scene":
        # An invalid fight's last frame is where the physics broke.
        frames = slice(max(len(fight.time) - fight.invalid, 1))
        position = fight.position[frames]
        middle = (position.min(axis=1) + position.max(axis=1)) / 2
        time = fight.time[frames]
        return cls(time, position, fight.orientation[frames], smooth(middle, time), _touch(fight))


def smooth(values: np.ndarray, time: np.ndarray, seconds: float = 0.5) -> np.ndarray:
    frames = seconds * len(time) / max(time[-1], seconds)
    return gaussian_filter1d(values, frames, axis=0, mode="nearest")


def _touch(fight: Recording) -> tuple[int, ...]:
    if fight.winner < 0:
        return ()
    root = int(np.flatnonzero(fight.side != fight.winner)[0])
    gap = np.linalg.norm(fight.position[-1] - fight.position[-1, root], axis=1) - fight.radius
    return int(np.where(fight.side == fight.winner, gap, np.inf).argmin()), root


def ending(fight: Recording) -> str:
    """How it ended, and why."""
    if fight.winner < 0:
        cause = "the physics broke" if fight.invalid else "no root was touched first"
        return f"{fight.summary}: {cause}."
    sphere, root = _touch(fight)
    number = sphere - np.flatnonzero(fight.side == fight.winner)[0]
    part = f"sphere {number}" if number else "root"
    apart = np.linalg.norm(fight.position[-1, sphere] - fight.position[-1, root])
    if (gap := apart - fight.radius[sphere] - fight.radius[root]) > _TOUCHING:
        return (
            f"{fight.summary}, by sudden death: its {part} came within {100 * gap:.1f} cm of the "
            "root (in gold)."
        )
    return f"{fight.summary}: its {part} touched the root (in gold)."


def standing(body: tuple[Sphere, ...]) -> Spheres:
    """A body as it grew, with every joint at angle 0, set down on the floor."""
    position, radius = (
        np.array([s.position for s in body], float),
        np.array([s.radius for s in body]),
    )
    position[:, 2] += (radius - position[:, 2]).max()
    orientation, index = np.array([s.orientation for s in body]), np.arange(len(body))
    return Spheres(position, orientation, radius, 0 * index, index == 0)
