"""The engine interface, over `brax.positional.pipeline.step`."""

import dataclasses

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.sim.jax import engine, trig
from jaxgene.sim.jax.brax import contacts
from jaxgene.sim.jax.brax.binding import step_with
from jaxgene.sim.jax.brax.quiet import base, kinematics, positional
from jaxgene.sim.jax.brax.system import Links, build_system
from jaxgene.sim.jax.engine import Body, Drive, Motors, Pose, World
from jaxgene.sim.jax.lanes import Quat, Vec, counting, pick, total
from jaxgene.sim.jax.tree import Tree, build_tree, partners, place_spheres

# Brax has no rotor inertia, and its velocity actuators chatter. So each rotor is a state of our
# own, tied to its joint by a damper and a spring. These are their gains, as shares of the joint's
# reduced inertia over the substep.
_DAMPER, _SPRING = 0.5, 0.1


@struct.dataclass
class Model:
    body: Body
    tree: Tree
    motors: Motors
    mass: Array  # [S] kg; 1 for padding
    inertia: Array  # [S] kg m^2; 1 for padding
    reduced: Array  # [S] kg m^2, the least that a joint's torque has to turn
    partners: Array


@struct.dataclass
class State(engine.State):
    spin: Vec  # [S] rad/s
    rotor_speed: Array  # [S] rad/s
    spring: Array  # [S] N m


def prepare(body: Body, world: World) -> Model:
    mass = jnp.where(body.real, body.mass(world), 1.0)
    inertia = jnp.where(body.real, 0.4 * mass * body.radius**2, 1.0)
    index = counting(len(mass))
    joints = body.jointed + total(
        jnp.where(jointed & (parent == index), 1.0, 0.0)
        for jointed, parent in zip(body.jointed, body.parent, strict=True)
    )
    softness = jnp.maximum(joints, 1.0) / inertia  # a sphere's inertia is shared among its joints
    reduced = jnp.where(body.jointed, 1 / (softness + pick(softness, body.parent)), 0.0)
    return Model(body, build_tree(body), body.motors(world), mass, inertia, reduced, partners(body))


def init(model: Model, pose: Pose, world: World) -> State:
    orientation, _, offset = place_spheres(model.tree, pose.orientation, pose.angle)
    real, still = model.body.real, jnp.zeros_like(pose.angle)
    w, x, y, z = (jnp.where(real, part, 0.0) for part in orientation)
    return State(
        position=(pose.position + offset).map(lambda part: jnp.where(real, part, 0.0)),
        orientation=Quat(jnp.where(real, w, 1.0), x, y, z),
        velocity=Vec(still, still, still),
        angle=pose.angle,
        speed=still,
        overflow=jnp.zeros(still.shape[1:], jnp.int32),
        work=still[0],
        spin=Vec(still, still, still),
        rotor_speed=still,
        spring=still,
    )


def step(model: Model, state: State, drive: Drive, world: World) -> State:
    powered = jnp.broadcast_to(drive.powered, state.overflow.shape)

    def one(model: Model, state: State, command: Array, powered: Array) -> State:
        own = dataclasses.replace(drive, command=command, powered=powered)
        return _step_fight(model, state, own, world)

    with jax.default_matmul_precision("highest"):
        return jax.vmap(one, -1, -1)(model, state, drive.command, powered)


def motion(model: Model, state: State, world: World) -> tuple[Vec, Vec, Array]:
    return state.velocity, state.spin, state.rotor_speed


def _step_fight(model: Model, state: State, drive: Drive, world: World) -> State:
    """One fight, whose arrays are [S, 2]."""
    dt = world.time_step / world.brax_substeps
    links = _links(model)
    system = build_system(links, dt, world.gravity, drive.damping)
    x = base.Transform(_joined(*state.position.parts), _joined(*state.orientation))
    xd = base.Motion(ang=_joined(*state.spin.parts), vel=_joined(*state.velocity.parts))
    pairs, dropped = contacts.nearest_pairs(links, x.pos)
    brax_step = step_with(lambda _, x: contacts.measure(links, pairs, x.pos, world.friction))
    motors, jointed = model.motors, model.reduced > 0

    def substep(_: Array, carry: tuple) -> tuple:
        x, xd, rotor_speed, spring, work = carry
        j, jd, a_p, a_c = kinematics.world_to_joint(system, x, xd)
        slip = (rotor_speed - _split(jd.ang)[2]) * model.reduced / dt
        spring = jnp.clip(spring + _SPRING * slip, -4 * motors.limit, 4 * motors.limit)
        torque = spring + _DAMPER * slip
        driving = motors.torque(drive, rotor_speed, world)
        rotor_speed += dt * (driving - torque) / jnp.where(jointed, motors.rotor, 1.0)
        work += dt * total(jnp.maximum(driving * rotor_speed, 0.0))
        q, qd = jnp.zeros(system.q_size()), jnp.zeros(system.qd_size())  # read by no plain motor
        before = positional.State(q, qd, x, xd, None, x, xd, j, jd, a_p, a_c, links.mass)
        after = brax_step(system, before, torque[1:].T.reshape(-1))
        return after.x_i, after.xd_i, rotor_speed / (1 + dt * drive.damping), spring, work

    x, xd, rotor_speed, spring, work = jax.lax.fori_loop(
        0, world.brax_substeps, substep, (x, xd, state.rotor_speed, state.spring, state.work)
    )
    j, jd, _, _ = kinematics.world_to_joint(system, x, xd)
    w, _, _, z = _split(j.rot)
    return State(
        position=Vec(*_split(x.pos)),
        orientation=Quat(*_split(x.rot)),
        velocity=Vec(*_split(xd.vel)),
        angle=jnp.where(jointed, trig.wrap(2 * trig.atan2(z, w)), 0.0),
        speed=jnp.where(jointed, _split(jd.ang)[2], 0.0),
        overflow=state.overflow + dropped * jnp.array([1, 0]),
        work=work,
        spin=Vec(*_split(xd.ang)),
        rotor_speed=rotor_speed,
        spring=spring,
    )


def _links(model: Model) -> Links:
    body, jointed = model.body, model.reduced > 0
    parent = jnp.where(jointed, body.parent + jnp.array([0, len(jointed)]), -1)
    w, x, y, z = (jnp.where(jointed, part, 0.0) for part in body.mount)
    mount = Quat(jnp.where(jointed, w, 1.0), x, y, z)
    radius, parent, mass, inertia, bits = (
        values.T.reshape(-1)
        for values in (body.radius, parent, model.mass, model.inertia, model.partners)
    )
    offset = _joined(*(mount.z_axis() * model.tree.length).parts)
    return Links(radius, parent, mass, inertia, offset, _joined(*mount), bits)


def _joined(*parts: Array) -> Array:
    """Components [S, 2] to one array [2 S, components]."""
    return jnp.stack([part.T.reshape(-1) for part in parts], axis=-1)


def _split(values: Array) -> list[Array]:
    return [part.reshape(2, -1).T for part in values.T]
