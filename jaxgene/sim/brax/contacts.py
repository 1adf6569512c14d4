"""One fight's contacts, in the form that Brax resolves.

Brax's own list of pairs is fixed at compile time, so it cannot leave out padding, or a parent and
its child. Here every sphere has a slot for the floor, and the nearest pairs share the rest.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.sim.brax.system import Links


class Contacts(NamedTuple):
    """The fields of `brax.base.Contact` that the positional pipeline reads."""

    link_idx: tuple[Array, Array]  # -1 for the floor
    dist: Array
    pos: Array
    frame: Array  # its first row is the normal, from the first link to the second
    friction: Array
    elasticity: Array


class Pairs(NamedTuple):
    first: Array  # [K]
    second: Array
    real: Array


def nearest_pairs(links: Links, position: Array) -> tuple[Pairs, Array]:
    """The pairs to watch during one step, and how many that touch found no slot."""
    size = len(position) // 2
    second, first = np.tril_indices(2 * size, -1)
    own = links.partners[second, first % size]
    rival = (links.radius[first] > 0) & (links.radius[second] > 0)
    allowed = jnp.where(first // size == second // size, own, rival)
    gap = jnp.linalg.norm(position[second] - position[first], axis=-1)
    gap = jnp.where(allowed, gap - links.radius[first] - links.radius[second], jnp.inf)
    closeness, chosen = jax.lax.top_k(-gap, min(size + 2, len(gap)))
    pairs = Pairs(jnp.asarray(first)[chosen], jnp.asarray(second)[chosen], closeness > -jnp.inf)
    return pairs, jnp.maximum((gap < 0).sum() - len(chosen), 0)


def measure(links: Links, pairs: Pairs, position: Array, friction: Array) -> Contacts:
    radius, up = links.radius, jnp.array([0.0, 0.0, 1.0])
    apart = position[pairs.second] - position[pairs.first]
    distance = jnp.maximum(jnp.linalg.norm(apart, axis=-1), 1e-9)
    gap = jnp.where(pairs.real, distance - radius[pairs.first] - radius[pairs.second], 1.0)
    gap = jnp.concatenate([jnp.where(radius > 0, position[:, 2] - radius, 1.0), gap])
    normal = jnp.concatenate([jnp.broadcast_to(up, position.shape), apart / distance[:, None]])
    first = jnp.concatenate([jnp.full(len(radius), -1), pairs.first])
    second = jnp.concatenate([jnp.arange(len(radius)), pairs.second])
    point = position[second] - normal * (radius[second] + gap / 2)[:, None]
    # Brax bounds the change of slip by the coefficient times the normal *impulse*. A solid sphere's
    # surface gives way by 1 / m + r^2 / I = 3.5 / m for each unit of that.
    give = 3.5 / links.mass
    coefficient = (friction * (give[second] + jnp.where(first >= 0, give[first], 0.0)))[:, None]
    return Contacts((first, second), gap, point, normal[:, None], coefficient, jnp.zeros_like(gap))
