"""The sensors of every sphere, in that sphere's own frame."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxgene.genome.sensors import SENSORS
from jaxgene.genome.settings import MAX_SPHERES
from jaxgene.sim.constants import TOUCH
from jaxgene.sim.reference.algebra import length, to_local
from jaxgene.sim.reference.body import Tree, View
from jaxgene.sim.types import Game


class Play(NamedTuple):
    """What one side can sense besides the two bodies."""

    lead: Array
    time_left: Array
    ball: Array  # [3]
    goal: Array  # [3] the middle of the one that it attacks


def sense(tree: Tree, own: View, enemy_tree: Tree, enemy: View, play: Play) -> Array:
    """[S, K], in the order of `SENSORS`."""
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
        *_spherical(own.orientation, -own.position),
        *(jnp.full_like(own.angle, value) for value in (play.lead, play.time_left)),
        *_spherical(own.orientation, play.ball - own.position),
        *_spherical(own.orientation, play.goal - own.position),
    ]
    return jnp.stack(readings, axis=1)


def as_sensed(readings: Array, game: Game, steps: Array, seat: Array) -> Array:
    """A seat's `readings` [S, K] with the game's noise, and 0 for the sensors that it lacks."""
    sphere, sensor = jnp.indices(readings.shape, jnp.uint32)
    noisy = readings + noise(game, steps, seat, sensor, sphere) * (
        game.sensor_noise * jnp.array([sensor.span for sensor in SENSORS.values()])
    )
    present = (game.senses.astype(jnp.uint32) >> sensor & 1 == 1) & ~(game.solo & (seat == 1))
    return jnp.where(present, jnp.where(game.sensor_noise > 0, noisy, readings), 0)


def noise(game: Game, steps: Array, seat: Array, stream: Array, sphere: Array) -> Array:
    """From -1 to 1."""
    key = _scramble(game.seed.astype(jnp.uint32) ^ _scramble((2 * steps + seat).astype(jnp.uint32)))
    return (_scramble(key + stream * MAX_SPHERES + sphere) >> 9) / 2**22 - 1


def _scramble(x: Array) -> Array:
    """The finaliser of MurmurHash3."""
    x = (x ^ x >> 16) * jnp.uint32(0x85EBCA6B)
    x = (x ^ x >> 13) * jnp.uint32(0xC2B2AE35)
    return x ^ x >> 16


def _spherical(frame: Array, apart: Array) -> tuple[Array, Array, Array]:
    """Distance, azimuth and elevation. The azimuth is measured clockwise, so that it grows as the
    sphere's own motor turns it counterclockwise."""
    x, y, z = to_local(frame, apart).T
    azimuth = jnp.where(y > 0, -1, 1) * jnp.arctan2(abs(y), x)  # straight behind is pi, never -pi
    return length(apart), azimuth, jnp.arctan2(z, jnp.sqrt(x * x + y * y))
