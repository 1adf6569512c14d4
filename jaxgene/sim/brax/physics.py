"""The functions of `reference/spheres.py`, over the stages of Brax's positional pipeline."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.settings.world import MAX_BRAX_SUBSTEPS
from jaxgene.sim.brax import contacts
from jaxgene.sim.brax.quiet import State, base, collisions, integrator, joints, kinematics
from jaxgene.sim.brax.system import Links, build_system
from jaxgene.sim.reference import blows
from jaxgene.sim.reference.algebra import choose, dot, wrap, z_axis
from jaxgene.sim.reference.body import Command, Tree, View, motor_torque, place_spheres
from jaxgene.sim.reference.spheres import with_dropped
from jaxgene.sim.types import BraxState, Data, Model, Start

# Brax has no rotor inertia, and its velocity actuators chatter. So each rotor is a state of our
# own, tied to its joint by a damper and a spring. These are their gains, as shares of the joint's
# reduced inertia over the substep.
_DAMPER, _SPRING = 0.5, 0.1


def wake(tree: Tree, start: Start, blank: BraxState) -> BraxState:
    angle, real = jnp.where(tree.jointed, start.angle, 0), tree.real[:, None]
    orientation, offset = place_spheres(tree, start.orientation, angle)
    return blank.replace(
        position=jnp.where(real, start.position + (offset - offset[0]), 0),
        orientation=jnp.where(real, orientation, tree.mount),
        angle=angle,
    )


def view(tree: Tree, state: BraxState) -> View:
    return View(*(getattr(state, name) for name in View._fields))


def motion(tree: Tree, state: BraxState, last_step: Array) -> tuple[Array, Array, Array]:
    return state.velocity, state.spin, state.rotor_speed


def step(
    tree: Tree, data: Data, command: Command, model: Model, active: Array
) -> tuple[Data, Array]:
    state: Any = data.state
    world = model.world
    substeps = jnp.clip(world.brax_substeps, 1, MAX_BRAX_SUBSTEPS)
    dt, links, reduced = world.time_step / substeps, _links(tree), jax.vmap(_reduced_inertia)(tree)
    system = build_system(links, dt, world.gravity, world.damping)
    x = base.Transform(_joined(state.position), _joined(state.orientation))
    xd = base.Motion(ang=_joined(state.spin), vel=_joined(state.velocity))
    pairs, dropped = contacts.nearest_pairs(links, x.pos)

    def substep(_: Array, carry: tuple) -> tuple:
        x, xd, rotor_speed, spring, work, damage = carry
        joint = kinematics.world_to_joint(system, x, xd)
        slip = (rotor_speed - _split(joint[1].ang[:, 2])) * reduced / dt
        spring = jnp.clip(spring + _SPRING * slip, -4 * tree.torque_limit, 4 * tree.torque_limit)
        torque = spring + _DAMPER * slip
        driving = jax.vmap(motor_torque, (0, 0, 0, None))(tree, command, rotor_speed, world)
        rotor_speed += dt * (driving - torque) / jnp.where(tree.jointed, tree.rotor, 1)
        work += dt * jnp.maximum(driving * rotor_speed, 0)
        before = State(None, None, x, xd, None, x, xd, *joint, links.mass)
        forces = jnp.pad(torque[:, 1:], ((0, 0), (6, 0))).ravel()  # none on a root's six freedoms
        x, xd, dealt = _brax_step(system, before, forces, links, pairs, world.friction)
        return x, xd, rotor_speed / (1 + dt * world.damping), spring, work, damage + dealt

    start = (x, xd, state.rotor_speed, state.spring, state.work, jnp.zeros(2))
    x, xd, rotor_speed, spring, work, damage = jax.lax.fori_loop(0, substeps, substep, start)
    j, jd, _, _ = kinematics.world_to_joint(system, x, xd)
    angle = wrap(2 * jnp.arctan2(j.rot[:, 3], j.rot[:, 0]))
    moved = BraxState(
        position=_split(x.pos),
        orientation=_split(x.rot),
        velocity=_split(xd.vel),
        spin=_split(xd.ang),
        angle=jnp.where(tree.jointed, _split(angle), 0),
        speed=jnp.where(tree.jointed, _split(jd.ang[:, 2]), 0),
        rotor_speed=rotor_speed,
        spring=spring,
        work=work,
    )
    return with_dropped(data, dropped).replace(state=moved), damage


def _brax_step(
    system: base.System,
    state: State,
    forces: Array,
    links: Links,
    pairs: contacts.Pairs,
    friction: Array,
) -> tuple[base.Transform, base.Motion, Array]:
    """Brax's stages in the order of its own step, which takes no contacts but its own. A sphere's
    frame is at its centre of mass, so Brax's two frames for a link are one."""

    def at(x: base.Transform, xd: base.Motion) -> State:
        return state.replace(x=x, x_i=x, xd=xd, xd_i=xd)

    force = joints.acceleration_update(system, state, forces)
    acceleration = base.Motion(
        ang=force.ang / links.inertia[:, None], vel=force.vel / links.mass[:, None] + system.gravity
    )
    x, free = integrator.integrate_xdd(system, state.x, state.xd, acceleration)
    x = joints.position_update(system, at(x, free))
    touching: Any = contacts.measure(links, pairs, x.pos, friction)
    # Brax's static friction has a coefficient of 1. Where ours is less, it is shown no slip, which
    # leaves only the friction between velocities.
    slipped_from = choose(friction >= 1, state.x, x)
    x, impulses = collisions.resolve_position(system, at(x, free), slipped_from, touching)
    xd = integrator.project_xd(system, x, state.x)
    change = collisions.resolve_velocity(system, at(x, xd), free, touching, impulses)
    xd = integrator.integrate_xdv(system, xd, change)
    return x, xd, _damage(links, touching, free.vel, xd.vel)


