"""The parts of `gpu_check`. `python -m jaxgene.api.gpu_parts NAME` prints one's rows as JSON, and
exits with 1 if it finds a fault."""

import hashlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene import Run, Settings
from jaxgene.api import doctor
from jaxgene.core.errors import JaxgeneError
from jaxgene.games.starts import series
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.sim.arena import Arena
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.kernel import cards, check
from jaxgene.sim.machine import devices, placement
from jaxgene.sim.run import Backend
from jaxgene.store import names

Rows = Iterator[dict[str, Any]]
_GENERATIONS = 12
_LONG = 1.0  # seconds of a batch, after which no larger one is timed


def machine() -> Rows:
    found = doctor.examine()
    yield found | {"accelerated": not devices.on_cpu()}
    checks = [found["self_check"], *(card["self_check"] for card in found["gpus"])]
    if faults := [text for text in checks if text.startswith("failed")]:
        sys.exit(f"The self-check {faults[0]}")


def bits() -> Rows:
    """Each card against the CPU. With no card, one thread against all."""
    every_size = [body for n in range(2, 33) for body in check.stored_fights(n)[0]]
    with placement.chosen("cpu"):
        cpu = open_arena(Settings().rules, "kernel")
        others = {"one thread": open_arena(cpu.rules, "kernel", 1)}
    with placement.chosen("gpu"):
        for card in _cards():
            others.pop("one thread", None)
            backend = Backend(cpu.backend.own, [card], helps=False)
            others[f"{card.name} ({card.device})"] = Arena(cpu.rules, backend)
    same = True
    for name, creatures, count in (("built in", _built_in(), 512), ("every size", every_size, 128)):
        fights = _paired(creatures, count)
        right = _digest(cpu.fight(*fights))
        for where, arena in others.items():
            found = _digest(arena.fight(*fights))
            yield {"creatures": name, "fights": count, "on": where, "digest": found, "cpu": right}
            same &= found == right
    if not same:
        sys.exit("The bits differ.")


def training() -> Rows:
    def train(out: Path, device: str) -> list[str]:
        words = f"-m jaxgene train --resume --generations {_GENERATIONS} --device {device} --out"
        return [sys.executable, *words.split(), str(out)]

    def finish(out: Path, device: str) -> list[Any]:
        done = subprocess.run(train(out, device), capture_output=True, text=True)
        if done.returncode or "cannot be used" in done.stderr:
            sys.exit(done.stderr)
        return [Run(out).champion(generation).genotype for generation in range(_GENERATIONS)]

    device = "gpu" if _cards() else "cpu"
    with tempfile.TemporaryDirectory() as folder:
        here, there = Path(folder, "killed"), Path(folder, "unbroken")
        with subprocess.Popen(train(here, device), stdout=sys.stderr) as process:
            while process.poll() is None and not (here / "history" / "0002.npz").exists():
                time.sleep(0.001)
            process.kill()
        killed_at = Run(here).generations
        same = finish(here, device) == finish(there, "cpu")
    yield {
        "device": device,
        "generations": _GENERATIONS,
        "killed_after": killed_at,
        "champions_of_an_unbroken_run_on_the_cpu": same,
    }
    if not same or killed_at == _GENERATIONS:
        sys.exit("The champions differ, or the run ended before it was killed.")


def kernel() -> Rows:
    for device in ("gpu", "auto", "cpu") if _cards() else ("cpu",):
        with placement.chosen(device):
            for row in _rates(Settings(), "kernel", _built_in(), (240, 1024, 4096, 16384, 65536)):
                yield {"device": device, **row}
    for card in _cards():
        yield {"card": card.name, "longest_launch_seconds": round(card.longest_launch, 2)}


def jax_engine() -> Rows:
    return _in_jax(Settings(fight_seconds=5, relax_seconds=0))


def brax() -> Rows:
    return _in_jax(Settings(physics="brax", fight_seconds=1, relax_seconds=0))


def _in_jax(settings: Settings) -> Rows:
    """One body and one batch, since each size of either is compiled."""
    return _rates(
        settings, "jax", [packed(names.load("buggy"))], [16 if devices.on_cpu() else 4096]
    )


def _rates(
    settings: Settings, backend: Choice, creatures: list[Phenotype], counts: Sequence[int]
) -> Rows:
    for count in counts:
        arena, fights, times = open_arena(settings.rules, backend), _paired(creatures, count), []
        for _ in range(2):  # the first call also compiles, and lets the bodies settle
            started = time.perf_counter()
            simulated = arena.fight(*fights)["seconds"].sum(dtype=float)
            times.append(time.perf_counter() - started)
        yield {
            "batch": count,
            "fights_per_second": round(count / times[1]),
            "simulated_seconds_per_second": round(simulated / times[1]),
            "first_call_seconds": round(times[0], 1),
        }
        if times[1] > _LONG:
            return


def _cards() -> list[cards.Card]:
    return cards.among(devices.default())


def _built_in() -> list[Phenotype]:
    return [packed(names.load(path)) for path in names.built_in_creatures().values()]


def _paired(creatures: list[Phenotype], count: int) -> tuple[Any, ...]:
    """At random, each from a start of its own."""
    seats = np.random.default_rng(0).integers(len(creatures), size=(count, 2))
    return creatures, seats, series(seats[:1], count, 0, 15.0, False)[1]


def _digest(outcomes: np.ndarray) -> str:
    return hashlib.sha256(outcomes.tobytes()).hexdigest()[:16]


def main(name: str) -> None:
    parts = (machine, bits, training, kernel, jax_engine, brax)
    try:
        for row in {part.__name__: part for part in parts}[name]():
            print(json.dumps(row), flush=True)
    except JaxgeneError as error:
        sys.exit(str(error))
    # The CPU takes over from a card that fails, which must not pass here.
    for card in _cards():
        if card.error:
            sys.exit(f"The {card.name} cannot be used: {card.error}")


if __name__ == "__main__":
    main(sys.argv[1])
