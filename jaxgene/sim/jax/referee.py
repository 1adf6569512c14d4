"""The referee: looks for hits and broken physics after every step, and freezes the result."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.games.combat import VERDICT
from jaxgene.sim.constants import STILL_SECONDS, STILL_SPEED, TOUCH
from jaxgene.sim.jax.engine import Body, State
from jaxgene.sim.jax.lanes import Vec, choose, greatest, least, materialize, opposite, total


class Verdict(NamedTuple):
    """Every field is [2, B]. Distances and measures are those of the last good step."""

    over: Array
    steps: Array
    hit: Array  # this side touches the enemy's root
    broken: Array  # this side's state is not finite, or is past the speed limit
    reach: Array  # m, from this side's nearest surface to that of the enemy's root
    apart: Array  # m, between the centres of mass
    first_reach: Array  # the same two at waking
    first_apart: Array
    overflow: Array
    still: Array  # seconds for which this side has not moved
    work: Array  # see `outcome.MEASURES`
    path: Array
    displacement: Array
    closest: Array
    contact_seconds: Array
    airborne_seconds: Array
    mean_height: Array
    centre: Vec  # of mass
    first_centre: Vec


def wake(body: Body, state: State) -> Verdict:
    reach, apart, centre = _distances(body, state)
    no, zero = jnp.zeros(reach.shape, bool), jnp.zeros(reach.shape, jnp.int32)
    none = jnp.zeros_like(reach)
    measures = (none, none, none, jnp.maximum(reach, 0.0), none, none, centre.z)
    return Verdict(
        no, zero, no, no, reach, apart, reach, apart, zero, none, *measures, centre, centre
    )


def judge(
    body: Body,
    state: State,
    last: Verdict,
    *,
    relaxing: Array,
    max_steps: Array,
    speed_limit: Array,
    time_step: Array,
) -> Verdict:
    measured = _measure(body, state, last, time_step)
    squares = materialize(jnp.where(body.real, state.velocity.dot(state.velocity), 0.0))
    fastest = materialize(greatest(squares))
    # A NaN or an infinity anywhere in the pose or the speeds carries through to this sum.
    everything = total(squares + abs(state.position.x + state.position.y + state.position.z))
    broken = materialize(~(jnp.isfinite(everything) & (fastest <= speed_limit**2)))
    void = broken | opposite(broken)
    hit = materialize((measured.reach < TOUCH) & ~void & ~relaxing)
    still = jnp.where(fastest < STILL_SPEED**2, last.still + time_step, 0.0)
    settled = relaxing & (jnp.minimum(still, opposite(still)) >= STILL_SECONDS)
    steps = last.steps + 1
    now = choose(void, last, measured)._replace(
        over=void | hit | opposite(hit) | settled | (steps >= max_steps),
        steps=steps,
        hit=hit,
        broken=broken,
        overflow=state.overflow,
        still=still,
    )
    return choose(last.over, last, now)


def _measure(body: Body, state: State, last: Verdict, time_step: Array) -> Verdict:
    reach, apart, centre = _distances(body, state)
    enemy, radius = materialize((state.position.map(opposite), opposite(body.radius)))
    clearances = (
        jnp.where(radius[j] > 0, (state.position - enemy[j]).length() - radius[j], jnp.inf)
        for j in range(len(radius))
    )
    gap, height = (
        least(materialize(jnp.where(body.real, distance - body.radius, jnp.inf)))
        for distance in (least(clearances), state.position.z)
    )
    return last._replace(
        reach=reach,
        apart=apart,
        work=state.work,
        path=last.path + (centre - last.centre).length(),
        displacement=(centre - last.first_centre).length(),
        closest=jnp.clip(reach, 0.0, last.closest),
        contact_seconds=last.contact_seconds + jnp.where(gap < TOUCH, time_step, 0.0),
        airborne_seconds=last.airborne_seconds + jnp.where(height < TOUCH, 0.0, time_step),
        mean_height=last.mean_height + (centre.z - last.mean_height) / (last.steps + 1),
        centre=centre,
    )


def _distances(body: Body, state: State) -> tuple[Array, Array, Vec]:
    to_root = (state.position - state.position[0].map(opposite)).length() - body.radius
    reach = least(materialize(jnp.where(body.real, to_root, jnp.inf))) - opposite(body.radius[0])
    volume = body.radius**3
    centre = materialize((state.position * volume).map(total) * (1 / total(volume)))
    return materialize((reach, (centre - centre.map(opposite)).length(), centre))


def on_host(verdict: Verdict) -> np.ndarray:
    """`VERDICT` [B, 2]."""
    result = np.zeros(verdict.over.shape[::-1], VERDICT)
    for name in VERDICT.names or ():
        result[name] = np.asarray(getattr(verdict, name)).T
    return result