def _damage(links: Links, touching: contacts.Contacts, before: Array, after: Array) -> Array:
    """Within a substep, each sphere is a free body. So an impulse follows from a pair's speeds."""
    pair, size = jnp.stack(touching.link_idx, axis=1), len(links.mass) // 2
    approach, later = (dot(v[pair], touching.frame) * jnp.array([1, -1]) for v in (before, after))
    shared = (pair // size == jnp.arange(2)).all(axis=1) & (touching.dist < 0)
    impulse = shared * (approach - later).sum(axis=1) / (1 / links.mass[pair]).sum(axis=1)
    return blows.damage(impulse, approach, later.sum(axis=1), pair[:, ::-1] % size == 0, jnp)


def _reduced_inertia(tree: Tree) -> Array:
    """The least that each joint's torque has to turn. A sphere's is shared among its joints."""
    children = (tree.jointed & (tree.parent == jnp.arange(len(tree.parent))[:, None])).sum(axis=1)
    softness = (tree.jointed + children) / tree.inertia
    return jnp.where(tree.jointed, 1 / (softness + softness[tree.parent]), 0)


def _links(tree: Tree) -> Links:
    first = jnp.array([[0], [tree.parent.shape[1]]])
    links = Links(
        radius=tree.radius,
        parent=jnp.where(tree.jointed, tree.parent + first, -1),
        mass=jnp.where(tree.real, tree.mass, 1),
        inertia=jnp.where(tree.real, tree.inertia, 1),
        offset=z_axis(tree.mount) * tree.length[..., None],
        mount=tree.mount,
        partners=tree.partners,
    )
    return Links(*map(_joined, links))


def _joined(values: Array) -> Array:
    """[2, S, ...] to [2 S, ...]."""
    return values.reshape(-1, *values.shape[2:])


def _split(values: Array) -> Array:
    return values.reshape(2, -1, *values.shape[1:])
