"""The referee: looks for endings and broken physics after every step, and keeps the statistics."""

import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import STILL_SECONDS, STILL_SPEED, SUDDEN_DEATH_GROWTH, SUNK, TOUCH
from jaxgene.sim.reference.algebra import choose, length
from jaxgene.sim.reference.body import Tree, View
from jaxgene.sim.reference.contacts import deepest
from jaxgene.sim.types import Ball, Data, Game, Model, Stats

_FAR = 1e30  # m


def playing(game: Game) -> Array:
    """[2] by seat."""
    return jnp.array([True, ~game.solo])


def first_stats(tree: Tree, view: View, ball: Ball, blank: Stats) -> Stats:
    gaps, centre = _gaps(tree, view), _centres(tree, view)
    reach, apart = gaps[:, :, 0].min(axis=1), length(centre - centre[::-1])
    return blank.replace(
        reach=reach,
        apart=apart,
        first_reach=reach,
        first_apart=apart,
        closest=jnp.maximum(reach, 0),
        mean_height=centre[:, 2],
        centre=centre,
        first_centre=centre,
        root=view.position[:, 0],
        first_root=view.position[:, 0],
        ball=jnp.broadcast_to(ball.position, (2, 3)),
        ball_closest=jnp.full(2, jnp.where(ball.orientation.any(), _FAR, 0)),
    )


def judge(tree: Tree, view: View, data: Data, model: Model, damage: Array) -> Data:
    """After a physics step, in which each seat dealt that `damage`. If it broke the physics, the
    statistics stay as they were."""
    game, dt, pitch, ball = model.game, model.world.time_step, model.pitch, data.ball.position
    speed = jnp.where(tree.real, length(view.velocity), 0)
    finite = jnp.isfinite(length(view.position)) | ~tree.real
    broken = ~((speed <= game.speed_limit) & finite).all(axis=1)
    broken |= game.ends_on_sinking & (deepest(tree, jnp.zeros((2, 3)), view.position) > SUNK)
    steps = data.steps + 1
    counted = data.replace(steps=steps, seconds=steps / (1 / dt))
    void = counted.replace(done=True, stats=data.stats.replace(broken=broken))

    gaps, centre, last = _gaps(tree, view), _centres(tree, view), data.stats
    reach = gaps[:, :, 0].min(axis=1)
    grounded = (tree.real & (view.position[..., 2] - tree.radius < TOUCH)).any(axis=1)
    contact_steps = data.contact_steps + (gaps.min() < TOUCH)
    airborne_steps, height_sum = last.airborne_steps + ~grounded, last.height_sum + centre[:, 2]
    target = TOUCH + SUDDEN_DEATH_GROWTH * jnp.maximum(steps * dt - game.sudden_death, 0)
    ring, root = jnp.maximum(game.ring - game.ring_shrink * steps * dt, 0), view.position[:, 0]
    from_centre = jnp.hypot(root[:, 0], root[:, 1])
    stats = last.replace(
        hit=game.ends_on_hit & (reach < target) & jnp.array([True, ~game.first_attacks]),
        out=(game.ring > 0) & (from_centre > ring),
        arrived=from_centre < abs(game.goal),
        root=root,
        broken=broken,
        reach=reach,
        apart=length(centre - centre[::-1]),
        work=view.work.sum(axis=1),
        path=last.path + length(centre - last.centre),
        displacement=length(centre - last.first_centre),
        closest=jnp.clip(reach, 0, last.closest),
        contact_seconds=jnp.full(2, contact_steps * dt),
        airborne_seconds=airborne_steps * dt,
        mean_height=height_sum / steps,
        centre=centre,
        height_sum=height_sum,
        airborne_steps=airborne_steps,
        damage=last.damage + damage,
    )
    to_ball = jnp.where(tree.real, length(view.position - ball) - tree.radius, jnp.inf).min(axis=1)
    stats = choose(playing(game), stats, last).replace(
        ball=jnp.broadcast_to(ball, (2, 3)),
        ball_closest=jnp.clip(to_ball - pitch.radius, 0, last.ball_closest),
        scored=(pitch.goal_width > 0) & (ball[0] * jnp.array([1, -1]) > pitch.pitch_length / 2),
    )
    won = stats.scored | ((game.knockout > 0) & (stats.damage >= game.knockout))
    still = jnp.where(speed.max() < STILL_SPEED, data.still_seconds + dt, 0)
    at_rest = game.ends_at_rest & (still >= STILL_SECONDS)
    done = (stats.hit | stats.out | stats.arrived | won).any() | at_rest | (steps >= game.max_steps)
    good = counted.replace(done=done, contact_steps=contact_steps, still_seconds=still, stats=stats)
    return choose(broken.any(), void, good)


def _gaps(tree: Tree, view: View) -> Array:
    """[2, S, S] between the surfaces of each side's spheres and the enemy's."""
    apart = length(view.position[:, :, None] - view.position[::-1, None])
    gaps = apart - tree.radius[:, :, None] - tree.radius[::-1, None]
    return jnp.where(tree.real[:, :, None] & tree.real[::-1, None], gaps, jnp.inf)


def _centres(tree: Tree, view: View) -> Array:
    moments = jnp.where(tree.real[..., None], tree.mass[..., None] * view.position, 0)
    return moments.sum(axis=1) / tree.mass.sum(axis=1, keepdims=True)
