"""Standing creatures on the floor, and facing them off. NumPy, on the host."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxgene.core import exact
from jaxgene.phenotype import pack
from jaxgene.phenotype.pack import Phenotype
from jaxgene.phenotype.quaternions import about_z, multiply, z_axis

# A pose is the root's position and orientation, then one angle a sphere.
POSITION, ORIENTATION, ANGLES = slice(0, 3), slice(3, 7), slice(7, None)


class Stance(NamedTuple):
    """How a body rests with its root above the origin and its forward axis along x."""

    pose: np.ndarray  # [7 + spheres]
    extent: float  # m, the radius of its bounding circle about the root
    broken: bool = False  # it broke the physics while relaxing, so its fights are invalid


def tilted(degrees: float) -> np.ndarray:
    """A tilt about a horizontal axis that lines up with nothing a designer would build."""
    half = math.radians(degrees) / 2
    return np.array([exact.cos(half), 0.6 * exact.sin(half), 0.8 * exact.sin(half), 0.0])


def padded(arrays: Sequence[np.ndarray], length: int | None = None) -> np.ndarray:
    """Stack arrays whose first axes differ, filling with zeros."""
    counts = np.fromiter(map(len, arrays), int, len(arrays))
    length = int(counts.max()) if length is None else length
    result = np.zeros((len(arrays), length, *arrays[0].shape[1:]), np.float32)
    result[np.arange(length) < counts[:, None]] = np.concatenate(arrays)
    return result


def stand(creatures: Sequence[Phenotype], root: np.ndarray, angles: np.ndarray) -> list[Stance]:
    """Turn each posed body to face along x, and set it down so that it just touches the floor.

    `root` [C, 4] are the roots' orientations, and `angles` [C, S] the joint angles.
    """
    root = _facing_x(root.astype(float))
    radius, centres = _centres(creatures, root, angles)
    real = radius > 0
    height = np.where(real, radius - centres[..., 2], 0).max(axis=1)
    x, y = centres[..., 0], centres[..., 1]
    extent = np.where(real, np.sqrt(x * x + y * y) + radius, 0).max(axis=1)
    poses = np.column_stack([np.zeros((len(root), 2)), height, root, angles])
    rows = zip(creatures, poses.astype(np.float32), extent.tolist(), strict=True)
    return [Stance(pose[: 7 + creature.size].copy(), reach) for creature, pose, reach in rows]


def _centres(
    creatures: Sequence[Phenotype], root: np.ndarray, angles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Radii [C, S], which are 0 past a body's last sphere, and centres [C, S, 3] about the root."""
    spheres = pack.sphere_table(creatures).astype(float)
    radius, each = spheres[..., pack.RADIUS], np.arange(len(creatures))
    frames = multiply(spheres[..., pack.MOUNT], about_z(angles.astype(float)))
    frames[:, 0] = root
    centres = np.zeros((*radius.shape, 3))
    for i in range(1, radius.shape[1]):
        parent = spheres[:, i, pack.PARENT].astype(int)
        frames[:, i] = multiply(frames[each, parent], frames[:, i])
        axle = z_axis(frames[:, i])
        centres[:, i] = (
            centres[each, parent] + axle * (radius[each, parent] + radius[:, i])[:, None]
        )
    return radius, centres


def gaps_to(
    point: Sequence[float], creatures: Sequence[Phenotype], poses: np.ndarray
) -> np.ndarray:
    """[C] from a point to the nearest surface of each creature, in its pose [C, 7 + S]."""
    size = max(creature.size for creature in creatures)
    radius, centres = _centres(creatures, poses[:, ORIENTATION], poses[:, ANGLES][:, :size])
    distance = np.linalg.norm(centres + poses[:, None, POSITION] - point, axis=-1)
    return np.where(radius > 0, distance - radius, np.inf).min(axis=1)


def _facing_x(root: np.ndarray) -> np.ndarray:
    """Orientations [C, 4], turned about z until their own x axis points along the world's."""
    w, x, y, z = root.T
    ahead, left = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z)
    # Two ways to write half of the heading, of which each fails where the other is at its best.
    far = np.sqrt(ahead * ahead + left * left) + abs(ahead) + 1e-30
    cos, sin = np.where(ahead >= 0, (far, left), (left, far))
    turn = np.column_stack([cos, 0 * w, 0 * w, -sin]) / np.sqrt(cos * cos + sin * sin)[:, None]
    return multiply(turn, root)


def placed(poses: np.ndarray, places: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Makes waking poses of the stances' poses [F, 2, 7 + S], in place, from each one's x, y and
    heading [F, 2, 3], and the radians [F, 2] by which the start turns it aside."""
    poses[..., :2] = places[..., :2]
    poses[..., ORIENTATION] = multiply(about_z(turns + places[..., 2]), poses[..., ORIENTATION])
    return poses
