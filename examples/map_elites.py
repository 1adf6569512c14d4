"""MAP-Elites with pyribs: the fastest hunter of `dummy` for each mass and height.

Needs `pip install ribs`.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from ribs.archives import GridArchive

import jaxgene

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=100)
parser.add_argument("--batch", type=int, default=200)
parser.add_argument("--out", default="map_elites.png")
options, rng = parser.parse_args(), np.random.default_rng(0)

# pyribs stores vectors, so a solution here is a creature's place in a list.
archive = GridArchive(solution_dim=1, dims=(16, 12), ranges=[(0, 160), (0.1, 0.7)], seed=0)
creatures: list[jaxgene.Creature] = []
for generation in range(options.generations):
    seeds = rng.integers(2**32, size=options.batch)
    if generation == 0:
        batch = [jaxgene.random_creature(seed) for seed in seeds]
    else:
        parents = archive.sample_elites(options.batch)["solution"][:, 0].astype(int)
        batch = [jaxgene.mutate(creatures[i], seed) for i, seed in zip(parents, seeds, strict=True)]
    fights = jaxgene.fight_many([(creature, "dummy") for creature in batch], 2, fight_seconds=10)
    # The paper's fitness, and a point for each second that a winner had to spare.
    scores = fights["fitness_a"] + (fights["winner"] == 0) * (10 - fights["seconds"])
    score, height = (x.reshape(-1, 2).mean(axis=1) for x in (scores, fights["mean_height_a"]))
    mass = [jaxgene.anatomy(creature).mass for creature in batch]
    numbers = len(creatures) + np.arange(len(batch))
    archive.add(numbers[:, None], score, np.column_stack([mass, height]))
    creatures += batch
    if generation in (0, options.generations - 1):
        hunters = (archive.data("objective") >= 100).sum()
        print(f"Generation {generation}: {len(archive)} cells, of which {hunters} hit dummy twice.")

grid = np.full(archive.dims, np.nan)
grid.flat[archive.data("index")] = archive.data("objective")
plt.colorbar(plt.pcolormesh(*archive.boundaries, grid.T, vmin=0, vmax=110))
plt.gca().set(xlabel="mass, kg", ylabel="mean height of the centre of mass, m")
plt.title("Each cell's best score; over 100 is a hit")
plt.savefig(options.out, dpi=80)
