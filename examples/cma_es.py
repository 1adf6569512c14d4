"""CMA-ES tunes the buggy's brain to beat `alpha`, which evolved. Needs `pip install cma`."""

import argparse

import cma
import matplotlib.pyplot as plt
import numpy as np

import jaxgene

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=60)
parser.add_argument("--starts", type=int, default=16)
parser.add_argument("--out", default="cma_es.png")
options = parser.parse_args()

buggy = jaxgene.load("buggy")
genes = jaxgene.Genes(buggy, ("weights", "parameters"))
search = cma.CMAEvolutionStrategy(genes.vector, 0.5, {"popsize": 24, "seed": 1, "verbose": -9})
curve = []
for generation in range(options.generations):
    vectors = search.ask()
    pairs = [(genes.creature(vector), "alpha") for vector in vectors]
    fights = jaxgene.fight_many(pairs, options.starts, seed=1 + generation)
    lead = (fights["fitness_a"] - fights["fitness_b"]).reshape(len(vectors), -1).mean(axis=1)
    search.tell(vectors, (-lead).tolist())
    curve.append([np.mean(fights["winner"] == side) for side in (0, 1)])

for name, creature in (("Before", buggy), ("After", genes.creature(search.mean))):
    score = jaxgene.fight(creature, "alpha", starts=4 * options.starts)  # starts that it never saw
    print(f"{name}: {score.wins} won, {score.draws} drawn, {score.losses} lost.")

plt.plot(curve, label=["won", "lost"])
plt.gca().set(xlabel="generation", ylabel="share of fights", ylim=(0, 1))
plt.title("The candidates against alpha")
plt.legend()
plt.savefig(options.out, dpi=80)
