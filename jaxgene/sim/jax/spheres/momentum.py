"""Carrying motion from one pose to the next without inventing momentum or energy.

The state holds momenta, not speeds. Angular momentum is then simply kept while the pose changes,
so a creature cannot swim through the air.
"""

import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import GUARD_RATE, LONGEST_TURN
from jaxgene.sim.jax.lanes import Vec, counting, greatest, materialize, total, weighted_sums
from jaxgene.sim.jax.spheres.inertia import Inertia, accelerate
from jaxgene.sim.jax.spheres.model import Model, State, per_freedom


def recover_speeds(inertia: Inertia, state: State, time_step: Array) -> Array:
    """The speeds [D] in the new pose.

    Coasting conserves kinetic energy, but a finite step gains some at high spin. The gain is taken
    out of the joints' motion, which leaves the angular momentum as it is.
    """
    speeds = accelerate(inertia, state.momentum)
    angular = Vec(*state.momentum[:3])
    a, b, c = (Vec(*row) for row in inertia.locked)
    rigid = b.cross(c) * angular.x + c.cross(a) * angular.y + a.cross(b) * angular.z
    rigid = materialize(rigid * (1 / a.dot(b.cross(c))))
    rigid_energy = 0.5 * rigid.dot(angular)
    energy = 0.5 * total(speeds * state.momentum)
    allowed = (state.energy - rigid_energy) / jnp.maximum(energy - rigid_energy, 1e-12)
    share = jnp.maximum(jnp.sqrt(jnp.clip(allowed, 0.0, 1.0)), 1 - GUARD_RATE * time_step)
    share = jnp.where(energy > state.energy, share, 1.0)
    turn = greatest(abs(speeds[3:])) * time_step
    share = materialize(jnp.where(share * turn > LONGEST_TURN, LONGEST_TURN / turn, share))
    index = counting(len(speeds))
    held = total(jnp.where(index == k, part, 0.0) for k, part in enumerate(rigid.parts))
    return materialize(share * speeds + (1 - share) * held)


def sphere_motion(model: Model, inertia: Inertia, offset: Vec, speeds: Array) -> tuple[Vec, Vec]:
    """Each sphere's velocity relative to the centre of mass, and its angular velocity."""
    spin, sweep = weighted_sums(model.moves, (inertia.axis * speeds, inertia.sweep * speeds))
    recoil = materialize((inertia.recoil * speeds).map(total))
    return materialize(sweep + spin.cross(offset) - recoil), spin


def coast(
    model: Model, inertia: Inertia, offset: Vec, speeds: Array, time_step: Array
) -> tuple[Array, Array, Vec]:
    """The momenta [D] after a force-free step, the kinetic energy, and the spheres' velocities."""
    velocity, spin = sphere_motion(model, inertia, offset, speeds)
    own = velocity * model.mass
    linear, angular = weighted_sums(model.moved_by, (own, spin * model.inertia + offset.cross(own)))
    momentum = materialize(
        inertia.axis.dot(angular) + inertia.sweep.dot(linear) + model.rotor * speeds
    )
    # A joint's momentum changes as its axle swings and travels through its limb's momentum.
    axle, linear, angular = inertia.axis[2:], linear[2:], angular[2:]
    change = spin.cross(axle).dot(angular - offset.cross(linear)) + velocity.cross(axle).dot(linear)
    energy = 0.5 * total(momentum * speeds)
    return momentum + time_step * per_freedom(materialize(change), 0.0), energy, velocity
