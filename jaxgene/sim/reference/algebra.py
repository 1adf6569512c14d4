"""Quaternions [..., 4] and vectors [..., 3], and loops that a whole batch takes together."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

T = TypeVar("T")
FIGHTS = "fights"  # the name of the axis that `vmap` runs over
# Computes values once. In a chain of products, XLA would redo each for every use of it.
stored = jax.lax.optimization_barrier


def dot(a: Array, b: Array) -> Array:
    """Term by term, since XLA is slow to reduce so short an axis."""
    return sum((a[..., k] * b[..., k] for k in range(1, a.shape[-1])), a[..., 0] * b[..., 0])


def length(vector: Array) -> Array:
    return jnp.sqrt(dot(vector, vector))


def cross(a: Array, b: Array) -> Array:
    return stored(jnp.cross(*stored((a, b))))


def multiply(a: Array, b: Array) -> Array:
    """The rotation by `b`, then by `a`."""
    (aw, ax, ay, az), (bw, bx, by, bz) = (jnp.moveaxis(q, -1, 0) for q in stored((a, b)))
    parts = [
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    ]
    return stored(jnp.stack(parts, axis=-1))


def z_axis(quaternion: Array) -> Array:
    w, x, y, z = jnp.moveaxis(quaternion, -1, 0)
    return jnp.stack([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)], axis=-1)


def to_local(frame: Array, vector: Array) -> Array:
    """A world vector, as seen from the rotated frame."""
    twice = 2 * cross(vector, frame[..., 1:])
    return vector + twice * frame[..., :1] + cross(twice, frame[..., 1:])


def wrap(angle: Array) -> Array:
    """The same angle in (-pi, pi]."""
    return angle - 2 * jnp.pi * jnp.ceil(angle / (2 * jnp.pi) - 0.5)


def choose(condition: Array, yes: T, no: Any) -> T:
    """`jnp.where` over whole trees, with the condition on their first axes."""

    def where(a: Array, b: Array) -> Array:
        return jnp.where(jnp.expand_dims(condition, range(condition.ndim, jnp.ndim(a))), a, b)

    return jax.tree.map(where, yes, no)


def opposite(sides: T) -> T:
    """With the two sides exchanged."""
    return jax.tree.map(lambda values: values[::-1], sides)


def while_any(condition: Callable[[T], Array], body: Callable[[T], T], start: T) -> T:
    """Loops until the condition fails for every fight of the batch. The body must leave a fight
    for which it fails as it is. `vmap` would otherwise select over the whole carry at each turn."""
    return jax.lax.while_loop(
        lambda carry: jax.lax.pmax(condition(carry).astype(jnp.int32), FIGHTS) > 0, body, start
    )


def turned(orientation: Array, rotation: Array) -> Array:
    """By a rotation vector in world axes. tan(a / 2) / a is taken to fourth order in the angle."""
    square = dot(rotation, rotation)
    half = rotation * (1 / 2 + square / 24 + square**2 / 240)
    product = multiply(jnp.concatenate([jnp.ones(1), half]), orientation)
    return product / length(product)
