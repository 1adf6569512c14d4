"""`python -m benchmarks.games`: each game's rate as a share of combat's, on the same bodies.

A rate is simulated seconds for each second of CPU time, on one thread. The games take turns within
each round, so that a busy machine slows them alike.
"""

import argparse
import statistics
import time
from typing import Any

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.games import BUILT_IN
from jaxgene.sim.engines import open_arena

CASES: dict[str, dict[str, Any]] = {name: {"game": name} for name in BUILT_IN} | {
    "combat with sensor_noise": {"sensor_noise": 0.02},
    "combat with randomise": {"randomise": {"friction": (0.5, 1.5)}},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.games", description=__doc__)
    parser.add_argument("--fights", type=int, default=240, help="In a round. Default: 240")
    parser.add_argument("--rounds", type=int, default=7, help="Default: 7")
    options = parser.parse_args()
    workload = workloads.build("evolved", options.fights)
    arenas = {name: open_arena(Settings(**case).rules, threads=1) for name, case in CASES.items()}

    def rate(name: str) -> float:
        arena, started = arenas[name], time.process_time()
        before = arena.simulated_seconds
        arena.fight(*workload)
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
