"""The parts of `gpu_check`. `python -m benchmarks.gpu_parts NAME` prints one's rows as JSON."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks import fights, workloads
from jaxgene import Run, Settings
from jaxgene.api import doctor
from jaxgene.sim import devices
from jaxgene.sim.engines import Choice, open_arena

Rows = Iterator[dict[str, Any]]
_ON_CPU = os.environ | {"JAX_PLATFORMS": "cpu"}
_GENERATIONS = 12


def machine() -> Rows:
    for name, value in doctor.examine().items():
        text = "; ".join(value) if isinstance(value, list) else str(value)
        yield {"what": name, "is": text}


def digests() -> Rows:
    for name, settings, workload in (
        ("evolved", Settings(), workloads.build("evolved", 512)),
        ("random, 2 to 32 spheres", workloads.ANY_SIZE, workloads.of_all_sizes(512, 1, 0)),
    ):
        outcomes = open_arena(settings.rules, "kernel").fight(*workload)
        yield {"512 fights": name, "digest": hashlib.sha256(outcomes.tobytes()).hexdigest()[:16]}


def bits() -> Rows:
    command = [sys.executable, "-m", "benchmarks.gpu_parts", "digests"]
    lines = subprocess.check_output(command, env=_ON_CPU).splitlines()
    pairs = list(zip(digests(), map(json.loads, lines), strict=True))
    yield from (here | {"on the CPU": there["digest"]} for here, there in pairs)
    if any(here != there for here, there in pairs):
        sys.exit("The bits differ.")


def _rates(settings: Settings, backend: Choice, small: Sequence[int], large: Sequence[int]) -> Rows:
    """Over the `small` batches on a CPU, and otherwise the `large` ones."""
    counts = small if devices.on_cpu() else large
    workload = workloads.build("8+8", max(counts))
    for count in counts:
        trial = fights.our_trial(settings, workload.first(count), None, backend)
        seconds = trial.run()
        yield {
            "batch": count,
            "fights a second": round(trial.fights / seconds, 1),
            "simulated seconds a second": round(trial.simulated_seconds / seconds),
            "fight-steps a second": round(
                trial.simulated_seconds / settings.world.time_step / seconds
            ),
            "seconds for the first call": trial.details["first_call_seconds"],
        }


def kernel() -> Rows:
    return _rates(Settings(), "kernel", (16, 240, 1024), (240, 4096, 16384, 65536))


def rollout() -> Rows:
    return _rates(Settings(), "jax", (16, 32), (256, 4096, 16384))


def brax() -> Rows:
    settings = Settings(physics="brax", fight_seconds=1, relax_seconds=0)
    return _rates(settings, "jax", (16,), (256, 4096))


def training() -> Rows:
    def train(out: Path) -> list[str]:
        words = f"-m jaxgene.train --resume --generations {_GENERATIONS} --out"
        return [sys.executable, *words.split(), str(out)]

    with tempfile.TemporaryDirectory() as folder:
        here, there = Path(folder, "killed"), Path(folder, "cpu")
        with subprocess.Popen(train(here)) as process:
            while process.poll() is None and not (here / "history" / "0002.npz").exists():
                time.sleep(0.001)
            process.kill()
        killed_at = Run(here).generations
        subprocess.run(train(here), check=True)
        subprocess.run(train(there), check=True, env=_ON_CPU)
        champions = [
            [Run(out).champion(g).genotype for g in range(_GENERATIONS)] for out in (here, there)
        ]
        yield {
            "generations": _GENERATIONS,
            "killed after": killed_at,
            "fights a second": Run(here).metrics[-1]["fights_per_second"],
            "the champions of an unbroken run on the CPU": champions[0] == champions[1],
        }
    if champions[0] != champions[1] or killed_at == _GENERATIONS:
        sys.exit("The champions differ, or the run ended before it was killed.")


if __name__ == "__main__":
    parts = (machine, digests, bits, kernel, rollout, brax, training)
    for row in {part.__name__: part for part in parts}[sys.argv[1]]():
        print(json.dumps(row), flush=True)
