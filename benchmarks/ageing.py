"""`python -m benchmarks.ageing`: whether a run gets slower or larger in memory as it grows old."""

import argparse
import contextlib
import io
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.fights import peak_memory
from jaxgene import Run, evolve
from jaxgene.cli import main as cli

# Fights of one brain step, among bodies that cannot grow, leave only what age itself could slow.
_SMALL: dict[str, Any] = {"population": 8, "max_spheres": 4, "fight_seconds": 0.04}
_BRIEF: dict[str, Any] = {"max_spheres": 8, "fight_seconds": 1, "start_gap": 0.1, "fights": 0}


def _seconds(action: Callable[..., object], *args: Any, **options: Any) -> float:
    """Of processor time, which a busy machine disturbs less."""
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        action(*args, **options)
    return time.process_time() - started


def _report(run: Path) -> None:
    shutil.rmtree(run / "analysis", ignore_errors=True)
    assert cli.run(["report", str(run)]) == 0


def _generation_costs(out: Path, **changes: Any) -> np.ndarray:
    """In milliseconds."""
    stamps: list[float] = []
    changes |= _SMALL | {"clean_variation": True}
    evolve(out=out, on_generation=lambda _: stamps.append(time.process_time()), **changes)
    return 1000 * np.diff(stamps)


def times(folder: Path) -> None:
    young, old = folder / "young", folder / "old"
    late = _generation_costs(old, generations=4000)[-100:]
    # From the same creatures, since genotypes grow, and larger ones take longer to breed.
    early = _generation_costs(young, generations=400, founders=f"{old}@3900:all")[:100]
    print(f"a generation: {np.median(early):.1f} ms when young, {np.median(late):.1f} ms when old")
    actions: dict[str, Callable[[Path], object]] = {
        "open": Run,
        "resume": lambda run: evolve(out=run, resume=True, generations=Run(run).generations + 1),
        "report": _report,
    }
    for name, action in actions.items():
        rounds = [[_seconds(action, run) for run in (young, old)] for _ in range(3)]
        a, b = np.median(rounds, axis=0)
        print(f"{name}: {a:.3f} s at 400 generations, {b:.3f} s at 4,000: {b / a:.1f} times")


def memory(folder: Path, experiment: str) -> None:
    peaks: list[int | None] = []
    evolve(
        experiment,
        out=folder / experiment,
        generations=400,
        population=40,
        on_generation=lambda _: peaks.append(peak_memory()["host"]),
        **_BRIEF,
    )
    print(f"{experiment}: peak MB by generation 100, 200, 300 and 400: {peaks[99::100]}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ageing", description=__doc__)
    parser.add_argument("--memory", metavar="EXPERIMENT", help="Measure its memory instead.")
    experiment = parser.parse_args().memory
    with tempfile.TemporaryDirectory() as folder:
        if experiment:
            memory(Path(folder), experiment)
        else:
            times(Path(folder))


if __name__ == "__main__":
    main()
