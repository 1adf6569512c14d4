"""Sine and arctangent as polynomials, within 1e-6 of the true values.

XLA's CPU backend calls the C library for these one number at a time; polynomials vectorise.
"""

import math

import jax.numpy as jnp
from jax import Array

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(6))
_ARCTANGENT = tuple((-1) ** k / (2 * k + 1) for k in range(8))


def _odd_series(x: Array, coefficients: tuple[float, ...]) -> Array:
    square = x * x
    result = square * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        result = result * square + coefficient
    return result * x


def wrap(angle: Array) -> Array:
    """The same angle in (-pi, pi]."""
    return angle - 2 * math.pi * jnp.ceil(angle * (0.5 / math.pi) - 0.5)


def sin_cos(angle: Array) -> tuple[Array, Array]:
    """Sine and cosine of an angle within a quarter turn of 0."""
    half = _odd_series(0.5 * angle, _SINE)
    return _odd_series(angle, _SINE), 1 - 2 * half * half


def sin(angle: Array) -> Array:
    angle = wrap(angle)
    folded = jnp.maximum(jnp.minimum(angle, math.pi - angle), -math.pi - angle)
    return _odd_series(folded, _SINE)


def atan2(y: Array, x: Array) -> Array:
    small, large = jnp.minimum(abs(x), abs(y)), jnp.maximum(abs(x), abs(y))
    # Measure from the diagonal where that is nearer, so the series sees at most tan(pi / 8).
    diagonal = small > math.tan(math.pi / 8) * large
    ratio = jnp.where(diagonal, small - large, small) / jnp.maximum(
        jnp.where(diagonal, small + large, large), 1e-30
    )
    angle = _odd_series(ratio, _ARCTANGENT) + jnp.where(diagonal, math.pi / 4, 0.0)
    angle = jnp.where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = jnp.where(x < 0, math.pi - angle, angle)
    return jnp.where(y < 0, -angle, angle)
