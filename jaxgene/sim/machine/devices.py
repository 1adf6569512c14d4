"""The machine: its processor, its accelerators, and the cache of what was compiled for them."""

import functools
import hashlib
import logging
import os
import platform
import sys
import types
from pathlib import Path
from typing import Any

import jax
import jaxlib
import oslex
import platformdirs

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.sim.machine import nvidia, placement

log = logging.getLogger(__name__)


def share_gpus() -> None:
    """Have JAX take GPU memory as needed, so that a replay can run beside a training."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def local() -> list[Any]:
    """This host's devices that may fight. The first call starts JAX."""
    found, wanted = default(), placement.wanted()
    if wanted == "gpu" and jax.default_backend() != "gpu":
        raise JaxgeneError(
            "the device gpu was asked for, but JAX finds none. `jaxgene doctor` says why. Or use "
            "the device auto."
        )
    if wanted == "cpu" and cpu() is None:
        raise JaxgeneError("the device cpu was asked for, but JAX_PLATFORMS hides it. Unset that.")
    return jax.local_devices(backend="cpu") if wanted == "cpu" else found


def cpu() -> Any:
    """None if `$JAX_PLATFORMS` leaves it out."""
    default()
    try:
        return jax.local_devices(backend="cpu")[0]
    except RuntimeError:
        return None


def default() -> list[Any]:
    """Those on which JAX runs a program unless told otherwise."""
    if _first_process() != os.getpid():
        raise JaxgeneError(
            "this process was forked after a fight, and JAX would hang in it. Start workers with "
            'multiprocessing.get_context("spawn"), or give all the pairs to jaxgene.fight_many, '
            'which uses every core. Give Gymnasium\'s make_vec vector_kwargs={"context": "spawn"}.'
        )
    share_gpus()
    _hide_mismatched_plugins()
    narrator = logging.getLogger("jax._src.xla_bridge")
    narrator.addFilter(_shorten)
    try:
        return jax.local_devices()
    except (RuntimeError, AssertionError) as error:  # the second, if JAX_PLATFORMS finds nothing
        cause = str(error).rstrip(".") or "no device is of a kind that JAX_PLATFORMS names"
        raise JaxgeneError(
            f"JAX could not start: {cause}. `jaxgene doctor --device cpu` says what to install, "
            "and `--device cpu` works meanwhile."
        ) from None
    finally:
        narrator.removeFilter(_shorten)


@functools.cache
def _hide_mismatched_plugins() -> None:
    """JAX says that it will not use a CUDA plugin of another release. It then loads that anyway,
    and may crash in it. `pip install --upgrade jax` leaves one behind."""
    for cuda, version in nvidia.plugins().items():
        module = f"jax_plugins.xla_cuda{cuda}"
        if (
            version.split(".")[:3] != jaxlib.__version__.split(".")[:3]
            and module not in sys.modules
        ):
            sys.modules[module] = stand_in = types.ModuleType(module)
            vars(stand_in)["initialize"] = lambda: None
            mend = [sys.executable, "-m", "pip", "install", f"jax[cuda{cuda}]=={jax.__version__}"]
            log.warning(
                "No GPU is used, since JAX's CUDA plugin is %s and jaxlib is %s. Run: %s",
                *(version, jaxlib.__version__, oslex.join(mend)),
            )


def _shorten(record: logging.LogRecord) -> bool:
    """JAX logs a long traceback for a plugin that cannot start, and goes on without it."""
    if not (record.exc_info and "cuda" in record.getMessage()):
        return True
    said = " ".join(str(record.exc_info[1]).split())[:300].rstrip(".")
    lacking = "" if nvidia.cards() else ", and no NVIDIA driver with a GPU was found"
    log.warning("JAX's CUDA plugin could not start (%s)%s. See `jaxgene doctor`.", said, lacking)
    return False


@functools.cache
def _first_process() -> int:
    """The one that started JAX. A fork inherits this answer, but none of JAX's threads."""
    return os.getpid()


def on_cpu() -> bool:
    return local()[0].platform == "cpu"


def is_nvidia(device: Any) -> bool:
    return "cuda" in device.client.platform_version.lower()


def cache_folder() -> Path | None:
    """Where built kernels are kept: `$JAXGENE_CACHE`, or None if that is `off` or cannot be made.

    It may be read-only. Each processor has its own, since code compiled for one may crash another,
    and clusters share home folders.
    """
    chosen = os.environ.get("JAXGENE_CACHE", "")
    if chosen.lower() == "off":
        return None
    processor = hashlib.sha256(f"{processor_name()} {_cpu_info('flags')}".encode()).hexdigest()
    try:
        base = files.resolved(chosen or platformdirs.user_cache_dir("jaxgene", appauthor=False))
        folder = base / f"jaxlib-{jaxlib.__version__}-{processor[:12]}"
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder


def processor_name() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def _cpu_info(key: str) -> str:
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        return ""
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(key)), "")


def device_kind(device: Any = None) -> str:
    device = device or local()[0]
    return f"CPU ({processor_name()})" if device.platform == "cpu" else device.device_kind


@functools.cache
def warn_of_unused_gpu() -> None:
    if placement.wanted() == "auto" and on_cpu() and nvidia.cards():
        log.warning(
            "This machine has an NVIDIA GPU that JAX is not using. `jaxgene doctor` says what to "
            "install."
        )
