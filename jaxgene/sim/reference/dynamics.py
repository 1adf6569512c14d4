"""How a posed body resists motion, and how it coasts from one pose to the next.

About the centre of mass, translation drops out of the mass matrix. D = 3 + S *freedoms* are left:
the root's turning about the world's x, y and z, and then each sphere's joint.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import GUARD_RATE, LONGEST_TURN
from jaxgene.sim.reference.algebra import cross, dot, stored, z_axis
from jaxgene.sim.reference.body import Tree, place_spheres
from jaxgene.sim.types import State


class Posture(NamedTuple):
    """At unit speed, freedom d moves a point p of its limb at `sweep[d] + axis[d] x p`, and the
    whole creature at `-recoil[d]`, which keeps the centre of mass still."""

    offset: Array  # [S, 3] from the centre of mass
    moved: Array  # [S, D] 1 if the freedom moves the sphere
    axis: Array  # [D, 3]
    sweep: Array  # [D, 3]
    recoil: Array  # [D, 3]

    def jacobian(self, moved: Array, point: Array, directions: Array) -> Array:
        """[..., 3, D] the velocity of points [..., 3] along each of their `directions` [..., 3, 3],
        for each unit speed and before the recoil. `moved` is [..., D]."""
        turning = cross(point[..., None, :], directions) @ self.axis.T
        return moved[..., None, :] * (directions @ self.sweep.T + turning)


class MassMatrix(NamedTuple):
    matrix: Array  # [D, D]
    inverse: Array


def posture_of(tree: Tree, state: State) -> Posture:
    orientation, offset = place_spheres(tree, state.root, state.angle)
    axle = z_axis(orientation)
    moved, axis = jnp.hstack([jnp.ones((len(axle), 3)), tree.moves]), jnp.vstack([jnp.eye(3), axle])
    sweep = jnp.vstack([jnp.zeros((3, 3)), cross(offset, axle)])
    limb_mass, limb_moment = tree.mass @ moved, moved.T * tree.mass @ offset
    recoil = (limb_mass[:, None] * sweep + cross(axis, limb_moment)) / tree.mass.sum()
    return stored(Posture(offset, moved, axis, sweep, recoil))


def mass_matrix(tree: Tree, posture: Posture) -> MassMatrix:
    linear = posture.jacobian(posture.moved, posture.offset, jnp.eye(3)) - posture.recoil.T
    matrix = jnp.einsum("sxd,sxe->de", tree.mass[:, None, None] * linear, linear)
    matrix += (posture.moved.T * tree.inertia @ posture.moved) * (posture.axis @ posture.axis.T)
    # A freedom with no joint moves nothing. A unit rotor keeps the matrix invertible.
    matrix += jnp.diag(jnp.pad(jnp.where(tree.jointed, tree.rotor, 1), (3, 0)))
    return MassMatrix(matrix, _invert(matrix))


def _invert(matrix: Array) -> Array:
    """By symmetric Gauss-Jordan pivots, which need no library and so run on any device."""

    def pivot(k: Array, matrix: Array) -> Array:
        here = jnp.arange(len(matrix)) == k
        column = jnp.where(here, -1, matrix[k])
        return jnp.where(here | here[:, None], 0, matrix) - jnp.outer(column, column / matrix[k, k])

    return -jax.lax.fori_loop(0, len(matrix), pivot, matrix)


def recover_speeds(mass: MassMatrix, state: State, dt: Array) -> Array:
    """The speeds [D] that the momenta give in this pose.

    Coasting conserves kinetic energy, but a finite step gains some at high spin. The gain is taken
    out of the joints' motion, which leaves the angular momentum as it is.
    """
    momentum = jnp.concatenate([state.angular_momentum, state.momentum])
    speeds = mass.inverse @ momentum
    locked = _invert(mass.matrix[:3, :3]) @ state.angular_momentum  # the spin with joints held
    energy, locked_energy = speeds @ momentum / 2, dot(locked, state.angular_momentum) / 2
    allowed = (state.energy - locked_energy) / jnp.maximum(energy - locked_energy, 1e-12)
    share = jnp.maximum(jnp.sqrt(jnp.clip(allowed, 0, 1)), 1 - GUARD_RATE * dt)
    share = jnp.where(energy > state.energy, share, 1)
    turn = abs(speeds[3:]).max() * dt
    share = jnp.where(share * turn > LONGEST_TURN, LONGEST_TURN / turn, share)
    return share * speeds + (1 - share) * jnp.pad(locked, (0, len(state.momentum)))


def sphere_motion(tree: Tree, posture: Posture, speeds: Array) -> tuple[Array, Array]:
    """Each sphere's velocity relative to the centre of mass, and its angular velocity."""
    spin, swept = (posture.moved * speeds @ part for part in (posture.axis, posture.sweep))
    velocity = swept + cross(spin, posture.offset) - speeds @ posture.recoil
    return jnp.where(tree.real[:, None], velocity, 0), spin


def coast(tree: Tree, posture: Posture, speeds: Array, dt: Array, state: State) -> State:
    """With the momenta after a force-free step that sets out at these speeds."""
    velocity, spin = sphere_motion(tree, posture, speeds)
    own = tree.mass[:, None] * velocity
    linear = posture.moved.T @ own  # of each freedom's limb
    angular = posture.moved.T @ (tree.inertia[:, None] * spin + cross(posture.offset, own))
    momentum = dot(posture.axis, angular) + dot(posture.sweep, linear)
    momentum += jnp.pad(tree.rotor, (3, 0)) * speeds
    # A joint's momentum changes as its axle swings and travels through its limb's momentum.
    about_joint = angular[3:] + cross(linear[3:], posture.offset)
    change = dot(posture.axis[3:], cross(about_joint, spin) + cross(linear[3:], velocity))
    return state.replace(
        angular_momentum=momentum[:3],
        momentum=momentum[3:] + dt * change,
        energy=momentum @ speeds / 2,
        last_spin=speeds[:3],
        last_speed=speeds[3:],
        velocity=velocity,
    )
