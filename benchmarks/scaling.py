"""`python -m benchmarks.scaling RUN@G`: how training from that generation scales."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import fights
from benchmarks.workloads import Workload
from jaxgene import Run, Settings, evolve
from jaxgene.arena import starts
from jaxgene.arena.tiles import Workers
from jaxgene.phenotype.pack import pack
from jaxgene.runs.names import grow

_RATE = "simulated_seconds_per_second"


def train(source: str, population: int, generations: int, out: Path) -> tuple[Run, float, float]:
    """The run, and after its first generation, the seconds a generation in all and in the tiles."""
    marks, in_tiles, drain = [], [0.0], Workers.drain

    def timed(*arguments: object) -> None:
        started = time.perf_counter()
        drain(*arguments)  # type: ignore[arg-type]
        in_tiles[0] += time.perf_counter() - started

    with mock.patch.object(Workers, "drain", timed):
        run = evolve(
            out=out,
            on_generation=lambda _: marks.append((time.perf_counter(), in_tiles[0])),
            population=population,
            generations=generations,
            founders=[f"{source}:all"],
            trajectory_every=0,
        )
    whole, tiles = np.subtract(marks[-1], marks[0]) / (generations - 1)
    return run, whole, tiles


def against_benchmark(source: str, folder: Path) -> None:
    run, whole, _ = train(source, 40, 11, folder / "40")
    simulated = statistics.mean(row[_RATE] * row["seconds"] for row in run.metrics[1:])
    creatures = [pack(grow(c)) for g in range(1, 11) for c in run.population(g)]
    draws = np.random.default_rng(0).integers((10, 40, 40), size=(960, 3))
    seats = 40 * draws[:, :1] + draws[:, 1:]
    workload = Workload(creatures, seats, starts.series(seats[:1], 960, 0, 15.0, False)[1])
    trials = [fights.our_trial(Settings(), workload, threads) for threads in (None, 1)]
    rounds = np.median([[trial.run() for trial in trials] for _ in range(3)], axis=0)
    every, one = trials[0].simulated_seconds / rounds
    print(
        f"train: {simulated / whole:,.0f} simulated s/s, "
        f"{simulated / whole / every:.0%} of the benchmark's"
    )
    print(f"benchmark: {every:,.0f} on every core, {every / one:.2f} times one core's", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("source", metavar="RUN@G")
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as folder:
        against_benchmark(source, Path(folder))
        for population in (400, 4000):
            _, whole, tiles = train(source, population, 2, Path(folder, str(population)))
            print(
                f"population {population}: {whole:.1f} s a generation; the host's own work is "
                f"{1 - tiles / whole:.1%}, or {(whole - tiles) / population * 1e6:.0f} us a "
                f"creature; peak memory {fights.peak_memory()['host']} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
