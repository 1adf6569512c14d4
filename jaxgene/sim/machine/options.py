"""The options of JAX under which the engines run."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax

from jaxgene.sim.machine.devices import is_nvidia


@contextlib.contextmanager
def jax_defaults() -> Iterator[None]:
    """JAX's defaults for this thread, whatever the user's program has set. Also a decorator."""
    with (
        jax.enable_x64(False),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
        jax.default_matmul_precision(None),
        jax.disable_jit(False),
        jax.debug_nans(False),  # a fight that breaks the physics is a result
        jax.debug_infs(False),
        jax.transfer_guard("allow"),
    ):
        yield


def compiler_options(device: Any) -> dict[str, Any]:
    """For the reference engine."""
    if not is_nvidia(device):
        return {}
    return {
        # Without WHILE, a loop of varying length would return to the host at every turn.
        "xla_gpu_enable_command_buffer": "FUSION,CUBLAS,CUBLASLT,CUSTOM_CALL,CONDITIONAL,WHILE",
        "xla_gpu_deterministic_ops": True,  # Brax adds by scattering, in no fixed order otherwise
    }
