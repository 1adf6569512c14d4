"""The machine: its processor, its accelerators, and the cache of what was compiled for them."""

import functools
import hashlib
import logging
import os
import platform
import subprocess
from pathlib import Path
from typing import Any

import jax
import jaxlib
import platformdirs

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError

log = logging.getLogger(__name__)


def share_gpus() -> None:
    """Have JAX take GPU memory as needed, so that a replay can run beside a training."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def local() -> list[Any]:
    """This host's devices. The first call starts JAX."""
    if _first_process() != os.getpid():
        raise JaxgeneError(
            "this process was forked after a fight, and JAX would hang in it. Start workers with "
            'multiprocessing.get_context("spawn"), or give all the pairs to jaxgene.fight_many, '
            "which uses every core."
        )
    share_gpus()
    return jax.local_devices()


@functools.cache
def _first_process() -> int:
    """The one that started JAX. A fork inherits this answer, but none of JAX's threads."""
    return os.getpid()


def on_cpu() -> bool:
    return local()[0].platform == "cpu"


def is_nvidia(device: Any) -> bool:
    return "cuda" in device.client.platform_version.lower()


def describe(workers: int) -> str:
    unit = "thread" if on_cpu() else "device"
    return f"{device_kind()}, {workers} {unit}{'s' * (workers > 1)}"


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


def device_kind() -> str:
    device = local()[0]
    return f"CPU ({processor_name()})" if device.platform == "cpu" else device.device_kind


def nvidia_cards() -> list[str]:
    """Those that the driver lists, whether JAX can use them or not."""
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return []
    return [line for line in listing.stdout.splitlines() if line.startswith("GPU")]


@functools.cache
def warn_of_unused_gpu() -> None:
    if on_cpu() and nvidia_cards():
        log.warning(
            "This machine has an NVIDIA GPU that JAX is not using. `jaxgene doctor` says what to "
            "install."
        )
