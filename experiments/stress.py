"""`python -m experiments.stress`: a million five-second fights of random bodies, on the kernel."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.workloads import ANY_SIZE, of_all_sizes
from jaxgene.sim.engines import open_arena

_ROUND, _EACH = 20_000, 8  # fights that share creatures, and how many there are of each size


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.stress", description=__doc__)
    parser.add_argument("--fights", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int)
    options, counts, deepest = parser.parse_args(), Counter[str](), 0.0
    arena = open_arena(ANY_SIZE.rules, "kernel", options.threads)
    for seed, first in enumerate(range(0, options.fights, _ROUND)):
        batch = arena.place(*of_all_sizes(min(_ROUND, options.fights - first), _EACH, seed))
        steps, stats, substeps, depth = arena.backend.run(
            batch, lambda d: (d.steps, d.stats, d.solver.substeps_taken, d.solver.deepest)
        ).result()
        counts.update(
            fights=len(steps),
            creatures=len(np.unique(batch.roster)),
            invalid=int(stats.broken.any(axis=1).sum()),
            dropped_contacts=int(stats.overflow.sum()),
            over_a_quarter_deep=int((depth > 0.25).sum()),
            over_half_deep=int((depth >= 0.5).sum()),
            split=int((substeps > steps).sum()),
        )
        deepest = max(deepest, float(depth.max()))
        listed = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.items())
        print(f"{listed}; deepest {deepest:.2f} radii", flush=True)


if __name__ == "__main__":
    main()
