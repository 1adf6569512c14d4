"""The nine sensors of every sphere, in that sphere's own frame."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import TOUCH
from jaxgene.sim.jax import trig
from jaxgene.sim.jax.engine import Body, State
from jaxgene.sim.jax.lanes import Quat, Vec, choose, least, materialize, opposite


def sense(body: Body, state: State, search: Array | bool = True) -> Array:
    """[9 * S], sensor by sensor in the order of `SENSORS`.

    Touch and the nearest enemy need a search over all pairs of spheres. Where no brain of the tile
    reads them, `search` is False and they read 0.
    """
    enemy = materialize(state.position.map(opposite))
    blank = jnp.zeros_like(state.angle)
    touch, *nearest = jax.lax.cond(search, lambda: _search(body, state, enemy), lambda: [blank] * 4)
    root = _spherical(state.orientation, enemy[0] - state.position)
    return jnp.concatenate([touch, *root, *nearest, state.angle, state.speed])


def _search(body: Body, state: State, enemy: Vec) -> list[Array]:
    radius = materialize(opposite(body.radius))
    nearest, shortest = enemy[0] - state.position, jnp.inf
    clearances = [state.position.z - body.radius - TOUCH]
    for j in range(len(radius)):
        apart = enemy[j] - state.position
        square = jnp.where(radius[j] > 0, apart.dot(apart), jnp.inf)
        nearest, shortest = choose(square < shortest, (apart, square), (nearest, shortest))
        clearances.append(square - (body.radius + radius[j] + TOUCH) ** 2)
    touch = materialize(jnp.where(least(clearances) < 0, 1.0, 0.0))
    return [touch, *_spherical(state.orientation, materialize(nearest))]


def _spherical(frame: Quat, apart: Vec) -> tuple[Array, Array, Array]:
    """Distance, azimuth and elevation. The azimuth is measured clockwise, so that it grows as the
    sphere's own motor turns it counterclockwise."""
    x, y, z = materialize(frame.to_local(apart)).parts
    return materialize((apart.length(), trig.atan2(-y, x), trig.atan2(z, jnp.sqrt(x * x + y * y))))
