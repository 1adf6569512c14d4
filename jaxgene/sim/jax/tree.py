"""The body's tree as masks, and the poses that follow from the joint angles."""

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.sim.jax import trig
from jaxgene.sim.jax.engine import Body
from jaxgene.sim.jax.lanes import (
    Quat,
    Vec,
    choose,
    counting,
    materialize,
    pick,
    total,
    weighted_sums,
)


@struct.dataclass
class Tree:
    mount: Quat  # [S]
    length: Array  # [S] m, from the parent's centre
    ancestry: Array  # [S] uint32; bit j is set if sphere j is this one or an ancestor
    above: Array  # [S, S] the same as 0 and 1: above[j, i] if j is i or its ancestor
    jumps: Array  # [log2 S, S] the ancestor 1, 2, 4, ... links up; -1 past the root


def build_tree(body: Body) -> Tree:
    size = len(body.radius)
    index = counting(size, jnp.uint32)
    ancestry = jnp.broadcast_to(jnp.uint32(1) << index, body.parent.shape)
    jump = jnp.where(counting(size) > 0, body.parent, -1)
    jumps = []
    for _ in range((size - 1).bit_length()):
        jumps.append(jump)
        # The root is every sphere's ancestor and its own jump is -1, so `pick` may fall back on it.
        ancestry, jump = materialize((ancestry | pick(ancestry, jump), pick(jump, jump)))
    return Tree(
        mount=body.mount,
        length=jnp.where(body.jointed, body.radius + pick(body.radius, body.parent), 0.0),
        ancestry=ancestry,
        above=((ancestry[None] >> index[:, None]) & 1).astype(jnp.float32),
        jumps=jnp.stack(jumps),
    )


def place_spheres(tree: Tree, root: Quat, angle: Array) -> tuple[Quat, Vec, Vec]:
    """Every sphere's orientation, axle and offset from the root's centre, in world axes."""
    sin, cos = materialize(trig.sin_cos(0.5 * angle))
    w, x, y, z = tree.mount
    turned = Quat(w * cos - z * sin, x * cos + y * sin, y * cos - x * sin, z * cos + w * sin)
    frame = materialize(choose(counting(len(angle)) == 0, root, turned))
    # Pointer jumping: each round doubles the length of the chain that a frame is composed over.
    for jump in tree.jumps:
        ancestor = materialize(Quat(*(pick(part, jump) for part in frame)))
        frame = materialize(choose(jump >= 0, ancestor.times(frame), frame))
    axle = materialize(frame.z_axis())
    return frame, axle, weighted_sums(tree.above, axle * tree.length)


def partners(body: Body) -> Array:
    """[S] uint32, with bit j < i set if own spheres i and j can meet, and bit i for the floor.

    An axle passes through both centres, so a sphere keeps its distance from its siblings and its
    grandparent. They do not overlap in a valid body, hence never meet.
    """
    index = counting(len(body.radius))
    grandparent = pick(body.parent, body.parent)
    bits = []
    for j in range(len(body.radius)):
        fixed = (body.parent == j) | (grandparent == j) | (body.parent == body.parent[j])
        bits.append(jnp.where((index == j) | ((index > j) & ~fixed), jnp.uint32(1 << j), 0))
    return jnp.where(body.real, total(bits), 0)
