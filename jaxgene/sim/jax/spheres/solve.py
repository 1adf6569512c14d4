"""Contact impulses with Coulomb friction, by warm-started projected Gauss-Seidel.

Speeds here are `[3 + D]`: the centre of mass's velocity, then the freedoms. Both loops stop at the
tile's last filled slot. An empty slot adds exactly zero, so a fight's bits do not depend on how
many contacts its neighbours have.
"""

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import (
    FEWEST_SWEEPS,
    MOST_INHERITED,
    MOST_OVERSHOOT,
    PUSH_OUT,
    PUSH_OUT_SPEED,
    SLOP,
    WEDGED,
)
from jaxgene.sim.jax.engine import World
from jaxgene.sim.jax.lanes import (
    Vec,
    at,
    choose,
    counting,
    greatest,
    materialize,
    opposite,
    put,
    total,
)
from jaxgene.sim.jax.spheres import collide
from jaxgene.sim.jax.spheres.inertia import Inertia
from jaxgene.sim.jax.spheres.model import Model, Rows, Slots, State


def solve_contacts(
    model: Model, inertia: Inertia, state: State, pairs: Array, speeds: Array, world: World
) -> tuple[Array, Slots, Array]:
    """The new speeds, the filled slots, and the number of pairs that found no slot."""
    slots = len(state.slots.key)
    count = collide.count_pairs(pairs)
    filled = jnp.minimum(count.max(), slots)
    spheres = materialize(jnp.stack([*state.offset.parts, model.radius], axis=1))
    basis = materialize(
        tuple(
            jax.tree.map(_with_translation, vectors, Vec(*translation))
            for vectors, translation in (
                (inertia.axis, jnp.zeros((3, 3))),
                (inertia.sweep, jnp.eye(3)),
                (inertia.recoil, jnp.zeros((3, 3))),
            )
        )
    )

    inherited = _inherited_share(model, state, world.time_step)

    def fill(slot: Array, carry: tuple) -> tuple:
        pairs, rows, keys, impulses, speeds = carry
        key, pairs = collide.take_pair(pairs)
        contact = collide.describe(model, spheres, state.centre, key)
        warm = materialize(_last_impulse(state, key) * inherited)
        row = _rows(model, inertia, basis, contact, warm[0], world)
        rows = jax.tree.map(lambda every, one: put(every, slot, one), rows, row)
        speeds = _push(speeds, row.response, warm)
        return pairs, rows, put(keys, slot, key), put(impulses, slot, warm), speeds

    keys, impulses = jnp.full_like(state.slots.key, -1), jnp.zeros_like(state.slots.impulse)
    _, rows, keys, impulses, speeds = jax.lax.fori_loop(
        0, filled, fill, (pairs, state.slots.rows, keys, impulses, speeds)
    )

    impulses, speeds = _sweep(rows, jnp.minimum(count, slots), impulses, speeds, world)
    return speeds, Slots(keys, impulses, rows), jnp.maximum(count - slots, 0)


def _sweep(
    rows: Rows, contacts: Array, impulses: Array, speeds: Array, world: World
) -> tuple[Array, Array]:
    """Sweep until a creature's contacts are within tolerance. Two that touch stop together.

    Most steps need the fewest. With a fixed few, a heavy body on a light sphere bounces for ever.
    """
    touching = (contacts > 0) & (rows.terms[0, -1] > 0)  # shared contacts come first

    def sweep(carry: tuple) -> tuple:
        count, going, impulses, speeds = carry

        def visit(slot: Array, carry: tuple) -> tuple:
            worst, impulses, speeds = carry
            row = jax.tree.map(lambda every: at(every, slot), rows)
            velocity = materialize(
                total(row.jacobian[:, d] * speeds[d] for d in range(len(speeds)))
            )
            old = at(impulses, slot)
            change = materialize((_project(row.terms, velocity, old, world.friction) - old) * going)
            worst = jnp.maximum(worst, abs(change[0]) - world.solver_tolerance * row.terms[1])
            return worst, put(impulses, slot, old + change), _push(speeds, row.response, change)

        start = (jnp.zeros_like(going), impulses, speeds)
        filled = jnp.where(going > 0, contacts, 0).max()  # settled fights' contacts are skipped
        worst, impulses, speeds = jax.lax.fori_loop(0, filled, visit, start)
        unsettled = (worst > 0) | (touching & (opposite(worst) > 0)) | (count + 1 < FEWEST_SWEEPS)
        return count + 1, jnp.where(unsettled, 1.0, 0.0), impulses, speeds

    return jax.lax.while_loop(
        lambda carry: (carry[0] < world.solver_sweeps) & (carry[1].max() > 0),
        sweep,
        (jnp.int32(0), jnp.ones_like(speeds[0]), impulses, speeds),
    )[2:]


def _with_translation(values: Array, translation: Array) -> Array:
    head = jnp.broadcast_to(translation[:, None, None], (3, *values.shape[1:]))
    return jnp.concatenate([head, values])


