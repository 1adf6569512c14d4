"""Contact impulses with Coulomb friction, by warm-started projected Gauss-Seidel.

Speeds here are [2, 3 + D]: for each seat, the velocity of the centre of mass and then the freedoms.
A contact reads and writes only the seats that it touches, so one creature's NaN stays its own.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.sim import constants
from jaxgene.sim.reference.algebra import FIGHTS, dot, length, while_any
from jaxgene.sim.reference.body import Tree
from jaxgene.sim.reference.contacts import Contacts
from jaxgene.sim.reference.dynamics import MassMatrix, Posture
from jaxgene.sim.types import Solver, World


class _Rows(NamedTuple):
    """A contact has one row along the normal, and two along the tangents."""

    touches: Array  # [2] seats; neither, for an empty slot
    jacobian: Array  # [2, 3, 3 + D] contact velocity for each unit speed
    response: Array  # [2, 3, 3 + D] speeds for each unit impulse
    target_velocity: Array  # the least parting speed
    normal_mass: Array
    tangent_mass: Array
    coupling: Array  # [2] tangent velocity for each unit of normal impulse


def solve_contacts(
    tree: Tree,
    posture: Posture,
    mass: MassMatrix,
    contacts: Contacts,
    speeds: Array,
    solver: Solver,
    dt: Array,
    world: World,
) -> tuple[Array, Solver]:
    """The speeds that the contacts leave, and their impulses."""
    inverse_mass, slots, count = 1 / tree.mass.sum(axis=1), len(contacts.key), contacts.filled.sum()
    impulses = _inherited(contacts, solver, inverse_mass.min(), dt)

    def rows_of(slot: Array) -> _Rows:
        contact, impulse = jax.tree.map(lambda each: each[slot], (contacts, impulses))
        touches = (contact.seats == jnp.arange(2)[:, None]).any(axis=1) & contact.filled
        jacobian = _jacobian(tree, posture, contact)
        travel, turning = jacobian[..., :3], jacobian[..., 3:]
        response = jnp.dstack([travel * inverse_mass[:, None, None], turning @ mass.inverse])
        compliance = _own(touches, jacobian @ response.mT).sum(axis=0)
        load = impulse[0] * inverse_mass[contact.seats].min()
        return _Rows(touches, jacobian, response, *_terms(compliance, contact.gap, load, dt, world))

    def fill(slot: Array, carry: tuple[_Rows, Array]) -> tuple[_Rows, Array]:
        row = rows_of(slot)
        rows = jax.tree.map(lambda every, one: _put(every, slot, one), carry[0], row)
        return rows, carry[1] + _push(row.touches, row, impulses[slot])

    blank = jax.eval_shape(rows_of, 0)
    rows = jax.tree.map(lambda one: jnp.zeros((slots, *one.shape), one.dtype), blank)
    rows, speeds = jax.lax.fori_loop(0, jax.lax.pmax(count, FIGHTS), fill, (rows, speeds))
    impulses, speeds = _sweep(rows, count, impulses, speeds, world)
    room = len(solver.key) - slots
    return speeds, solver.replace(
        count=count,
        key=jnp.pad(jnp.where(contacts.filled, contacts.key, 0), (0, room)),
        impulse=jnp.pad(jnp.where(impulses[:, :1] > 0, impulses, 0), ((0, room), (0, 0))),
    )


def _put(every: Array, slot: Array, one: Array) -> Array:
    return jax.lax.dynamic_update_index_in_dim(every, one, slot, 0)


def _push(touches: Array, row: _Rows, impulse: Array) -> Array:
    return _own(touches, dot(row.response.mT, impulse))


def _own(touches: Array, values: Array) -> Array:
    return jnp.where(jnp.expand_dims(touches, range(touches.ndim, values.ndim)), values, 0)


def _inherited(contacts: Contacts, last: Solver, inverse_mass: Array, dt: Array) -> Array:
    """The last step's impulses. One factor scales them all, so that those which cancel still do."""
    key, filled = contacts.key, contacts.filled
    known, impulse = last.key[: len(key)], last.impulse[: len(key)]
    speed = jnp.maximum(impulse[:, 0].max() * inverse_mass, 1e-9)
    share = jnp.minimum(constants.MAX_INHERITED / speed, dt / last.last_step)
    return ((key[:, None] == known) & filled[:, None]) * share @ impulse


