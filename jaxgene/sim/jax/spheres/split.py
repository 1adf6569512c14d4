"""Splitting a violent step. If one turns out rough, it is taken again in twice as many parts.

Each fight has its own number of parts, so the others of a tile wait unchanged.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.constants import CALM_BEND, MOST_PARTS, ROUGH_BEND, ROUGH_SINKING, SHALLOW
from jaxgene.sim.jax.engine import Drive, World
from jaxgene.sim.jax.lanes import choose, greatest, materialize, opposite
from jaxgene.sim.jax.spheres.model import Model, State


class _Progress(NamedTuple):
    state: State
    taken: Array  # parts
    calm: Array  # all of them were


def split_step(
    substep: Callable[[Model, State, Drive, World], State],
    model: Model,
    start: State,
    drive: Drive,
    world: World,
) -> State:
    start = dataclasses.replace(start, parts=jnp.where(drive.active, start.parts, 1))
    settled_depth = jnp.maximum(start.deepest, SHALLOW)

    def take_part(progress: _Progress) -> _Progress:
        before, taken, calm = progress
        dt, going = world.time_step / before.parts, taken < before.parts
        part = dataclasses.replace(drive, active=drive.active & going)
        after = substep(model, before, part, world._replace(time_step=dt))
        bend = _bend(model, before, after, dt)
        rough = ~(bend <= ROUGH_BEND) | (after.overflow > before.overflow)
        rough = rough | opposite(rough) | (after.deepest > settled_depth + ROUGH_SINKING)
        gentle = (jnp.maximum(bend, opposite(bend)) <= CALM_BEND) & (after.deepest <= settled_depth)
        again = rough & part.active & (before.parts < MOST_PARTS)
        finer = dataclasses.replace(start, parts=2 * before.parts)
        return _Progress(
            _choose(~going, before, _choose(again, finer, after)),
            jnp.where(again, 0, taken + going),
            again | (calm & (~going | (gentle & ~rough))),
        )

    none = jnp.zeros_like(start.parts)
    state, _, calm = jax.lax.while_loop(
        lambda progress: (progress.taken < progress.state.parts).any(),
        take_part,
        _Progress(start, none, none == 0),
    )
    return dataclasses.replace(state, parts=jnp.where(calm, (state.parts + 1) // 2, state.parts))


def _bend(model: Model, before: State, after: State, time_step: Array) -> Array:
    """The farthest that a sphere strayed from a straight path, in radii."""
    straight = before.offset + (after.velocity - after.centre_velocity) * time_step
    shares = jnp.where(model.radius > 0, (after.offset - straight).length() / model.radius, 0.0)
    return materialize(greatest(materialize(shares)))


def _choose(condition: Array, yes: State, no: State) -> State:
    """The slots' rows are scratch space, and too large to be chosen between for nothing."""

    def with_rows(state: State, rows: object) -> State:
        return dataclasses.replace(state, slots=dataclasses.replace(state.slots, rows=rows))  # type: ignore[arg-type]

    chosen = choose(condition, with_rows(yes, None), with_rows(no, None))
    return with_rows(chosen, no.slots.rows)
