"""Finding the pairs that may touch within a step, and handing them out one at a time.

Near pairs are bits: row i of `rival` has bit j if side 0's sphere i is near side 1's sphere j; row
i of `own` has bit j for two spheres of one creature, and bit i for the floor. Both sides take the
rival pairs first and in the same order, so such a contact has the same slot on both.
"""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.sim.constants import MARGIN, TRAVEL_STEPS
from jaxgene.sim.jax.lanes import (
    Vec,
    choose,
    counting,
    greatest,
    materialize,
    opposite,
    pick,
    total,
)
from jaxgene.sim.jax.spheres.model import Model, State


@struct.dataclass
class Contact:
    key: Array  # [] names the pair from step to step; -1 for an empty slot
    shared: Array  # [] True if the other sphere is the opponent's
    external: Array  # [] 1 for the floor or the opponent, 0 within one creature
    first: Array  # [] uint32 ancestry of the sphere that is pushed along the normal
    second: Array  # [] that of the sphere pushed against it, if it is the creature's own
    gap: Array  # [] m, negative for penetration
    point: Vec  # [] m, from the centre of mass
    frame: Vec  # [3] the normal and two tangents


def near_pairs(model: Model, state: State, active: Array, time_step: Array) -> Array:
    """The rival rows, then the own rows: [2 S] uint32."""
    size = len(model.radius)
    horizon = TRAVEL_STEPS * time_step
    inner = (state.velocity - state.centre_velocity).length()
    reach = materialize(model.radius + 0.5 * MARGIN + horizon * inner)
    own = _within(state.offset, reach, state.offset, reach)
    grounded = state.position.z + horizon * jnp.minimum(state.velocity.z, 0) < model.radius + MARGIN
    floor = jnp.uint32(1) << counting(size, jnp.uint32)
    own = jnp.where(grounded, own, own & ~floor) & model.partners

    reach = model.radius + 0.5 * MARGIN + horizon * state.velocity.length()
    reach = materialize(jnp.where(model.radius > 0, reach, -jnp.inf))
    rival = materialize(
        _within(state.position[:, :1], reach[:, :1], state.position[:, 1:], reach[:, 1:])
    )
    rows = jnp.concatenate([jnp.broadcast_to(rival, own.shape), materialize(own)])
    return materialize(jnp.where(active, rows, 0))


def _within(centres: Vec, reach: Array, others: Vec, other_reach: Array) -> Array:
    bits = []
    for j in range(len(reach)):
        apart, limit = centres - others[j], jnp.maximum(reach + other_reach[j], 0.0)
        bits.append(jnp.where(apart.dot(apart) < limit * limit, jnp.uint32(1 << j), 0))
    return total(bits)


def deepest(model: Model, centre: Vec, offset: Vec) -> Array:
    """A fight's deepest penetration, as a share of the smaller radius."""
    radius, position = model.radius, materialize(centre + offset)
    enemy, enemy_radius = materialize((position.map(opposite), opposite(radius)))

    def depth(apart: Vec, other: Array) -> Array:
        share = (radius + other - apart.length()) / jnp.minimum(radius, other)
        return jnp.where(other > 0, share, 0.0)

    depths = [1 - position.z / radius]
    for j in range(len(radius)):
        can_meet = ((model.partners >> j) & 1 > 0) & (counting(len(radius)) > j)
        depths.append(jnp.where(can_meet, depth(offset - offset[j], radius[j]), 0.0))
        depths.append(depth(position - enemy[j], enemy_radius[j]))
    own = materialize(greatest(materialize(jnp.where(radius > 0, greatest(depths), 0.0))))
    return jnp.maximum(own, opposite(own))


def count_pairs(pairs: Array) -> Array:
    return materialize(total(jax.lax.population_count(pairs)).astype(jnp.int32))


def take_pair(pairs: Array) -> tuple[Array, Array]:
    """The key of each lane's next pair, 32 * row + bit, and the pairs that are left."""
    row, bits = jnp.full(pairs.shape[1:], -1), jnp.uint32(1)
    for i in reversed(range(len(pairs))):
        row, bits = choose(pairs[i] != 0, (i, pairs[i]), (row, bits))
    key = materialize(jnp.maximum(32 * row + 31 - jax.lax.clz(bits).astype(jnp.int32), -1))
    taken = jnp.uint32(1) << (key & 31).astype(jnp.uint32)
    return key, jnp.where(counting(len(pairs)) == key >> 5, pairs & ~taken, pairs)


def describe(model: Model, spheres: Array, centre: Vec, key: Array) -> Contact:
    """The geometry of one pair a lane. `spheres` [S, 4] holds offsets and radii."""
    size = len(model.radius)
    row, bit = key >> 5, key & 31
    shared = (key >= 0) & (row < size)
    floor = row - size == bit
    mirrored = shared & (jax.lax.broadcasted_iota(jnp.int32, (2, 1), 0) == 1)
    index = materialize(jnp.where(mirrored, bit, jnp.where(shared, row, row - size)))
    this, that = materialize((pick(spheres, index), pick(spheres, bit)))
    that = jnp.where(shared, opposite(this), that)
    here, radius = Vec(*this[:3]), this[3]

    # Both terms change sign exactly between the sides, so the two see one and the same contact.
    between = (centre - centre.map(opposite)).map(lambda part: jnp.where(shared, part, 0.0))
    apart = (here - Vec(*that[:3])) + between
    apart = materialize(choose(floor | (key < 0), Vec(0.0, 0.0, 1.0), apart))  # type: ignore[arg-type]
    distance = jnp.maximum(apart.length(), 1e-9)
    normal = materialize(apart * (1 / distance))
    gap = materialize(jnp.where(floor, centre.z + here.z - radius, distance - (radius + that[3])))
    internal = ~(shared | floor)
    return materialize(
        Contact(
            key=key,
            shared=shared,
            external=jnp.where(internal, 0.0, 1.0),
            first=jnp.where(key >= 0, pick(model.tree.ancestry, index), 0),
            second=jnp.where(internal & (key >= 0), pick(model.tree.ancestry, bit), 0),
            gap=gap,
            point=here - normal * jnp.where(floor, radius, radius + 0.5 * gap),
            frame=_frame(normal, jnp.where(mirrored, -1.0, 1.0)),
        )
    )


def _frame(normal: Vec, sign: Array) -> Vec:
    """Tangents that vary smoothly with the normal, except near straight down, and that are
    opposite on the two sides of a shared contact."""
    x, y, z = (normal * sign).parts
    pole = jnp.where(z > -0.9, 1.0, -1.0)
    bend = -1 / (pole + z)
    first = Vec(1 + pole * x * x * bend, pole * x * y * bend, -pole * x) * sign
    second = Vec(x * y * bend, pole + y * y * bend, -y) * sign
    row = counting(3)
    return choose(row == 0, normal, choose(row == 1, first, second))
