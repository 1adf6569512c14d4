"""One fight at a time for the user, and lanes for the engine."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array


def in_lanes(function: Any) -> Any:
    """Make a function over lanes into one over a single fight, whose `vmap` fills the lanes."""

    @jax.custom_batching.custom_vmap
    def single(*arguments: Any) -> Any:
        return jax.tree.map(
            lambda x: x[..., 0], function(*jax.tree.map(lambda x: x[..., None], arguments))
        )

    @single.def_vmap
    def batched(count: int, mapped: Any, *arguments: Any) -> Any:
        def to_lanes(x: Array, is_mapped: bool) -> Array:
            return jnp.moveaxis(x, 0, -1) if is_mapped else jnp.repeat(x[..., None], count, -1)

        result = function(*jax.tree.map(to_lanes, arguments, tuple(mapped)))
        return jax.tree.map(lambda x: jnp.moveaxis(x, -1, 0), result), jax.tree.map(
            lambda _: True, result
        )

    return single
