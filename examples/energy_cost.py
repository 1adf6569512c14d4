"""Hunting `dummy` with a fitness that charges for the motors' work, and with one that does not."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import jaxgene


def thrifty(results: dict[str, np.ndarray], turn: jaxgene.Turn) -> np.ndarray:
    """The paper's fitness, less a point for every 100 J."""
    return np.column_stack([results[f"fitness_{k}"] - results[f"work_{k}"] / 100 for k in "ab"])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=60)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--out", type=Path, default=Path("runs/energy"))
options = parser.parse_args()

for name, fitness, colour in (("free", None, "C0"), ("charged", thrifty, "C1")):
    for seed in range(options.seeds):
        run = jaxgene.evolve(
            out=options.out / f"{name}-{seed}",
            resume=True,
            fitness=fitness,
            opponents=["dummy"],
            opponent_starts=2,
            generations=options.generations,
            seed=seed,
        )
        last = jaxgene.fight_many([(run.champion(), "dummy")], 32)
        hits, work = (last["winner"] == 0).sum(), last["work_a"].mean()
        print(f"{name}, seed {seed}: the champion hits in {hits} of 32 starts, for {work:.0f} J.")
        table = run.table("fights")
        spent = (table["work_a"] + table["work_b"]).reshape(run.generations, -1)  # dummy does none
        plt.semilogy(spent.mean(axis=1), colour, label=name if seed == 0 else None)

plt.gca().set(xlabel="generation", ylabel="J", title="The population's mean work in a fight")
plt.legend()
plt.savefig(options.out / "energy.png", dpi=80)
