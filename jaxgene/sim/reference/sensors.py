"""The nine sensors of every sphere, in that sphere's own frame."""

import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import TOUCH
from jaxgene.sim.reference.algebra import length, to_local
from jaxgene.sim.reference.body import Tree, View


def sense(tree: Tree, own: View, enemy_tree: Tree, enemy: View) -> Array:
    """[S, 9], in the order of `SENSORS`."""
    apart = enemy.position - own.position[:, None]
    distance = jnp.where(enemy_tree.real, length(apart), jnp.inf)
    clearance = jnp.minimum((distance - enemy_tree.radius).min(axis=1), own.position[:, 2])
    nearest = enemy.position[distance.argmin(axis=1)] - own.position
    readings = [
        (clearance - tree.radius < TOUCH).astype(jnp.float32),
        *_spherical(own.orientation, apart[:, 0]),
        *_spherical(own.orientation, nearest),
        own.angle,
        own.speed,
    ]
    return jnp.stack(readings, axis=1)


def _spherical(frame: Array, apart: Array) -> tuple[Array, Array, Array]:
    """Distance, azimuth and elevation. The azimuth is measured clockwise, so that it grows as the
    sphere's own motor turns it counterclockwise."""
    x, y, z = to_local(frame, apart).T
    azimuth = jnp.where(y > 0, -1, 1) * jnp.arctan2(abs(y), x)  # straight behind is pi, never -pi
    return length(apart), azimuth, jnp.arctan2(z, jnp.sqrt(x * x + y * y))
