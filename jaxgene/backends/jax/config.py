"""Process-wide settings of JAX, which only this backend needs."""

import functools
import logging
import os

import jax
import jaxlib.version
from jax._src import xla_bridge

from jaxgene.backends.devices import cache_folder, share_gpus

log = logging.getLogger(__name__)

# The CPU compiler of jaxlib 0.10 drops the barriers of `lanes.materialize` before it fuses.
# They can be kept there only outside merged loops.
OLD_COMPILER = jaxlib.version.__version_info__ < (0, 11)
# Unrolled before it is vectorised, a tile's short lane loop ends up as scalar code, which takes
# twice as long. The threshold lets XLA merge the whole rollout into one kernel. Neither can be
# given to one compilation alone.
_CPU_OPTIONS = (
    "xla_cpu_disable_loop_unrolling=true,"
    f"xla_cpu_small_while_loop_byte_threshold={0 if OLD_COMPILER else 2_000_000_000}"
)


@functools.cache
def prepare() -> None:
    """Set JAX up, short of starting a backend. What the user has set is left alone."""
    if xla_bridge.backends_are_initialized():
        if jax.default_backend() == "cpu" and _CPU_OPTIONS not in os.environ.get("XLA_FLAGS", ""):
            log.warning(
                "JAX was started before jaxgene could tune its CPU compiler, so fights will be "
                "slower and may round differently. Call jaxgene.prepare() before using JAX."
            )
        return
    flags = os.environ.get("XLA_FLAGS", "")
    if "xla_backend_extra_options" not in flags:
        os.environ["XLA_FLAGS"] = f"{flags} --xla_backend_extra_options={_CPU_OPTIONS}".strip()
    share_gpus()
    # Each of our threads then computes on its own core, and one CPU device serves them all.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    folder = cache_folder()
    if folder and not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(folder))
