"""`python -m benchmarks.scaling RUN@G`: training from that generation, beside the benchmark."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import fights
from benchmarks.workloads import Workload
from jaxgene import Settings, evolve
from jaxgene.games import starts
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack

_RATE = "simulated_seconds_per_second"
_ROUNDS = 3


def against_benchmark(source: str, folder: Path) -> None:
    """Training and the benchmark take turns, on the same creatures."""
    rates = []
    trials: list[fights.Trial] = []
    for turn in range(_ROUNDS):
        run = evolve(out=folder / str(turn), generations=11, founders=[f"{source}:all"])
        seconds = sum(row["seconds"] for row in run.metrics[1:])
        simulated = sum(row[_RATE] * row["seconds"] for row in run.metrics[1:])
        if not trials:
            creatures = [pack(grow(c)) for g in range(1, 11) for c in run.population(g)]
            draws = np.random.default_rng(0).integers((10, 40, 40), size=(960, 3))
            seats = 40 * draws[:, :1] + draws[:, 1:]
            workload = Workload(creatures, seats, starts.series(seats[:1], 960, 0, 15.0, False)[1])
            trials = [fights.our_trial(Settings(), workload, threads) for threads in (None, 1)]
        rates.append([simulated / seconds, *(t.simulated_seconds / t.run() for t in trials)])
    training, every, one = np.array(rates).T
    share, gain = np.median(training / every), np.median(every / one)
    print(f"{run.metrics[-1]['mean_spheres']:.1f} spheres a creature")
    print(f"train: {np.median(training):,.0f} simulated s/s, {share:.0%} of the benchmark's")
    print(f"benchmark: {np.median(every):,.0f} on every core, {gain:.2f} times one core's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("source", metavar="RUN@G")
    with tempfile.TemporaryDirectory() as folder:
        against_benchmark(parser.parse_args().source, Path(folder))
