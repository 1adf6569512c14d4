"""Finding the pairs of one fight that may touch within a step.

Pairs lie in three [S, S] tables: between the two seats, within seat 0, and within seat 1. In the
last two, the diagonal is each sphere with the floor.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.genome.settings import MAX_SPHERES
from jaxgene.sim.constants import MARGIN, TRAVEL_STEPS
from jaxgene.sim.reference.algebra import length
from jaxgene.sim.reference.body import Tree
from jaxgene.sim.types import State

_FIRST, _SECOND = np.array([0, 0, 1]), np.array([1, 0, 1])  # the seats of each table's spheres


class Contacts(NamedTuple):
    """Slots [K], which are filled from the first on, in the order of their keys."""

    filled: Array
    key: Array  # as in `Solver`
    seats: Array  # [K, 2] of the sphere that is pushed along the normal, and of the other
    spheres: Array  # [K, 2]
    floor: Array
    gap: Array  # negative for penetration
    normal: Array  # [K, 3]


def _pairs(values: Array) -> tuple[Array, Array]:
    """From [2, S, ...], those of the first and the second sphere, to broadcast over the tables."""
    return values[_FIRST][:, :, None], values[_SECOND][:, None]


def _gaps(tree: Tree, centre: Array, offset: Array) -> tuple[Array, Array]:
    """Each pair's gap, and whether it can meet at all."""
    (here, there), (radius, other) = _pairs(offset), _pairs(tree.radius)
    apart = here - there + (centre[_FIRST] - centre[_SECOND])[:, None, None]
    floor = _floor(tree)
    height = centre[_FIRST, 2, None, None] + here[..., 2] - radius
    gap = jnp.where(floor, height, length(apart) - (radius + other))
    can_meet = jnp.concatenate(
        [tree.real[1, None, None] | jnp.zeros_like(floor[:1]), tree.partners]
    )
    return gap, (can_meet | floor) & _pairs(tree.real)[0]


def _floor(tree: Tree) -> np.ndarray:
    return np.eye(tree.radius.shape[1], dtype=bool) & (_FIRST == _SECOND)[:, None, None]


def deepest(tree: Tree, centre: Array, offset: Array) -> Array:
    """[2] by seat: penetration, as a share of the smaller radius."""
    gap, can_meet = _gaps(tree, centre, offset)
    depth = jnp.where(can_meet & (gap < 0), -gap / jnp.minimum(*_pairs(tree.radius)), 0)
    return jnp.maximum(depth[0].max(), depth[1:].max(axis=(1, 2)))


def find_contacts(
    tree: Tree, state: State, offset: Array, dt: Array, active: Array
) -> tuple[Contacts, Array]:
    """Also gives how many found no slot. A fight that is not `active` has none."""
    gap, can_meet = _gaps(tree, state.centre, offset)
    size, floor = gap.shape[1], _floor(tree)
    velocity = state.velocity + state.centre_velocity[:, None]
    rivals, own = (jnp.add(*_pairs(length(each))) for each in (velocity, state.velocity))
    falling = jnp.maximum(-_pairs(velocity)[0][..., 2], 0)
    closing = jnp.where(floor, falling, jnp.concatenate([rivals[:1], own[1:]]))
    near = (can_meet & active & (gap < MARGIN + TRAVEL_STEPS * dt * closing))[..., ::-1].ravel()

    slots = min(4 * size + 8, len(near))
    _, found = jax.lax.top_k(jnp.where(near, jnp.arange(len(near), 0.0, -1), 0), slots)
    table, i, j = found // size**2, found // size % size, size - 1 - found % size
    seats, grounded = jnp.stack([table == 2, table != 1]).astype(jnp.int32), (table > 0) & (i == j)
    apart = offset[seats[0], i] - offset[seats[1], j] + jnp.subtract(*state.centre[seats])
    apart = jnp.where(grounded[:, None], jnp.array([0.0, 0, 1]), apart)
    return Contacts(
        filled=near[found],
        key=(table * MAX_SPHERES + i) * MAX_SPHERES + MAX_SPHERES - 1 - j,
        seats=seats.T,
        spheres=jnp.stack([i, j], axis=1),
        floor=grounded,
        gap=gap[table, i, j],
        normal=apart / jnp.maximum(length(apart), 1e-9)[:, None],
    ), jnp.maximum(near.sum() - slots, 0)
