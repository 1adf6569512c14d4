"""Masses and motors on the host, as both backends work them out for themselves."""

import math

import numpy as np

from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.constants import LIGHTEST_ROTOR


def motor_constants(creature: Phenotype, world: WorldSettings) -> np.ndarray:
    """[spheres, 4]: the mass, and the motor's torque limit, gain and rotor inertia."""
    radius, jointed = creature.radius.astype(float), creature.parent >= 0
    mass = world.density * 4 / 3 * math.pi * radius**3
    limit = world.motor_strength * np.minimum(mass, mass[creature.parent]) * jointed
    gain = limit / (world.motor_slip * world.motor_speed)
    lightest = LIGHTEST_ROTOR * mass.sum() * radius.sum() ** 2 * jointed
    rotor = np.maximum(limit * world.motor_spin_up / world.motor_speed, lightest)
    return np.column_stack([mass, limit, gain, rotor])
