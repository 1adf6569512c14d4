"""Evolve with a selection scheme of your own, written as a strategy."""

import sys

import numpy as np

import jaxgene

State = dict[str, list[jaxgene.Creature]]


class Truncation:
    """Everyone fights four others, and the better half breed."""

    def init(self, turn: jaxgene.Turn) -> State:
        return {"members": turn.founders()}

    def ask(self, state: State, turn: jaxgene.Turn) -> jaxgene.Fights:
        ring = turn.rng.permutation(len(state["members"]))
        pairs = np.vstack([np.column_stack([ring, np.roll(ring, step)]) for step in (1, 2)])
        return jaxgene.Fights(state["members"], pairs)

    def tell(
        self, state: State, results: dict[str, np.ndarray], turn: jaxgene.Turn
    ) -> jaxgene.Generation:
        members, turn.scores = state["members"], quick_wins(results, turn)
        fitness = np.bincount(np.ravel(turn.asked.pairs), turn.scores.ravel()) / 4
        parents = np.resize(np.argsort(-fitness)[: len(members) // 2], len(members))
        offspring = turn.breed([members[i] for i in parents])
        return jaxgene.Generation({"members": offspring}, members, fitness=fitness)


def quick_wins(results: dict[str, np.ndarray], turn: jaxgene.Turn) -> np.ndarray:
    """The paper's fitness, plus two points for each second that the winner had to spare. It also
    serves as `evolve(fitness=quick_wins)`."""
    fitness = np.column_stack([results["fitness_a"], results["fitness_b"]])
    spare = turn.settings.arena.fight_seconds - results["seconds"]
    return fitness + 2 * spare[:, None] * (results["winner"][:, None] == (0, 1))


out = sys.argv[1] if len(sys.argv) > 1 else "runs/own"
run = jaxgene.evolve(out=out, resume=True, generations=5, max_spheres=4, strategy=Truncation())
print(jaxgene.fight(run.champion(), "dummy"))
