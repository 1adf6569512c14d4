"""Vector algebra over many fights at once. The layout tricks live here.

Every array ends in two *lane* axes `[2, B]`: the side, then the fight within a tile. Shapes in
docstrings leave them out. With lanes last, each scalar formula compiles to SIMD across fights.

Sums over spheres are unrolled multiply-adds, never reductions or matrix products. They run in
one fixed order, so a fight's bits do not depend on its tile, and no device lowers their precision.
"""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

T = TypeVar("T")


def materialize(values: T) -> T:
    """Compute `values` once and store them. XLA would otherwise redo them at every use."""
    leaves, tree = jax.tree.flatten(values)
    return jax.tree.unflatten(tree, [jax.lax.optimization_barrier(leaf) for leaf in leaves])


def total(terms: Iterable[T]) -> T:
    """Add from left to right."""
    return functools.reduce(operator.add, terms)


def least(terms: Iterable[Array]) -> Array:
    return functools.reduce(jnp.minimum, terms)


def greatest(terms: Iterable[Array]) -> Array:
    return functools.reduce(jnp.maximum, terms)


def opposite(values: Array) -> Array:
    """The other side's values."""
    return jnp.flip(values, axis=-2)


def counting(size: int, dtype: Any = jnp.int32) -> Array:
    """0 to size-1 along a leading axis."""
    return jax.lax.broadcasted_iota(dtype, (size, 1, 1), 0)


def pick(values: Array, index: Array) -> Array:
    """`values[index]` with one index a lane. A chain of selects vectorises; a gather does not."""
    result = values[0]
    for i in range(1, len(values)):
        result = jnp.where(index == i, values[i], result)
    return result


def gather(values: Array, index: Array) -> Array:
    """`values[index]` with one index a lane, for tables too long for `pick`."""
    lanes = values.shape[1:]
    lane = jnp.arange(lanes[0] * lanes[1]).reshape(lanes)
    flat = materialize(index * lane.size + lane)[..., None]
    numbers = jax.lax.GatherDimensionNumbers((), (0,), (0,))
    return jax.lax.gather(values.reshape(-1), flat, numbers, (1,), mode="promise_in_bounds")


def at(values: Array, index: Array | int) -> Array:
    """`values[index]` for a loop counter, with none of the checks for a negative index."""
    return jax.lax.dynamic_index_in_dim(values, index, keepdims=False, allow_negative_indices=False)


def put(values: Array, index: Array | int, value: Array) -> Array:
    """`values` with one row replaced, in place and with no scatter."""
    return jax.lax.dynamic_update_index_in_dim(
        values, value, index, 0, allow_negative_indices=False
    )


@struct.dataclass
class Vec:
    """A 3-vector as three arrays. Indexing applies to each component."""

    x: Array
    y: Array
    z: Array

    def map(self, function: Callable[[Array], Array]) -> "Vec":
        return Vec(function(self.x), function(self.y), function(self.z))

    @property
    def parts(self) -> tuple[Array, Array, Array]:
        return self.x, self.y, self.z

    def __getitem__(self, index: Any) -> "Vec":
        return self.map(lambda part: part[index])

    def __add__(self, other: "Vec") -> "Vec":
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vec") -> "Vec":
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, scale: Array | float) -> "Vec":
        return self.map(lambda part: part * scale)

    def dot(self, other: "Vec") -> Array:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: "Vec") -> "Vec":
        return Vec(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )

    def length(self) -> Array:
        return jnp.sqrt(self.dot(self))


class Quat(NamedTuple):
    """A rotation as a unit quaternion of four arrays."""

    w: Array
    x: Array
    y: Array
    z: Array

    def times(self, other: "Quat") -> "Quat":
        """The rotation by `other`, then by this one."""
        a, b = self, other
        return Quat(
            a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
            a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
            a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
            a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        )

    def z_axis(self) -> Vec:
        w, x, y, z = self
        return Vec(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y))

    def to_local(self, vector: Vec) -> Vec:
        """A world vector, as seen from the rotated frame."""
        axis = Vec(self.x, self.y, self.z)
        twice = vector.cross(axis) * 2.0
        return vector + twice * self.w + twice.cross(axis)


def choose(condition: Array, yes: Any, no: T) -> T:
    """`jnp.where` over whole structures. Either side may hold plain numbers."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), yes, no)


def weighted_sums(weights: Array, values: T) -> T:
    """`result[j] = sum over i of weights[i, j] * values[i]`, for each array in `values`.

    With a mask of ancestors as the weights, this sums up or down the body's tree.
    """
    return materialize(
        jax.tree.map(
            lambda part: total(weights[i] * part[i] for i in range(len(weights))),
            materialize(values),
        )
    )