def _rows(
    model: Model,
    inertia: Inertia,
    basis: tuple[Vec, ...],
    contact: collide.Contact,
    warm: Array,
    world: World,
) -> Rows:
    axis, sweep, recoil = basis
    size = len(axis.x)
    sphere = jnp.maximum(counting(size) - 5, 0).astype(jnp.uint32)  # whose joint each speed is
    moved = ((contact.first >> sphere) & 1).astype(jnp.float32)
    moved -= ((contact.second >> sphere) & 1).astype(jnp.float32)
    travel = materialize((sweep + axis.cross(contact.point)) * moved - recoil * contact.external)
    jacobian = materialize(contact.frame[:, None].dot(travel[None]))
    turning = total(inertia.inverse[d] * jacobian[:, 3 + d, None] for d in range(size - 3))
    response = materialize(
        jnp.concatenate([jacobian[:, :3] * model.inverse_mass, materialize(turning)], axis=1)
    )
    own = materialize(total(jacobian[:, None, d] * response[None, :, d] for d in range(size)))
    heavier = jnp.minimum(model.inverse_mass, opposite(model.inverse_mass))
    load = warm * jnp.where(contact.shared, heavier, model.inverse_mass)
    return Rows(jacobian, response, materialize(_terms(contact, own, load, world)))


def _terms(contact: collide.Contact, own: Array, load: Array, world: World) -> Array:
    """What `_project` needs, from the contact's 3 x 3 velocity response to its own impulse, and
    the speed that its inherited impulse would give the creature."""
    both = own + jnp.where(contact.shared, opposite(own), 0.0)
    mean, spread = 0.5 * (both[1, 1] + both[2, 2]), 0.5 * (both[1, 1] - both[2, 2])
    # One step size for both tangents, so that friction ends up opposing the slip exactly.
    stiffest = mean + jnp.sqrt(spread * spread + both[1, 2] * both[1, 2])
    dragged = world.friction * jnp.sqrt(both[0, 1] * both[0, 1] + both[0, 2] * both[0, 2])
    normal = jnp.maximum(both[0, 0], (both[0, 0] + dragged) / MOST_OVERSHOOT)
    filled = contact.key >= 0
    depth = jnp.maximum(-contact.gap - SLOP, 0.0)
    push_out = jnp.minimum(PUSH_OUT * depth / world.time_step, PUSH_OUT_SPEED)
    push_out *= jnp.maximum(1 - load / WEDGED, 0.0)
    slowest = push_out - jnp.maximum(contact.gap, 0.0) / world.time_step
    # The small constant keeps a pair that no joint can part from taking an unbounded impulse.
    terms = (
        jnp.where(filled, slowest, 0.0),
        jnp.where(filled, 1 / (normal + 1e-3 * stiffest + 1e-9), 0.0),
        jnp.where(filled, 1 / (stiffest + 1e-9), 0.0),
        both[0, 1],
        both[0, 2],
        jnp.where(contact.shared, 1.0, 0.0),
    )
    row, result = counting(len(terms)), terms[0]
    for i, term in enumerate(terms[1:], start=1):
        result = jnp.where(row == i, term, result)
    return result


def _project(terms: Array, velocity: Array, impulse: Array, friction: Array) -> Array:
    """One contact's next impulse: push just enough not to sink, then rub within the cone."""
    slowest, normal_mass, tangent_mass, first_coupling, second_coupling, shared = terms
    velocity = velocity + jnp.where(shared > 0, opposite(velocity), 0.0)
    normal = jnp.maximum(impulse[0] + normal_mass * (slowest - velocity[0]), 0.0)
    pushed = normal - impulse[0]
    first = impulse[1] - tangent_mass * (velocity[1] + first_coupling * pushed)
    second = impulse[2] - tangent_mass * (velocity[2] + second_coupling * pushed)
    share = jnp.minimum(friction * normal / jnp.sqrt(first * first + second * second + 1e-30), 1.0)
    row = counting(3)
    return choose(row == 0, normal, share * choose(row == 1, first, second))


def _push(speeds: Array, response: Array, impulse: Array) -> Array:
    return total([speeds, *(response[k] * impulse[k] for k in range(3))])


def _inherited_share(model: Model, state: State, time_step: Array) -> Array:
    """One factor for all of a fight's impulses, so that those which cancel still do."""
    largest = materialize(greatest(state.slots.impulse[:, 0]))
    speed = jnp.maximum(largest, opposite(largest))
    speed *= jnp.minimum(model.inverse_mass, opposite(model.inverse_mass))
    share = time_step / state.last_step
    # Not a minimum, which would pass one creature's NaN on to the other.
    return materialize(jnp.where(share * speed > MOST_INHERITED, MOST_INHERITED / speed, share))


def _last_impulse(state: State, key: Array) -> Array:
    result = jnp.zeros_like(state.slots.impulse[0])
    for old_key, impulse in zip(state.slots.key, state.slots.impulse, strict=True):
        result = jnp.where(old_key == key, impulse, result)
    return result
