"""Bodies stepped by given motor commands, to measure the physics."""

from typing import NamedTuple

import numpy as np


class Motion(NamedTuple):
    """After each step: [T, pairs, 2, S, ...], with S padded. Padding has no mass."""

    position: np.ndarray  # [..., 3]
    orientation: np.ndarray  # [..., 4]
    velocity: np.ndarray  # [..., 3]
    spin: np.ndarray  # [..., 3] rad/s, in world axes
    angle: np.ndarray
    rotor_speed: np.ndarray
    radius: np.ndarray  # [pairs, 2, S]
    mass: np.ndarray
    rotor: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, constants: np.ndarray) -> "Motion":
        """From the fields side by side on a last axis: 15 that change, and 3 that do not."""
        vectors = np.split(rows[..., :13], [3, 7, 10], axis=-1)
        return cls._make([*vectors, rows[..., 13], rows[..., 14], *np.moveaxis(constants, -1, 0)])

    def energy(self, gravity: float) -> np.ndarray:
        """[T, pairs, 2] J, with the floor as zero."""
        moving = (self.velocity**2).sum(-1) + 0.4 * self.radius**2 * (self.spin**2).sum(-1)
        spheres = self.mass * (moving / 2 + gravity * self.position[..., 2])
        return (spheres + self.rotor * self.rotor_speed**2 / 2).sum(-1)

    def centre(self) -> np.ndarray:
        """[T, pairs, 2, 3] of mass."""
        return (self.position * self.mass[..., None]).sum(-2) / self.mass.sum(-1)[..., None]

    def angular_momentum(self) -> np.ndarray:
        """[T, pairs, 2, 3] about the centre of mass."""
        orbit = np.cross(self.position - self.centre()[..., None, :], self.velocity)
        own = 0.4 * self.radius[..., None] ** 2 * self.spin
        return (self.mass[..., None] * (orbit + own)).sum(-2)
