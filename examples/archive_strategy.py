"""A strategy with an archive: the best fighter of each size, and mutants that challenge them.

Kill it at any moment and start it again: it ends just as if it had never stopped.
"""

import argparse
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import jaxgene


class OnePerSize:
    """Each generation, all fight the same few of the archive, and the best of each size stays."""

    def init(self, turn: jaxgene.Turn) -> dict[str, Any]:
        return {"archive": {}, "challengers": turn.founders()}

    def ask(self, state: dict[str, Any], turn: jaxgene.Turn) -> jaxgene.Fights:
        everyone = [*state["archive"].values(), *state["challengers"]]
        judges = turn.rng.choice(len(state["archive"]) or len(everyone), 4)
        return jaxgene.Fights(everyone, [(i, j) for i in range(len(everyone)) for j in judges])

    def tell(self, state: Any, results: Any, turn: jaxgene.Turn) -> jaxgene.Generation:
        everyone = turn.asked.creatures
        lead = (results["fitness_a"] - results["fitness_b"] / 2).reshape(-1, 4).mean(axis=1)
        archive = {jaxgene.anatomy(everyone[i]).spheres: everyone[i] for i in np.argsort(lead)}
        elites = list(archive.values())
        parents = turn.rng.integers(len(elites), size=turn.settings.population)
        state = {"archive": archive, "challengers": [turn.mutate(elites[i]) for i in parents]}
        return jaxgene.Generation(state, everyone, fitness=lead)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=100)
parser.add_argument("--population", type=int, default=40)
parser.add_argument("--out", default="runs/archive")
run = jaxgene.evolve(strategy=OnePerSize(), resume=True, **vars(parser.parse_args()))

score = jaxgene.fight(run.champion(), run.champion(0), starts=32)
print(f"The last champion against the first: {score.wins} won, {score.losses} lost.")
table = run.table("creatures")
kept = table["operator"] == "elite"
plt.scatter(
    table["generation"][kept], table["spheres"][kept], 30, table["fitness"][kept], marker="s"
)
plt.gca().set(xlabel="generation", ylabel="spheres", title="The archive")
plt.colorbar(label="lead over its judges")
plt.savefig(run.path / "archive.png", dpi=80)
