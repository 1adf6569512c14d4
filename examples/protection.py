"""Cheney's protection of new bodies (2018): only a body that is no older can displace another.
Usage: jaxgene train --strategy examples/protection.py:Protection --out runs/protection
"""

import numpy as np

from jaxgene import Fights, Generation, Turn, anatomy


class Protection:
    def init(self, turn: Turn) -> tuple:
        return turn.founders(), np.zeros(turn.settings.population, int)

    def ask(self, state: tuple, turn: Turn) -> Fights:
        order = np.concatenate([turn.rng.permutation(len(state[0])) for _ in range(4)])
        return Fights(state[0], order.reshape(-1, 2))

    def tell(self, state: tuple, results: dict, turn: Turn) -> Generation:
        (members, age), who = state, np.r_[results["a"], results["b"]]
        fitness = np.bincount(who, np.r_[results["fitness_a"], results["fitness_b"]]) / 4
        beaten_by = ((fitness[:, None] < fitness) & (age[:, None] >= age)).sum(axis=1)
        kept = np.lexsort((-fitness, beaten_by))[: len(members) // 2]
        parents = [members[i] for i in kept]
        children = [turn.mutate(parent) for parent in parents]
        old, new = (np.array([anatomy(c).body_id for c in own]) for own in (parents, children))
        following = parents + children, np.r_[age[kept] + 1, (age[kept] + 1) * (old == new)]
        return Generation(following, members, fitness=fitness, columns={"age": age})
