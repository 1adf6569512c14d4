"""Brax's positional `step`, the very code, with a few of the names that it calls bound to ours.

Brax has no hooks, and patching its modules would reach the user's own Brax simulations.
"""

import functools
import types
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.sim.jax.brax.quiet import base, positional


def step_with(find_contacts: Callable[[Any, Any], Any]) -> Callable:
    com = types.SimpleNamespace(to_world=lambda _, x, xd: (x, xd), inv_inertia=_inverse_inertia)
    ops = types.SimpleNamespace(segment_sum=_segment_sum)
    names = {
        "com": com,
        "segment_sum": _segment_sum,
        "jax": types.SimpleNamespace(**vars(jax) | {"ops": ops}),
    }
    stages = {name: _rebound(getattr(positional, name), names) for name in ("joints", "collisions")}
    contact = types.SimpleNamespace(get=find_contacts)
    return _rebound(positional, {"com": com, "contact": contact, **stages}).step


def _inverse_inertia(system: base.System, _: base.Transform) -> Array:
    """A sphere's is the same however it is turned, and its frame is at its centre of mass."""
    return jnp.eye(3) / system.link.inertia.i[:, :1, :1]


def _segment_sum(values: Array, segments: Array, count: int) -> Array:
    """A GPU does not repeat the order of a scatter-add. On a CPU the masked sum would make the step
    three times as slow."""

    def masked(values: Array, segments: Array) -> Array:
        belongs = jnp.expand_dims(segments[:, None] == jnp.arange(count), range(2, values.ndim + 1))
        return jnp.where(belongs, values[:, None], 0).sum(axis=0)

    scattered = functools.partial(jax.ops.segment_sum, num_segments=count)
    return jax.lax.platform_dependent(values, segments, cpu=scattered, default=masked)


def _rebound(module: types.ModuleType, names: dict[str, Any]) -> Any:
    """A copy whose functions see those `names`."""
    scope = vars(module) | names
    for name, value in vars(module).items():
        if isinstance(value, types.FunctionType) and value.__module__ == module.__name__:
            scope[name] = types.FunctionType(value.__code__, scope, name, value.__defaults__)
    return types.SimpleNamespace(**scope)
