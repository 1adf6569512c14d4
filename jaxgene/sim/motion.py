"""Masses and motors on the host, and the motion that given commands lead to."""

import math
from typing import NamedTuple

import numpy as np

from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.constants import LIGHTEST_ROTOR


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
        """From the fields side by side on a last axis: 15 that change, and the
        `motor_constants`."""
        vectors = np.split(rows[..., :13], [3, 7, 10], axis=-1)
        return cls._make(
            [*vectors, rows[..., 13], rows[..., 14], *(constants[..., k] for k in (0, 1, 4))]
        )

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


def motor_constants(creature: Phenotype, world: WorldSettings) -> np.ndarray:
    """As both engines work them out for themselves, [spheres, 5]: the radius, the mass,
    and the motor's torque limit, gain and rotor inertia."""
    radius, jointed = creature.radius.astype(float), creature.parent >= 0
    mass = world.density * 4 / 3 * math.pi * radius**3
    limit = world.motor_strength * np.minimum(mass, mass[creature.parent]) * jointed
    gain = limit / (world.motor_slip * world.motor_speed)
    lightest = LIGHTEST_ROTOR * mass.sum() * radius.sum() ** 2 * jointed
    rotor = np.maximum(limit * world.motor_spin_up / world.motor_speed, lightest)
    return np.column_stack([radius, mass, limit, gain, rotor])
