"""Process-wide settings of JAX, which only this backend needs."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import jaxlib.version
from jax._src import compilation_cache, xla_bridge

from jaxgene.sim.devices import cache_folder, is_nvidia, share_gpus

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


_prepared = threading.Event()


def prepare(quiet: bool = False) -> None:
    """Set JAX up, short of starting a backend. What the user has set is left alone."""
    if _prepared.is_set():
        return
    _prepared.set()
    if xla_bridge.backends_are_initialized():
        tuned = jax.default_backend() != "cpu" or _CPU_OPTIONS in os.environ.get("XLA_FLAGS", "")
        if not (tuned or quiet):
            log.warning(
                "JAX was started before jaxgene could tune its CPU compiler, so the JAX engine "
                "will be slower and may round differently. Call jaxgene.prepare() first of all."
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
        _drop_broken_entries(folder)


def _drop_broken_entries(folder: Path) -> None:
    """JAX writes an entry in place, and never replaces one that a full disk or a kill cut short."""
    for path in folder.glob("*-cache"):
        sound = path.with_name(f"{path.name}-sound")
        with contextlib.suppress(OSError):
            if sound.exists() and sound.stat().st_mtime_ns >= path.stat().st_mtime_ns:
                continue
            try:
                compilation_cache.decompress_executable(path.read_bytes())
            except Exception:  # of whichever library JAX compresses with
                path.unlink()
            else:
                sound.touch()


@contextlib.contextmanager
def own_options() -> Iterator[None]:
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
    if device.platform == "cpu":
        return {"xla_disable_hlo_passes": "cse_barrier_expander"} if OLD_COMPILER else {}
    if is_nvidia(device):
        # Without WHILE, a loop of varying length would return to the host at every turn.
        return {
            "xla_gpu_enable_command_buffer": "FUSION,CUBLAS,CUBLASLT,CUSTOM_CALL,CONDITIONAL,WHILE"
        }
    return {}
