"""The `spheres` physics: trees of spheres on axles, in reduced coordinates."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import CALM_BEND, MAX_SUBSTEPS, ROUGH_BEND, ROUGH_SINKING, SHALLOW
from jaxgene.sim.reference import ball as free_ball
from jaxgene.sim.reference import blows, dynamics
from jaxgene.sim.reference.algebra import choose, dot, length, turned, while_any, wrap
from jaxgene.sim.reference.body import Command, Tree, View, motor_torque, place_spheres
from jaxgene.sim.reference.contacts import Contacts, deepest, find_contacts
from jaxgene.sim.reference.dynamics import MassMatrix, Posture
from jaxgene.sim.reference.solver import solve_contacts
from jaxgene.sim.types import Ball, Data, Model, Solver, Start, State, World


def wake(tree: Tree, start: Start, blank: State) -> State:
    angle = jnp.where(tree.jointed, start.angle, 0)
    _, offset = place_spheres(tree, start.orientation, angle)
    return blank.replace(root=start.orientation, centre=start.position - offset[0], angle=angle)


def view(tree: Tree, state: State) -> View:
    orientation, offset = place_spheres(tree, state.root, state.angle)
    velocity = state.centre_velocity + state.velocity
    return View(state.centre + offset, orientation, velocity, state.angle, state.speed, state.work)


def motion(tree: Tree, state: State, last_step: Array) -> tuple[Array, Array, Array]:
    """Each sphere's velocity and spin, and each rotor's speed, at this instant."""
    posture = dynamics.posture_of(tree, state)
    speeds = dynamics.recover_speeds(dynamics.mass_matrix(tree, posture), state, last_step)
    velocity, spin = dynamics.sphere_motion(tree, posture, speeds)
    return state.centre_velocity + velocity, spin, speeds[3:]


class _Attempt(NamedTuple):
    state: State
    solver: Solver
    ball: Ball
    damage: Any  # [2]
    taken: Any = 0  # substeps
    dropped: Any = 0  # contacts
    calm: Any = True  # half as many substeps would do


def step(
    tree: Tree, data: Data, command: Command, model: Model, active: Array
) -> tuple[Data, Array]:
    """One physics step of both seats, and the damage [2] that each dealt in it. If it turns out
    rough, it is taken again in twice as many substeps. Unless it is `active`, nobody reads the
    result."""
    state, solver = data.state, data.solver
    assert isinstance(state, State)
    first = _Attempt(state, solver, data.ball, jnp.zeros(2))
    offset = jax.vmap(place_spheres)(tree, state.root, state.angle)[1]
    settled_depth = jnp.maximum(deepest(tree, state.centre, offset).max(), SHALLOW)

    def going(attempt: _Attempt) -> Array:
        return active & (attempt.taken < attempt.solver.substeps)

    def take_substep(before: _Attempt) -> _Attempt:
        substeps, so_far = before.solver.substeps, before.solver.substeps_taken + 1
        after, dropped, bend, depth = _substep(tree, before, command, model, going(before))
        solved = after.solver
        rough = (
            ~(bend <= ROUGH_BEND).all() | (dropped > 0) | (depth > settled_depth + ROUGH_SINKING)
        )
        calm = before.calm & ~rough & (bend <= CALM_BEND).all() & (depth <= settled_depth)
        solved = solved.replace(substeps_taken=so_far, deepest=jnp.maximum(solved.deepest, depth))
        after = after._replace(
            solver=solved, taken=before.taken + 1, dropped=before.dropped + dropped, calm=calm
        )
        again = first._replace(solver=solver.replace(substeps=2 * substeps, substeps_taken=so_far))
        return choose(
            going(before), choose(rough & (substeps < MAX_SUBSTEPS), again, after), before
        )

    last = while_any(going, take_substep, first)
    substeps = jnp.where(last.calm, (last.solver.substeps + 1) // 2, last.solver.substeps)
    solver = last.solver.replace(substeps=substeps)
    return with_dropped(data, last.dropped).replace(
        state=last.state, solver=solver, ball=last.ball
    ), last.damage


def with_dropped(data: Data, contacts: Array) -> Data:
    return data.replace(stats=data.stats.replace(overflow=data.stats.overflow.at[0].add(contacts)))


def _substep(
    tree: Tree, before: _Attempt, command: Command, model: Model, active: Array
) -> tuple[_Attempt, Array, Array, Array]:
    """Also gives the contacts dropped, how far each sphere strayed from a straight path in radii,
    and the deepest penetration that it leaves."""
    state, solver, ball, world = before.state, before.solver, before.ball, model.world
    dt = world.time_step / solver.substeps
    posture = jax.vmap(dynamics.posture_of)(tree, state)
    mass = jax.vmap(dynamics.mass_matrix)(tree, posture)
    free, lead, torque = jax.vmap(_apply_forces, (0, 0, 0, 0, None, None, None))(
        tree, mass, state, command, world, dt, solver.last_step
    )
    if model.definition.ball:
        kicked, pushed = free_ball.kick(
            ball, model.pitch, (tree, state, posture, mass), free, dt, world
        )
        moved = free_ball.move(kicked, model.pitch, dt, world)
        ball, free = choose(model.pitch.radius > 0, (moved, pushed), (ball, free))
    contacts, dropped = find_contacts(tree, state, posture.offset, dt, active)
    speeds, solver = solve_contacts(tree, posture, mass, contacts, free, solver, dt, world)
    damage = before.damage + _damage(state, contacts, solver, dt)
    state = jax.vmap(_move, (0, 0, 0, 0, 0, 0, None))(
        tree, posture, state, speeds, lead, torque, dt
    )
    offset = jax.vmap(place_spheres)(tree, state.root, state.angle)[1]
    strayed = length(offset - (posture.offset + dt * state.velocity))
    bend, depth = (
        jnp.where(tree.real, strayed / tree.radius, 0),
        deepest(tree, state.centre, offset).max(),
    )
    return _Attempt(state, solver.replace(last_step=dt), ball, damage), dropped, bend, depth


def _damage(state: State, contacts: Contacts, solver: Solver, dt: Array) -> Array:
    """A contact that presses leaves its pair just the speed that closes their gap."""
    velocity = (state.velocity + state.centre_velocity[:, None])[contacts.seats, contacts.spheres]
    approach = dot(velocity, contacts.normal[:, None]) * jnp.array([-1, 1])
    shared = contacts.filled & (contacts.seats[:, 0] != contacts.seats[:, 1])
    impulse, after = solver.impulse[: len(shared), 0] * shared, jnp.maximum(contacts.gap, 0) / dt
    return blows.damage(impulse, approach, after, contacts.spheres[:, ::-1] == 0, jnp)


def _apply_forces(
    tree: Tree,
    mass: MassMatrix,
    state: State,
    command: Command,
    world: World,
    dt: Array,
    last_step: Array,
) -> tuple[Array, Array, Array]:
    """The speeds [3 + D] that motors, damping and gravity would give without contacts."""
    speeds, fade = dynamics.recover_speeds(mass, state, dt), 1 / (1 + dt * world.damping)
    # Coasting bends the speeds during a step. Half a step's worth of the last one's bend gives
    # their mean over this one. Without it, a spinning body on the floor winds itself up.
    lead = dt / last_step / 2 * (speeds - jnp.concatenate([state.last_spin, state.last_speed]))
    torque = motor_torque(tree, command, speeds[3:], world)
    speeds = fade * speeds + lead + mass.inverse[:, 3:] @ (dt * torque)
    velocity = fade * state.centre_velocity - dt * world.gravity * jnp.array([0.0, 0, 1])
    return jnp.concatenate([velocity, speeds]), lead, torque


def _move(
    tree: Tree, posture: Posture, state: State, speeds: Array, lead: Array, torque: Array, dt: Array
) -> State:
    velocity, rotation, speed = speeds[:3], dt * speeds[3:6], jnp.where(tree.jointed, speeds[6:], 0)
    return dynamics.coast(tree, posture, speeds[3:] - lead, dt, state).replace(
        root=turned(state.root, rotation),
        centre=state.centre + dt * velocity,
        centre_velocity=velocity,
        angle=wrap(state.angle + dt * speed),
        speed=speed,
        work=state.work + dt * jnp.maximum(torque * speed, 0),
    )
