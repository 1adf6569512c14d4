"""The constants and the state of the `spheres` engine.

A creature moves in reduced coordinates, so its joints cannot stretch: its centre of mass, the
root's orientation and one angle a joint. About the centre of mass, translation drops out of the
mass matrix. What is left are `D = S + 2` *freedoms*: the root's turning about the world's x, y
and z, then the joints of spheres 1 to S-1.
"""

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.sim.jax import engine
from jaxgene.sim.jax.lanes import Vec, counting, total
from jaxgene.sim.jax.tree import Tree, build_tree, partners


@struct.dataclass
class Model:
    tree: Tree
    motors: engine.Motors
    radius: Array  # [S] m
    mass: Array  # [S] kg
    inertia: Array  # [S] kg m^2, the same about every axis
    inverse_mass: Array  # [] 1/kg, of the whole creature
    moved_by: Array  # [S, D] 1 if the freedom moves the sphere
    moves: Array  # [D, S] its transpose
    carries: Array  # [D, D] carries[j, k] is 1 if k is j or lies between j and the world
    moved_mass: Array  # [D] kg
    rotor: Array  # [D] kg m^2 added to the mass matrix's diagonal; 1 for padding
    freedoms: Array  # [] how many are real
    partners: Array  # [S] see `tree.partners`


@struct.dataclass
class Rows:
    """One contact as the solver needs it, or with a leading [K], all of them."""

    jacobian: Array  # [3, 3 + D] contact velocity for each unit speed
    response: Array  # [3, 3 + D] speeds for each unit impulse
    terms: Array  # [6] see `solve._terms`


@struct.dataclass
class Slots:
    key: Array  # [K] which pair each slot held in the last step; -1 for none
    impulse: Array  # [K, 3] N s, normal and two tangents, to warm-start the next step
    rows: Rows  # [K] scratch space, kept between steps only so that it need not be cleared


@struct.dataclass
class State(engine.State):
    centre: Vec  # [] of mass, m
    centre_velocity: Vec  # [] m/s
    offset: Vec  # [S] from the centre of mass, m
    speeds: Array  # [D] rad/s, as the last step set out
    momentum: Array  # [D] angular momentum about the centre of mass, then each joint's momentum
    energy: Array  # [] J, kinetic, about the centre of mass
    slots: Slots
    last_step: Array  # [] s
    parts: Array  # [] into which the next physics step is split
    deepest: Array  # [] see `collide.deepest`


def empty_slots(size: int, lanes: tuple[int, ...]) -> Slots:
    """A creature's contact slots. One that no fight in the tile fills costs next to nothing."""
    count = 2 * size + 4
    row = jnp.zeros((count, 3, size + 5, *lanes))
    return Slots(
        key=jnp.full((count, *lanes), -1, jnp.int32),
        impulse=jnp.zeros((count, 3, *lanes)),
        rows=Rows(row, row, jnp.zeros((count, 6, *lanes))),
    )


def per_freedom(values: Array, root: Array | float | None = None) -> Array:
    """[S] to [D]: the root's row, or `root`, serves all three of its freedoms."""
    first = values[:1] if root is None else jnp.asarray(root, values.dtype)
    return jnp.concatenate([jnp.broadcast_to(first, (3, *values.shape[1:])), values[1:]])


def per_joint(values: Array) -> Array:
    """[D] to [S], with 0 for the root."""
    return jnp.where(counting(len(values) - 2) > 0, values[2:], 0.0)


def prepare(body: engine.Body, world: engine.World) -> Model:
    tree, mass, motors = build_tree(body), body.mass(world), body.motors(world)
    moves = per_freedom(tree.above)
    moved_by = moves.swapaxes(0, 1)
    freedom = counting(len(moves))
    return Model(
        tree=tree,
        motors=motors,
        radius=body.radius,
        mass=mass,
        inertia=0.4 * mass * body.radius**2,
        inverse_mass=1 / total(mass),
        moved_by=moved_by,
        moves=moves,
        carries=jnp.where(freedom[None] <= freedom[:, None], per_freedom(moved_by), 0.0),
        moved_mass=total(row * part for row, part in zip(moved_by, mass, strict=True)),
        rotor=per_freedom(jnp.where(body.real, motors.rotor, 1.0), 0.0),
        freedoms=total(body.real.astype(jnp.int32)) + 2,
        partners=partners(body),
    )
