"""What runs on this machine, how fast, and what to install for more."""

import importlib.util
import os
import platform
import sys
import time
from importlib import metadata
from typing import Any

import oslex

from jaxgene.api.fighting import fight_many
from jaxgene.settings import Settings
from jaxgene.sim.engines import find_kernel, open_arena
from jaxgene.sim.kernel import cards, check
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.machine import devices, nvidia, placement
from jaxgene.sim.run import Worker

_SECONDS = 1.5  # batches double until one takes this long
_PAIR = ("alpha", "beta")


def examine() -> dict[str, Any]:
    gpus = [_examine_card(card) for card in cards.among(devices.local())]
    backend = open_arena(Settings().rules).backend
    library, error = find_kernel()
    folder = devices.cache_folder()
    return {
        "devices": [device.device_kind for device in devices.local()],
        "hardware": backend.describe(),
        "backend": backend.name,
        "why": f"the kernel cannot be used: {error}" if error else "the kernel runs here",
        "self_check": _self_check(backend.workers(1, True)[0]) if library else "not run",
        "gpus": gpus,
        **_rate(),
        "cache": folder and str(folder),
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in ("jaxgene", "jax", "jaxlib")}
        | {f"jax-cuda{cuda}-plugin": version for cuda, version in nvidia.plugins().items()},
        "advice": _advice(),
    }


def _examine_card(card: cards.Card) -> dict[str, Any]:
    verdict = _self_check(card) if card.prepare() else ""
    return {"name": card.name, **card.details, "self_check": verdict or f"failed: {card.error}"}


def _self_check(worker: Worker) -> str:
    try:
        check.verify(worker)
    except KernelError as error:
        return f"failed: {error}"
    return "passed"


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
    advice = [f"For the kernel, run: {_pip('install', 'ziglang')}"] * (not _installed("ziglang"))
    if devices.on_cpu() and not nvidia.cards():
        return [
            *advice,
            "No NVIDIA GPU was found. Where there is one, this command says what to install.",
            f"On a TPU, run: {_pip('install', 'jax[tpu]')}",
        ]
    return advice + _gpu_advice()


def _gpu_advice() -> list[str]:
    wanted, plugins = nvidia.requirement(), nvidia.plugins()
    spare = [cuda for cuda in plugins if wanted and f"cuda{cuda}" not in wanted]
    removals = [f"jax-cuda{cuda}-{part}" for cuda in spare for part in ("plugin", "pjrt")]
    commands = [_pip("uninstall", "--yes", *removals)] * bool(spare) + [_pip("install", wanted)]
    mend, unused = f"Run: {' && '.join(commands)}", "An NVIDIA GPU is not being used"
    if len(plugins) > 1 and wanted:
        return [f"JAX has plugins for both CUDA 12 and 13, which clash. {mend}"]
    if not devices.on_cpu():
        return []
    if not wanted:
        driver, capability = nvidia.NEEDS[min(nvidia.NEEDS)]
        return [
            f"{unused}. JAX needs driver {driver} and compute capability {capability}, or newer."
        ]
    if spare:
        return [f"{unused}, since it or its driver is too old for CUDA {spare[0]}. {mend}"]
    if metadata.version("jaxlib") not in plugins.values():
        return [f"{unused}{', since the CUDA plugin is of another JAX' * bool(plugins)}. {mend}"]
    if placement.wanted() == "cpu":
        return [f"{unused}, since the device cpu was asked for."]
    hiding = [name for name in ("JAX_PLATFORMS", "CUDA_VISIBLE_DEVICES") if name in os.environ]
    mend = f"Unset {' and '.join(hiding)}" if hiding else "The warning above says why"
    return [f"{unused}, though CUDA is installed. {mend}."]


def _pip(*words: str) -> str:
    return oslex.join([sys.executable, "-m", "pip", *words])


def _installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def describe(found: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in found["versions"].items())
    lines = {
        "Hardware": found["hardware"],
        "Backend": f"auto takes {found['backend']}, since {found['why'].strip()}",
        "Self-check": found["self_check"],
        **{
            f"GPU {k}": f"{gpu['name']}; its self-check {gpu['self_check'].strip()}"
            for k, gpu in enumerate(found["gpus"])
        },
        "Rate": f"{found['fights_per_second']:,.0f} fights a second of {' against '.join(_PAIR)}, "
        f"or {found['simulated_seconds_per_second']:,.0f} simulated seconds",
        "Cache": found["cache"] or "off",
        "Versions": versions,
    }
    return "\n".join([*(f"{name:12}{text}" for name, text in lines.items()), "", *found["advice"]])
