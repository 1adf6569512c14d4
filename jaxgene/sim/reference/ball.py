"""The free ball. It is no third creature: its response is a closed form, and its contacts with the
creatures have one row each, with no friction."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim import constants
from jaxgene.sim.constants import TOUCH
from jaxgene.sim.reference.algebra import dot, length, turned, while_any
from jaxgene.sim.reference.body import Tree
from jaxgene.sim.reference.dynamics import MassMatrix, Posture
from jaxgene.sim.types import Ball, Pitch, State, World


def at_start(pitch: Pitch, blank: Ball) -> Ball:
    position = jnp.stack([pitch.x, pitch.y, pitch.drop + pitch.radius])
    return blank.replace(position=position, orientation=(pitch.radius > 0) * jnp.eye(4)[0])


def _room(ball: Ball, pitch: Pitch) -> Array:
    """[2] from the centre to the walls that the ball's own centre can reach. Within a goal's mouth,
    the posts are the side walls."""
    sizes, at = jnp.stack([pitch.pitch_length, pitch.pitch_width]), abs(ball.position)
    x, y = jnp.where(sizes > 0, sizes / 2 - pitch.radius, jnp.inf)
    post = pitch.goal_width / 2 - pitch.radius
    return jnp.stack([jnp.where(at[1] <= post, jnp.inf, x), jnp.where(at[0] > x, post, y)])


def kick(
    ball: Ball,
    pitch: Pitch,
    sides: tuple[Tree, State, Posture, MassMatrix],
    speeds: Array,
    dt: Array,
    world: World,
) -> tuple[Ball, Array]:
    """Also gives the creatures' `speeds` [2, 3 + D], before their own contacts are solved. In each
    sweep, both meet the ball as it was."""
    tree, state, posture, _ = sides
    apart = ball.position - state.centre[:, None] - posture.offset
    gap = length(apart) - tree.radius - pitch.radius
    normal = apart / jnp.maximum(length(apart), 1e-9)[..., None]
    relative = state.velocity + state.centre_velocity[:, None] - ball.velocity
    closing, depth = dot(relative, normal), jnp.maximum(-gap - constants.SLOP, 0)
    push_out = jnp.minimum(constants.PUSH_OUT * depth / dt, constants.PUSH_OUT_SPEED)
    bounces = (closing * dt > gap) & (closing > constants.BOUNCE_SPEED)
    target = jnp.where(bounces, pitch.bounce * closing, push_out - jnp.maximum(gap, 0) / dt)
    near = tree.real & (gap < constants.MARGIN + constants.TRAVEL_STEPS * dt * length(relative))
    # It cannot yield into the floor, or a wall that it is against.
    against = jnp.append(
        abs(ball.position[:2]) > _room(ball, pitch) - TOUCH, ball.position[2] < pitch.radius + TOUCH
    )
    held = against & (normal * jnp.append(ball.position[:2], -1) > 0)
    yields = jnp.where(held, 0, normal) / pitch.mass
    rows, responses = jax.vmap(_rows)(tree, posture, sides[3], normal)
    compliance = dot(rows, responses) + dot(yields, normal) + 1e-9

    def sweep(carry: tuple) -> tuple:
        sweeps, going, velocity, speeds, impulses = carry

        def visit(i: Array, carry: tuple) -> tuple:
            unsettled, change, speeds, impulses = carry
            parting = dot(velocity + change, normal[:, i]) - dot(rows[:, i], speeds)
            wanted = jnp.maximum((target[:, i] - parting) / compliance[:, i], -impulses[:, i])
            pushed = jnp.where(near[:, i] & going, wanted, 0)
            return (
                unsettled | (abs(pushed) * compliance[:, i] > world.solver_tolerance).any(),
                change + pushed[:, None] * yields[:, i],
                speeds - pushed[:, None] * responses[:, i],
                impulses.at[:, i].add(pushed),
            )

        start = (going & False, jnp.zeros((2, 3)), speeds, impulses)
        unsettled, change, *solved = jax.lax.fori_loop(0, near.shape[1], visit, start)
        return (
            sweeps + 1,
            unsettled & (sweeps + 1 < constants.BALL_SWEEPS),
            velocity + change.sum(0),
            *solved,
        )

    start = (0, near.any(), ball.velocity, speeds, jnp.zeros(near.shape))
    _, _, velocity, speeds, _ = while_any(lambda carry: carry[1], sweep, start)
    return ball.replace(velocity=velocity), speeds


def _rows(tree: Tree, posture: Posture, mass: MassMatrix, normal: Array) -> tuple[Array, Array]:
    """[S, 3 + D] each sphere's velocity along its `normal` for each unit speed, and the speeds for
    each unit impulse."""
    turning = jax.vmap(posture.jacobian)(posture.moved, posture.offset, normal[:, None])[:, 0]
    turning -= normal @ posture.recoil.T
    return jnp.hstack([normal, turning]), jnp.hstack(
        [normal / tree.mass.sum(), turning @ mass.inverse]
    )


def move(ball: Ball, pitch: Pitch, dt: Array, world: World) -> Ball:
    """It is a solid sphere, so friction undoes a slip with 2/7 of it in travel and 5/7 in spin."""
    radius, room, up = pitch.radius, _room(ball, pitch), jnp.eye(3)[2]
    height, rising, pressed = _fall(
        ball.position[2] - radius, ball.velocity[2], pitch.bounce, dt, world.gravity
    )
    surface = jnp.maximum(radius * length(ball.spin), 1e-9)
    spin = ball.spin * jnp.maximum(1 - 3.5 * pitch.resistance * pressed / surface, 0)
    slip = (ball.velocity - radius * jnp.cross(spin, up)) * (1 - up)
    rub = slip * jnp.minimum(world.friction * pressed / jnp.maximum(length(slip), 1e-9), 2 / 7)
    velocity, spin = ball.velocity.at[2].set(rising) - rub, spin + 2.5 / radius * jnp.cross(up, rub)
    velocity = jnp.where((pressed > 0) & (length(velocity) < constants.BALL_STILL), 0, velocity)
    at = ball.position[:2] + dt * velocity[:2]
    rebounds = (abs(at) > room) & (at * velocity[:2] > 0)
    return Ball(
        position=jnp.append(jnp.clip(at, -room, room), height + radius),
        orientation=turned(ball.orientation, dt * spin),
        velocity=velocity.at[:2].multiply(jnp.where(rebounds, -pitch.bounce, 1)),
        spin=spin,
    )


def _fall(height: Array, rising: Array, bounce: Array, dt: Array, gravity: Array) -> Array:
    """The flight is exact, bounce and all. Gives its height, its upward speed, and the floor's
    impulse for each kg."""

    def flown(height: Array, rising: Array, seconds: Array, pressed: Array) -> Array:
        risen = seconds * (rising - gravity * seconds / 2)
        return jnp.stack([height + risen, rising - gravity * seconds, pressed])

    free, above = flown(height, rising, dt, 0 * dt), jnp.maximum(height, 0)
    impact = jnp.sqrt(rising * rising + 2 * gravity * above)
    bounced = flown(
        0 * dt, bounce * impact, dt - 2 * above / (impact - rising), (1 + bounce) * impact
    )
    resting = jnp.eye(3)[2] * jnp.maximum(gravity * dt - rising, 0)
    rests = (bounce * impact <= gravity * dt) | ~(impact > rising)
    return jnp.where(free[0] < 0, jnp.where(rests, resting, bounced), free)
