"""`python -m benchmarks.batches`: what `fight_many` and a tournament cost beyond their fights."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import jaxgene
from benchmarks import fights, workloads
from jaxgene.phenotype.pack import packed

_ROUNDS = 3


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def main() -> None:
    creatures, _ = workloads.evolved()
    # Within a run there are too few pairs, and a repeat would not be simulated. So each creature
    # gets twins whose weights differ in the last places.
    family = []
    for creature in creatures:
        genes = jaxgene.Genes(creature, "weights")
        family.append([genes.creature(genes.vector * (1 - 1e-6 * k)) for k in range(16)])
    seats = workloads.build("evolved", 100_000).seats
    twins = np.random.default_rng(0).integers(16, size=seats.shape)
    pairs = [(family[a][i], family[b][j]) for (a, b), (i, j) in zip(seats, twins, strict=True)]

    def rate(count: int) -> tuple[float, float]:
        seconds, table = timed(jaxgene.fight_many, pairs[:count])
        digests = np.array([[packed(c).digest for c in pair] for pair in pairs[:count]], np.uint64)
        distinct = np.unique(digests, axis=0, return_index=True)[1]
        return seconds, table["seconds"][distinct].sum(dtype=float) / seconds

    trial = fights.our_trial(jaxgene.Settings(), workloads.build("evolved", 960), None)
    rounds = [(*rate(10_000), trial.simulated_seconds / trial.run()) for _ in range(_ROUNDS)]
    seconds = statistics.median(row[0] for row in rounds)
    share = statistics.median(ours / benchmark for _, ours, benchmark in rounds)
    print(f"10,000 pairs: {seconds:.1f} s, at {share:.0%} of the benchmark's rate", flush=True)
    print(f"100,000 pairs: {rate(100_000)[0] / seconds:.1f} times as long", end="; ")
    print(f"peak memory {fights.peak_memory()['host']} MB", flush=True)

    brief = jaxgene.Settings(fight_seconds=0.02)
    calls = [timed(jaxgene.fight_many, pairs[:1], settings=brief)[0] for _ in range(200)]
    print(f"one pair for one brain step: {1000 * statistics.median(calls):.1f} ms")
    with tempfile.TemporaryDirectory() as folder:
        fighting, held = timed(jaxgene.tournament, itertools.islice(creatures, 0, 180, 6), 8)
        drawing, _ = timed(held.save, page := Path(folder, "page.html"))
        print(
            f"a tournament of 30 at 8 starts: {fighting:.1f} s, and {drawing:.1f} s for a page of "
            f"{page.stat().st_size >> 20} MB"
        )


if __name__ == "__main__":
    main()
