"""The referee: looks for hits and broken physics after every step, and freezes the result."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.arena.outcome import VERDICT
from jaxgene.arena.settings import TOUCH
from jaxgene.backends.jax.engine import Body, State
from jaxgene.backends.jax.lanes import choose, greatest, least, materialize, opposite, total

_STILL_SPEED = 0.02  # m/s; a relaxing body has settled once no sphere has been faster...
_STILL_SECONDS = 0.3  # ...for this long


class Verdict(NamedTuple):
    """Every field is [2, B]. `reach` and `apart` are those of the last good step."""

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


def wake(body: Body, state: State) -> Verdict:
    reach, apart = _distances(body, state)
    no, zero = jnp.zeros(reach.shape, bool), jnp.zeros(reach.shape, jnp.int32)
    return Verdict(no, zero, no, no, reach, apart, reach, apart, zero, jnp.zeros_like(reach))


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
    reach, apart = _distances(body, state)
    squares = materialize(jnp.where(body.real, state.velocity.dot(state.velocity), 0.0))
    fastest = materialize(greatest(squares))
    # A NaN or an infinity anywhere in the pose or the speeds carries through to this sum.
    everything = total(squares + abs(state.position.x + state.position.y + state.position.z))
    broken = materialize(~(jnp.isfinite(everything) & (fastest <= speed_limit**2)))
    void = broken | opposite(broken)
    hit = materialize((reach < TOUCH) & ~void & ~relaxing)
    still = jnp.where(fastest < _STILL_SPEED**2, last.still + time_step, 0.0)
    settled = relaxing & (jnp.minimum(still, opposite(still)) >= _STILL_SECONDS)
    steps = last.steps + 1
    now = last._replace(
        over=void | hit | opposite(hit) | settled | (steps >= max_steps),
        steps=steps,
        hit=hit,
        broken=broken,
        reach=jnp.where(void, last.reach, reach),
        apart=jnp.where(void, last.apart, apart),
        overflow=state.overflow,
        still=still,
    )
    return choose(last.over, last, now)


def _distances(body: Body, state: State) -> tuple[Array, Array]:
    to_root = (state.position - state.position[0].map(opposite)).length() - body.radius
    reach = least(materialize(jnp.where(body.real, to_root, jnp.inf))) - opposite(body.radius[0])
    volume = body.radius**3
    centre = materialize((state.position * volume).map(total) * (1 / total(volume)))
    return materialize((reach, (centre - centre.map(opposite)).length()))


def on_host(verdict: Verdict) -> np.ndarray:
    """`VERDICT` [B, 2]."""
    result = np.zeros(verdict.over.shape[::-1], VERDICT)
    for name in VERDICT.names or ():
        result[name] = np.asarray(getattr(verdict, name)).T
    return result
