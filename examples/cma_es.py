"""CMA-ES teaches a buggy whose weights are all zero to hunt `dummy`. Needs `pip install cma`."""

import argparse

import cma
import matplotlib.pyplot as plt
import numpy as np

import jaxgene

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=40)
parser.add_argument("--starts", type=int, default=8)
parser.add_argument("--out", default="cma_es.png")
options = parser.parse_args()

buggy = jaxgene.load("buggy")
genes = jaxgene.Genes(buggy, "weights")
blank = np.zeros(len(genes))
search = cma.CMAEvolutionStrategy(blank, 1.0, {"popsize": 16, "seed": 1, "verbose": -9})
curve = []
for generation in range(options.generations):
    vectors = search.ask()
    pairs = [(genes.creature(vector), "dummy") for vector in vectors]
    fights = jaxgene.fight_many(pairs, options.starts, any_bearing=True, seed=1 + generation)
    # The paper's fitness, less a point for each second taken.
    scores = (fights["fitness_a"] - fights["seconds"]).reshape(len(vectors), -1).mean(axis=1)
    search.tell(vectors, (-scores).tolist())
    curve.append(np.mean(fights["winner"] == 0))

trials = {"Blank": blank, "As designed": genes.vector, "After": search.mean}
for name, vector in trials.items():  # from starts that the search never saw
    score = jaxgene.fight(genes.creature(vector), "dummy", starts=64, any_bearing=True)
    print(f"{name}: {score.wins} hits of 64, in fights of {score.mean_seconds:.1f} s.")

plt.plot(curve)
plt.gca().set(xlabel="generation", ylabel="share of fights", ylim=(0, 1))
plt.title("The candidates' hits on dummy")
plt.savefig(options.out, dpi=80)
