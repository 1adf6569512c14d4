"""`python -m benchmarks.games`: each game's rate as a share of combat's, on the same bodies.

A rate is simulated seconds for each second of CPU time, on one thread. The games take turns within
each round, so that a busy machine slows them alike.
"""

import argparse
import statistics
import time
from typing import Any

import numpy as np

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.games import BUILT_IN, COMBAT
from jaxgene.genome import reflexes
from jaxgene.phenotype.pack import Phenotype, from_arrays
from jaxgene.sim.engines import open_arena

CASES: dict[str, dict[str, Any]] = {name: {"game": name} for name in BUILT_IN} | {
    "combat with reflexes": {},
    "combat with sensor_noise": {"sensor_noise": 0.02},
    "combat with randomise": {"randomise": {"friction": (0.5, 1.5)}},
}


def with_reflexes(body: Phenotype) -> Phenotype:
    """In place of its neurons. It rolls at the enemy, and weighs every other signal a little."""
    weights = np.zeros((body.size, len(reflexes.NAMES)))
    weights[1:, reflexes.offered(COMBAT.sensors)] = 0.05
    weights[1:, reflexes.NAMES.index("roll")] = 3
    return from_arrays(body.motionless().spheres, body.neurons[:0], weights)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.games", description=__doc__)
    parser.add_argument("--fights", type=int, default=240, help="In a round. Default: 240")
    parser.add_argument("--rounds", type=int, default=7, help="Default: 7")
    options = parser.parse_args()
    workload = workloads.build("evolved", options.fights)
    arenas = {name: open_arena(Settings(**case).rules, threads=1) for name, case in CASES.items()}

    bodies, seats, starts = workload
    weighted = list(map(with_reflexes, bodies))

    def rate(name: str) -> float:
        arena, started = arenas[name], time.process_time()
        before = arena.simulated_seconds
        arena.fight(weighted if "reflexes" in name else bodies, seats, starts)
        return (arena.simulated_seconds - before) / (time.process_time() - started)

    rounds = [{name: rate(name) for name in CASES} for _ in range(options.rounds + 1)][1:]
    print(arenas["combat"].describe())
    for name in CASES:
        shares = sorted(rates[name] / rates["combat"] for rates in rounds)
        print(
            f"{name}: {statistics.median(rates[name] for rates in rounds):,.0f} simulated s/s, "
            f"{statistics.median(shares):.0%} of combat ({shares[0]:.0%} to {shares[-1]:.0%})"
        )


if __name__ == "__main__":
    main()
