"""`python -m benchmarks.scaling RUN@G`: how training from that generation scales."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from benchmarks import fights
from benchmarks.workloads import Workload
from jaxgene import Run, Settings, evolve
from jaxgene.arena import starts
from jaxgene.backends.kernel.library import Library
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack

_RATE = "simulated_seconds_per_second"
_ROUNDS = 3


class Timed(NamedTuple):
    """A run, and what each generation after its first took."""

    run: Run
    seconds: np.ndarray
    in_kernel: np.ndarray


def train(source: str, population: int, generations: int, out: Path) -> Timed:
    marks, in_kernel, call = [], [0.0], Library.call

    def timed(*arguments: Any) -> Any:
        started = time.perf_counter()
        results = call(*arguments)
        in_kernel[0] += time.perf_counter() - started
        return results

    with mock.patch.object(Library, "call", timed):
        run = evolve(
            out=out,
            on_generation=lambda _: marks.append((time.perf_counter(), in_kernel[0])),
            population=population,
            generations=generations,
            founders=[f"{source}:all"],
        )
    return Timed(run, *np.diff(marks, axis=0).T)


def against_benchmark(source: str, folder: Path) -> None:
    """Training and the benchmark take turns, on the same creatures."""
    rates = []
    trials: list[fights.Trial] = []
    for turn in range(_ROUNDS):
        run, seconds, _ = train(source, 40, 11, folder / f"40-{turn}")
        simulated = sum(row[_RATE] * row["seconds"] for row in run.metrics[1:])
        if not trials:
            creatures = [pack(grow(c)) for g in range(1, 11) for c in run.population(g)]
            draws = np.random.default_rng(0).integers((10, 40, 40), size=(960, 3))
            seats = 40 * draws[:, :1] + draws[:, 1:]
            workload = Workload(creatures, seats, starts.series(seats[:1], 960, 0, 15.0, False)[1])
            trials = [fights.our_trial(Settings(), workload, threads) for threads in (None, 1)]
        rates.append([simulated / seconds.sum(), *(t.simulated_seconds / t.run() for t in trials)])
    training, every, one = np.array(rates).T
    share, gain = np.median(training / every), np.median(every / one)
    print(f"{run.metrics[-1]['mean_spheres']:.1f} spheres a creature")
    print(f"train: {np.median(training):,.0f} simulated s/s, {share:.0%} of the benchmark's")
    print(f"benchmark: {np.median(every):,.0f} on every core, {gain:.2f} times one core's")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("source", metavar="RUN@G")
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as folder:
        against_benchmark(source, Path(folder))
        for population, generations in ((400, 4), (4000, 2)):
            timed = train(source, population, generations, Path(folder, str(population)))
            whole, kernel = timed.seconds.mean(), timed.in_kernel.mean()
            print(
                f"population {population}: {whole:.1f} s a generation; the host's own work is "
                f"{1 - kernel / whole:.1%}, or {(whole - kernel) / population * 1e6:.0f} us a "
                f"creature; peak memory {fights.peak_memory()['host']} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
