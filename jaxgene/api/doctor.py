"""What runs on this machine, how fast, and what to install for more."""

import importlib.util
import os
import platform
import shlex
import sys
import time
from importlib import metadata
from typing import Any

from jaxgene.api.fighting import fight_many
from jaxgene.settings import Settings
from jaxgene.sim import devices
from jaxgene.sim.engines import find_kernel, open_arena
from jaxgene.sim.kernel import check
from jaxgene.sim.kernel.compiler import KernelError

_SECONDS = 1.5  # batches double until one takes this long
_PAIR = ("alpha", "beta")


def examine() -> dict[str, Any]:
    backend = open_arena(Settings().rules).backend
    library, obstacle = find_kernel()
    self_check = "not run"
    if library:
        try:
            check.verify(library)
            self_check = "passed"
        except KernelError as error:
            self_check = f"failed: {error}"
    folder = devices.cache_folder()
    return {
        "devices": [device.device_kind for device in devices.local()],
        "hardware": backend.describe(),
        "backend": backend.name,
        "why": f"the kernel cannot be used: {obstacle}" if obstacle else "the kernel runs here",
        "self_check": self_check,
        **_rate(),
        "cache": folder and str(folder),
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in ("jaxgene", "jax", "jaxlib")},
        "advice": _advice(),
    }


def _rate() -> dict[str, float]:
    starts, seconds = 8, 0.0
    fight_many([_PAIR], starts)  # to compile and settle
    while seconds < _SECONDS and starts < 1 << 18:
        starts *= 2
        if not devices.on_cpu():
            fight_many([_PAIR], starts)  # each size of batch compiles
        started = time.perf_counter()
        simulated = fight_many([_PAIR], starts)["seconds"].sum(dtype=float)
        seconds = time.perf_counter() - started
    return {
        "fights_per_second": round(starts / seconds, 1),
        "simulated_seconds_per_second": round(simulated / seconds, 1),
    }


def _advice() -> list[str]:
    def install(package: str) -> str:
        return shlex.join([sys.executable, "-m", "pip", "install", package])

    cuda = install("jax[cuda13]")
    if not devices.on_cpu():
        lacking = find_kernel().library is None and "nvcc" in find_kernel().obstacle
        return [f"For the kernel, install the system's g++, and run: {cuda}"] * lacking
    advice = [f"For the kernel, run: {install('ziglang')}"] * (not _installed("ziglang"))
    if not devices.nvidia_cards():
        return [
            *advice,
            f"No NVIDIA GPU was found. Where there is one, run: {cuda}",
            f"On a TPU, run: {install('jax[tpu]')}",
        ]
    if not _installed("jax_cuda13_plugin"):
        return [*advice, f"An NVIDIA GPU is not being used. Run: {cuda}"]
    hiding = [name for name in ("JAX_PLATFORMS", "CUDA_VISIBLE_DEVICES") if name in os.environ]
    mend = f"Unset {' and '.join(hiding)}" if hiding else "It needs driver 580 or newer"
    return [*advice, f"An NVIDIA GPU is not being used, though CUDA is installed. {mend}."]


def _installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def describe(found: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in found["versions"].items())
    lines = {
        "Hardware": found["hardware"],
        "Backend": f"auto takes {found['backend']}, since {found['why'].strip()}",
        "Self-check": found["self_check"],
        "Rate": f"{found['fights_per_second']:,.0f} fights a second of {' against '.join(_PAIR)}, "
        f"or {found['simulated_seconds_per_second']:,.0f} simulated seconds",
        "Cache": found["cache"] or "off",
        "Versions": versions,
    }
    return "\n".join([*(f"{name:12}{text}" for name, text in lines.items()), "", *found["advice"]])
