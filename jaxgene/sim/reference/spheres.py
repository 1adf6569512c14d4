"""The `spheres` physics: trees of spheres on axles, in reduced coordinates."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import CALM_BEND, MAX_SUBSTEPS, ROUGH_BEND, ROUGH_SINKING, SHALLOW
from jaxgene.sim.reference import dynamics
from jaxgene.sim.reference.algebra import choose, dot, length, multiply, while_any, wrap
from jaxgene.sim.reference.body import Command, Tree, View, motor_torque, place_spheres
from jaxgene.sim.reference.contacts import deepest, find_contacts
from jaxgene.sim.reference.dynamics import MassMatrix, Posture
from jaxgene.sim.reference.solver import solve_contacts
from jaxgene.sim.types import Solver, Start, State, World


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
    taken: Any = 0  # substeps
    dropped: Any = 0  # contacts
    calm: Any = True  # half as many substeps would do


def step(
    tree: Tree, state: State, solver: Solver, command: Command, world: World, active: Array
) -> tuple[State, Solver, Array]:
    """One physics step of both seats, and the contacts that it dropped. If it turns out rough, it
    is taken again in twice as many substeps. Unless it is `active`, nobody reads the result."""
    offset = jax.vmap(place_spheres)(tree, state.root, state.angle)[1]
    settled_depth = jnp.maximum(deepest(tree, state.centre, offset).max(), SHALLOW)

    def going(attempt: _Attempt) -> Array:
        return active & (attempt.taken < attempt.solver.substeps)

    def take_substep(before: _Attempt) -> _Attempt:
        substeps, so_far = before.solver.substeps, before.solver.substeps_taken + 1
        moved, solved, dropped, bend, depth = _substep(
            tree, before.state, before.solver, command, world, going(before)
        )
        rough = (
            ~(bend <= ROUGH_BEND).all() | (dropped > 0) | (depth > settled_depth + ROUGH_SINKING)
        )
        calm = before.calm & ~rough & (bend <= CALM_BEND).all() & (depth <= settled_depth)
        solved = solved.replace(substeps_taken=so_far, deepest=jnp.maximum(solved.deepest, depth))
        after = _Attempt(moved, solved, before.taken + 1, before.dropped + dropped, calm)
        again = _Attempt(state, solver.replace(substeps=2 * substeps, substeps_taken=so_far))
        return choose(
            going(before), choose(rough & (substeps < MAX_SUBSTEPS), again, after), before
        )

    last = while_any(going, take_substep, _Attempt(state, solver))
    substeps = jnp.where(last.calm, (last.solver.substeps + 1) // 2, last.solver.substeps)
    return last.state, last.solver.replace(substeps=substeps), last.dropped


def _substep(
    tree: Tree, state: State, solver: Solver, command: Command, world: World, active: Array
) -> tuple[State, Solver, Array, Array, Array]:
    """Also gives the contacts dropped, how far each sphere strayed from a straight path in radii,
    and the deepest penetration that it leaves."""
    dt = world.time_step / solver.substeps
    posture = jax.vmap(dynamics.posture_of)(tree, state)
    mass = jax.vmap(dynamics.mass_matrix)(tree, posture)
    free, lead, torque = jax.vmap(_apply_forces, (0, 0, 0, 0, None, None, None))(
        tree, mass, state, command, world, dt, solver.last_step
    )
    contacts, dropped = find_contacts(tree, state, posture.offset, dt, active)
    speeds, solver = solve_contacts(tree, posture, mass, contacts, free, solver, dt, world)
    state = jax.vmap(_move, (0, 0, 0, 0, 0, 0, None))(
        tree, posture, state, speeds, lead, torque, dt
    )
    offset = jax.vmap(place_spheres)(tree, state.root, state.angle)[1]
    strayed = length(offset - (posture.offset + dt * state.velocity))
    bend, depth = (
        jnp.where(tree.real, strayed / tree.radius, 0),
        deepest(tree, state.centre, offset).max(),
    )
    return state, solver.replace(last_step=dt), dropped, bend, depth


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
    square = dot(rotation, rotation)  # tan(a / 2) / a is taken to fourth order in the angle
    half = rotation * (1 / 2 + square / 24 + square**2 / 240)
    root = multiply(jnp.concatenate([jnp.ones(1), half]), state.root)
    return dynamics.coast(tree, posture, speeds[3:] - lead, dt, state).replace(
        root=root / length(root),
        centre=state.centre + dt * velocity,
        centre_velocity=velocity,
        angle=wrap(state.angle + dt * speed),
        speed=speed,
        work=state.work + dt * jnp.maximum(torque * speed, 0),
    )