def _jacobian(tree: Tree, posture: Posture, contact: Contacts) -> Array:
    where, frame, sign = (contact.seats, contact.spheres), _frame(contact.normal), np.array([1, -1])
    # Each sphere's point lies halfway across the gap, from its own creature's centre of mass.
    reach = tree.radius[where] + jnp.where(contact.floor, 0, contact.gap / 2)
    points = posture.offset[where] - jnp.outer(sign * reach, contact.normal)
    pushed = jnp.array([1.0, -1.0]) * jnp.array([True, ~contact.floor])

    def of_seat(seat: Array, posture: Posture) -> Array:
        own = jnp.where(contact.seats == seat, pushed, 0)
        point = jnp.where(contact.seats[0] == seat, points[0], points[1])
        turning = posture.jacobian(dot(posture.moved[contact.spheres].T, own), point, frame)
        whole = own.sum() * frame  # which is 0 between two of its own spheres
        return jnp.hstack([whole, turning - whole @ posture.recoil.T])

    return jax.vmap(of_seat)(jnp.arange(2), posture)


def _frame(normal: Array) -> Array:
    """The normal, then tangents that vary smoothly with it except near straight down."""
    x, y, z = normal
    pole = jnp.where(z > -0.9, 1.0, -1.0)
    bend = -1 / (pole + z)
    first = [1 + pole * x * x * bend, pole * x * y * bend, -pole * x]
    return jnp.array([[x, y, z], first, [x * y * bend, pole + y * y * bend, -y]])


def _terms(
    compliance: Array, gap: Array, load: Array, dt: Array, world: World
) -> tuple[Array, ...]:
    """From a contact's [3, 3] velocity for each unit of its own impulse, and the speed that its
    inherited impulse would give the creature."""
    (normal, first, second), coupling = jnp.diagonal(compliance), compliance[0, 1:]
    # One step size for both tangents, so that friction ends up opposing the slip exactly.
    stiffest = (first + second) / 2 + jnp.sqrt((first - second) ** 2 / 4 + compliance[1, 2] ** 2)
    dragged = world.friction * length(coupling)
    normal = jnp.maximum(normal, (normal + dragged) / constants.MAX_OVERSHOOT)
    depth = jnp.maximum(-gap - constants.SLOP, 0)
    push_out = jnp.minimum(constants.PUSH_OUT * depth / dt, constants.PUSH_OUT_SPEED)
    target = push_out * jnp.maximum(1 - load / constants.WEDGED, 0) - jnp.maximum(gap, 0) / dt
    # The small terms keep a pair that no joint can part from taking an unbounded impulse.
    return target, 1 / (normal + 1e-3 * stiffest + 1e-9), 1 / (stiffest + 1e-9), coupling


def _sweep(
    rows: _Rows, count: Array, impulses: Array, speeds: Array, world: World
) -> tuple[Array, Array]:
    """Sweeps until a creature's contacts are within tolerance. Two that touch stop together.

    Most steps need the fewest. With a fixed few, a heavy body on a light sphere bounces for ever.
    """
    shared = rows.touches[0].all()  # those between the creatures come first

    def sweep(carry: tuple) -> tuple:
        sweeps, going, impulses, speeds = carry

        def visit(slot: Array, carry: tuple) -> tuple:
            unsettled, impulses, speeds = carry
            row, old = jax.tree.map(lambda each: each[slot], (rows, impulses))
            touches = row.touches & going
            velocity = _own(touches, (row.jacobian * speeds[:, None]).sum(-1)).sum(0)
            new = jnp.where(touches.any(), _project(row, velocity, old, world.friction), old)
            speeds += _push(touches, row, new - old)
            unsettled |= touches & (abs(new[0] - old[0]) > world.solver_tolerance * row.normal_mass)
            return unsettled, _put(impulses, slot, new), speeds

        slots = jax.lax.pmax(jnp.where(going.any(), count, 0), FIGHTS)
        unsettled, *solved = jax.lax.fori_loop(0, slots, visit, (going & False, impulses, speeds))
        sweeps += 1
        unsettled |= (shared & unsettled.any()) | (sweeps < constants.MIN_SWEEPS)
        return sweeps, going & unsettled & (sweeps < world.solver_sweeps), *solved

    start = (0, rows.touches.any(axis=0), impulses, speeds)
    return while_any(lambda carry: carry[1].any(), sweep, start)[2:]


def _project(row: _Rows, velocity: Array, impulse: Array, friction: Array) -> Array:
    """One contact's next impulse: push just enough not to sink, then rub within the cone."""
    normal = jnp.maximum(impulse[0] + row.normal_mass * (row.target_velocity - velocity[0]), 0)
    rub = impulse[1:] - row.tangent_mass * (velocity[1:] + row.coupling * (normal - impulse[0]))
    share = jnp.minimum(friction * normal / jnp.sqrt((rub * rub).sum() + 1e-30), 1)
    return jnp.concatenate([normal[None], share * rub])
