"""A creature's constants, and where its joint angles put its spheres."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import LIGHTEST_ROTOR
from jaxgene.sim.reference.algebra import multiply, z_axis
from jaxgene.sim.types import Body, World


class Tree(NamedTuple):
    """Arrays are [S], and 0 for padding. A sphere shares its index with the joint to its parent."""

    real: Array
    jointed: Array  # all but the root
    radius: Array
    parent: Array
    mount: Array  # [S, 4]
    length: Array  # from the parent's centre
    mass: Array
    inertia: Array  # the same about every axis
    torque_limit: Array
    gain: Array  # torque for each rad/s of speed error
    rotor: Array  # the motor's inertia, as felt at the joint
    moves: Array  # [S, S]; moves[i, j] is 1 if joint j lies between sphere i and the root
    partners: Array  # [S, S]; partners[i, j] if j < i and the two can meet


class View(NamedTuple):
    """What the sensors and the referee read, whatever the physics."""

    position: Array  # [S, 3]
    orientation: Array  # [S, 4]
    velocity: Array  # [S, 3] over the last step
    angle: Array  # [S] of each joint
    speed: Array  # [S]
    work: Array  # [S] done by each motor so far


class Command(NamedTuple):
    speed: Array  # [S] shares of top speed
    powered: Array  # False lets the joints swing freely


def build_tree(body: Body, world: World) -> Tree:
    index = jnp.arange(len(body.radius))
    real = index < body.size
    jointed = real & (index > 0)
    radius, parent = jnp.where(real, body.radius, 0), jnp.where(jointed, body.parent, 0)
    mass = world.density * (4 / 3 * jnp.pi) * radius**3
    limit = jnp.where(jointed, world.motor_strength * jnp.minimum(mass, mass[parent]), 0)
    lightest = LIGHTEST_ROTOR * mass.sum() * radius.sum() ** 2
    rotor = jnp.maximum(limit * world.motor_spin_up / world.motor_speed, lightest)
    above = index[:, None] == index
    for jump in _jumps(parent):
        above |= above[jump]
    # An axle passes through both centres, so a sphere keeps its distance from its parent, its
    # grandparent and its siblings.
    up = parent[:, None]
    fixed = (up == index) | (parent[up] == index) | (up == parent)
    return Tree(
        real=real,
        jointed=jointed,
        radius=radius,
        parent=parent,
        mount=jnp.where(jointed[:, None], body.mount, jnp.array([1.0, 0, 0, 0])),
        length=jnp.where(jointed, radius + radius[parent], 0),
        mass=mass,
        inertia=0.4 * mass * radius**2,
        torque_limit=limit,
        gain=limit / (world.motor_slip * world.motor_speed),
        rotor=jnp.where(jointed, rotor, 0),
        moves=(above & jointed).astype(jnp.float32),
        partners=real[:, None] & (index < index[:, None]) & ~fixed,
    )


def _jumps(parent: Array) -> list[Array]:
    """Each sphere's ancestor 1, 2, 4... links up, or the root."""
    jumps = [parent]
    while 2 ** len(jumps) < len(parent):
        jumps.append(jumps[-1][jumps[-1]])
    return jumps


def place_spheres(tree: Tree, root: Array, angle: Array) -> tuple[Array, Array]:
    """Orientations [S, 4], and offsets [S, 3] from the centre of mass."""
    turn = jnp.stack([jnp.cos(angle / 2), 0 * angle, 0 * angle, jnp.sin(angle / 2)], axis=-1)
    frame = multiply(tree.mount, turn)
    for jump in _jumps(tree.parent):  # each doubles the chain that a frame is composed over
        frame = multiply(frame[jump], frame)
    frame = multiply(root, frame)
    from_root = tree.moves @ (z_axis(frame) * tree.length[:, None])
    return frame, from_root - tree.mass @ from_root / tree.mass.sum()


def motor_torque(tree: Tree, command: Command, speed: Array, world: World) -> Array:
    """Each motor is a geared velocity servo."""
    wanted = tree.gain * (command.speed * world.motor_speed - speed)
    return jnp.where(command.powered, jnp.clip(wanted, -tree.torque_limit, tree.torque_limit), 0)
