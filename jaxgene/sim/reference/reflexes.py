"""The signals that reflexes weigh. docs/model.md#reflexes explains them."""

from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.genome import reflexes
from jaxgene.sim.constants import (
    AHEAD_SOFTNESS,
    BEHIND_BALL,
    FIRST_REFLEX_NOISE,
    GROUNDED,
    SPIN_SCALE,
    SWING_SOFTNESS,
)
from jaxgene.sim.reference.algebra import z_axis
from jaxgene.sim.reference.body import Tree, View
from jaxgene.sim.reference.sensors import Play, noise
from jaxgene.sim.types import Game


def signals(tree: Tree, own: View, enemy_tree: Tree, enemy: View, play: Play) -> Array:
    """[R, S], in the order of `SIGNALS`."""
    up, position = jnp.array([0.0, 0, 1]), own.position
    axle, limb = z_axis(own.orientation), tree.moves.T * tree.mass
    middle = limb @ position / jnp.maximum(limb.sum(axis=1, keepdims=True), 1e-9)
    swing = _direction(jnp.cross(axle, middle - position), SWING_SOFTNESS)
    from_root = jnp.where(enemy_tree.real, _dot(*[enemy.position - position[0]] * 2), jnp.inf)
    centre = tree.mass @ position / tree.mass.sum()
    ways = play.ball - centre, play.goal - play.ball
    to_ball, to_goal = (_direction(way * (1 - up), AHEAD_SOFTNESS) for way in ways)
    points = {
        "heading": position + tree.mass @ own.velocity / tree.mass.sum(),
        "enemy": enemy.position[0],
        "threat": enemy.position[from_root.argmin()],
        "centre": jnp.zeros(3),
        "ball": play.ball,
        "behind_ball": play.ball - BEHIND_BALL * to_goal,
        "goal": play.goal,
    }

    def towards(point: Array) -> tuple[Array, Array]:
        ahead = _direction((point - position) * (1 - up), AHEAD_SOFTNESS)
        from_middle = point - middle
        drives = {
            "turn": jnp.ones_like(own.speed),
            "spin": own.speed * SPIN_SCALE,
            "lift": swing[:, 2],
            "roll": _dot(jnp.cross(axle, up), ahead),
            "circle": _dot(axle, ahead),
            "sweep": _dot(swing, ahead),
            "reach": _dot(swing, _direction(from_middle, AHEAD_SOFTNESS)),
        }
        gates = {
            "always": 1,
            "grounded": position[:, 2] - tree.radius < GROUNDED,
            "near": 2 / (1 + _dot(from_middle, from_middle)),
            "threatened": 2 / (1 + 4 * from_root.min()),
            "leading": play.lead,
            "late": 1 - play.time_left,
            "lined_up": jnp.maximum(to_ball @ to_goal, 0),
            "aside": jnp.cross(to_ball, to_goal)[2],
        }
        return _stacked(drives, reflexes.DRIVES), _stacked(gates, reflexes.GATES)

    drives, gates = jax.vmap(towards)(_stacked(points, reflexes.TARGETS))
    tables = reflexes.DRIVES, reflexes.TARGETS, reflexes.GATES
    drive, target, gate = (
        np.array([list(table).index(name) for name in names])
        for table, names in zip(tables, zip(*reflexes.SIGNALS.values(), strict=True), strict=True)
    )
    return drives[target, drive] * gates[target, gate]


def _stacked(values: dict[str, Any], order: Iterable[str]) -> Array:
    return jnp.stack(jnp.broadcast_arrays(*(values[name] for name in order)))


def react(weights: Array, exact: Array, game: Game, steps: Array, seat: Array) -> Array:
    """[S] commands, from a seat's `exact` signals with the game's noise, less those it lacks."""
    number, sphere = jnp.indices(exact.shape, jnp.uint32)
    noisy = exact + 2 * game.sensor_noise * noise(
        game, steps, seat, FIRST_REFLEX_NOISE + number, sphere
    )
    needed = jnp.array(reflexes.needed_sensors())[:, None]
    return jnp.where((game.senses & needed == needed) & (weights != 0), weights * noisy, 0).sum(
        axis=0
    )


def _direction(vectors: Array, softness: float) -> Array:
    return vectors / jnp.sqrt(_dot(vectors, vectors) + softness)[..., None]


def _dot(a: Array, b: Array) -> Array:
    return (a * b).sum(axis=-1)
