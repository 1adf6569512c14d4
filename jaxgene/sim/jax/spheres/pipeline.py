"""The `spheres` engine: Brax's `init` and `step`, for trees of spheres on axles and no more."""

import jax.numpy as jnp
from jax import Array

from jaxgene.sim.jax import trig
from jaxgene.sim.jax.engine import Drive, Pose, World
from jaxgene.sim.jax.lanes import Quat, Vec, materialize, total
from jaxgene.sim.jax.spheres.collide import deepest, near_pairs
from jaxgene.sim.jax.spheres.inertia import accelerate, measure_inertia
from jaxgene.sim.jax.spheres.model import (
    Model,
    State,
    empty_slots,
    per_freedom,
    per_joint,
    prepare,
)
from jaxgene.sim.jax.spheres.momentum import coast, recover_speeds, sphere_motion
from jaxgene.sim.jax.spheres.solve import solve_contacts
from jaxgene.sim.jax.spheres.split import split_step
from jaxgene.sim.jax.tree import place_spheres

__all__ = ["init", "motion", "prepare", "step"]


def init(model: Model, pose: Pose, world: World) -> State:
    orientation, offset = _shape(model, pose.orientation, pose.angle)
    centre = pose.position - offset[0]
    still = jnp.zeros_like(pose.angle)
    return State(
        position=centre + offset,
        orientation=orientation,
        velocity=Vec(still, still, still),
        angle=pose.angle,
        speed=still,
        overflow=jnp.zeros(still.shape[1:], jnp.int32),
        centre=centre,
        centre_velocity=Vec(still[0], still[0], still[0]),
        offset=offset,
        speeds=per_freedom(still),
        momentum=per_freedom(still),
        energy=still[0],
        slots=empty_slots(len(still), still.shape[1:]),
        work=still[0],
        last_step=still[0] + world.time_step,
        parts=jnp.ones(still.shape[1:], jnp.int32),
        deepest=deepest(model, centre, offset),
    )


def step(model: Model, state: State, drive: Drive, world: World) -> State:
    return split_step(_substep, model, state, drive, world)


def _substep(model: Model, state: State, drive: Drive, world: World) -> State:
    dt = world.time_step
    inertia = measure_inertia(model, state)
    speeds = recover_speeds(inertia, state, dt)
    # Coasting bends the speeds during a step. Half a step's worth of the last one's bend gives
    # their mean over this one. Without it, a spinning body on the floor winds itself up.
    lead = materialize((0.5 * dt / state.last_step) * (speeds - state.speeds))

    # Motors, damping and gravity, then the contacts that hold against them.
    torque = model.motors.torque(drive, speeds[2:], world)
    fade = 1 / (1 + dt * drive.damping)
    speeds = fade * speeds + accelerate(inertia, per_freedom(dt * torque, 0.0))
    x, y, z = (state.centre_velocity * fade).parts
    free = jnp.concatenate([jnp.stack([x, y, z - dt * world.gravity]), materialize(speeds + lead)])
    pairs = near_pairs(model, state, drive.active, dt)
    solved, slots, dropped = solve_contacts(model, inertia, state, pairs, free, world)
    centre_velocity, mean_speeds = Vec(*solved[:3]), solved[3:]
    speeds = materialize(mean_speeds - lead)

    # Coast to the next pose.
    momentum, energy, velocity = coast(model, inertia, state.offset, speeds, dt)
    speed = per_joint(mean_speeds)
    angle = materialize(trig.wrap(state.angle + dt * speed))
    root = _turn(Quat(*(part[0] for part in state.orientation)), Vec(*mean_speeds[:3]) * dt)
    orientation, offset = _shape(model, root, angle)
    centre = materialize(state.centre + centre_velocity * dt)
    return State(
        position=centre + offset,
        orientation=orientation,
        velocity=centre_velocity + velocity,
        angle=angle,
        speed=speed,
        overflow=state.overflow + dropped,
        centre=centre,
        centre_velocity=centre_velocity,
        offset=offset,
        speeds=speeds,
        momentum=momentum,
        energy=energy,
        slots=slots,
        work=state.work + dt * total(jnp.maximum(torque * speed, 0.0)),
        last_step=dt,
        parts=state.parts,
        deepest=deepest(model, centre, offset),
    )


def motion(model: Model, state: State, world: World) -> tuple[Vec, Vec, Array]:
    inertia = measure_inertia(model, state)
    speeds = recover_speeds(inertia, state, state.last_step)
    velocity, spin = sphere_motion(model, inertia, state.offset, speeds)
    return state.centre_velocity + velocity, spin, per_joint(speeds)


def _shape(model: Model, root: Quat, angle: Array) -> tuple[Quat, Vec]:
    """Orientations, and offsets from the centre of mass."""
    orientation, _, from_root = place_spheres(model.tree, root, angle)
    centre = materialize((from_root * model.mass).map(total) * model.inverse_mass)
    return orientation, materialize(from_root - centre)


def _turn(orientation: Quat, rotation: Vec) -> Quat:
    """Rotate by a world rotation vector. tan(a / 2) / a is taken to fourth order in the angle."""
    square = rotation.dot(rotation)
    half = materialize(rotation * (0.5 + square * (1 / 24 + square / 240)))
    turned = materialize(Quat(jnp.ones_like(square), *half.parts).times(orientation))
    length = jnp.sqrt(total(part * part for part in turned))
    return materialize(Quat(*(part / length for part in turned)))
