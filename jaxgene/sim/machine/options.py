"""The options of JAX under which the engines run."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any

import jax

from jaxgene.sim.machine.devices import is_nvidia

_DEFAULTS = {
    "enable_x64": False,
    "numpy_rank_promotion": "allow",
    "numpy_dtype_promotion": "standard",
    "default_matmul_precision": None,
    "disable_jit": False,
    "debug_nans": False,  # a fight that breaks the physics is a result
    "debug_infs": False,
    "transfer_guard_host_to_device": "allow",
    "transfer_guard_device_to_device": "allow",
    "transfer_guard_device_to_host": "allow",
}
_current = operator.attrgetter(*(f"jax_{name}" for name in _DEFAULTS))


@contextlib.contextmanager
def jax_defaults() -> Iterator[None]:
    """JAX's defaults for this thread, whatever the user's program has set. Also a decorator. Only
    those that differ are set, since all would take a tenth of an environment's step."""
    with contextlib.ExitStack() as stack:
        for (name, default), value in zip(_DEFAULTS.items(), _current(jax.config), strict=True):
            if value not in (default, None):
                stack.enter_context(getattr(jax, name)(default))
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
