"""Starting JAX: compiler flags, the compilation cache, devices and hosts."""

import functools
import hashlib
import logging
import os
import platform
import shutil
import subprocess
from pathlib import Path

import jax
import jaxlib.version
from jax._src import xla_bridge

log = logging.getLogger(__name__)

# The CPU compiler of jaxlib 0.10 drops the barriers of `lanes.keep` before it fuses. They can be
# kept there only outside merged loops.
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
    # Take GPU memory as needed, so that a replay can run beside a training.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Each of our threads then computes on its own core, and one CPU device serves them all.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    folder = cache_folder()
    if folder and not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(folder))


def cache_folder() -> Path | None:
    """Where compiled programs are kept: `$JAXGENE_CACHE`, or None if that is `off` or unwritable.

    Code compiled for one processor may crash another, and clusters share home folders.
    """
    chosen = os.environ.get("JAXGENE_CACHE", "")
    if chosen.lower() == "off":
        return None
    processor = hashlib.sha256(f"{processor_name()} {_cpu_info('flags')}".encode()).hexdigest()
    try:
        base = chosen or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jaxgene")
        folder = Path(base, f"jaxlib-{jaxlib.__version__}-{processor[:12]}")
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor_name() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def _cpu_info(key: str) -> str:
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        return ""
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(key)), "")


def device_kind() -> str:
    """Results repeat bit for bit on one kind of device and one jaxlib."""
    prepare()
    device = jax.local_devices()[0]
    return f"CPU ({processor_name()})" if device.platform == "cpu" else device.device_kind


def warn_of_unused_gpu() -> None:
    prepare()
    program = shutil.which("nvidia-smi")
    if not program or jax.default_backend() != "cpu":
        return
    try:
        listing = subprocess.run([program, "-L"], capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.SubprocessError):
        return
    if listing.startswith("GPU"):
        log.warning(
            "This machine has an NVIDIA GPU that JAX is not using. Install the CUDA build with "
            "`pip install '.[cuda]'`, and check JAX_PLATFORMS and CUDA_VISIBLE_DEVICES."
        )
