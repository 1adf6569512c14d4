"""`python -m experiments.operators`: how often each operator's child is valid, differs from its
parent, and beats it. The parents are the `evolved` workload."""

import contextlib
from collections.abc import Callable
from random import Random

import numpy as np

from benchmarks import workloads
from jaxgene import Creature, Settings, fight_many
from jaxgene.genome.crossover import crossover
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.mutate import OPERATORS, MutationSettings, mutate
from jaxgene.phenotype.develop import InvalidBodyError, grow
from jaxgene.phenotype.pack import packed
from jaxgene.phenotype.silent import without_silent_genes

_STARTS = 4


def trial(parents: list[Creature], make: Callable[[int], Genotype]) -> str:
    """One try for each parent. Each figure is a share of those tries."""
    valid, pairs = 0, []
    for i, parent in enumerate(parents):
        child = Creature(make(i))
        with contextlib.suppress(InvalidBodyError):
            pairs += [(child, parent)] * (packed(child).digest != packed(parent).digest)
            valid += 1
    winner = fight_many(pairs, _STARTS)["winner"].reshape(-1, _STARTS)
    lead = (winner == 0).sum(axis=1) - (winner == 1).sum(axis=1)
    counts = np.array([valid, len(pairs), (lead > 0).sum(), (lead < 0).sum()])
    return " / ".join(f"{100 * count / len(parents):.0f}" for count in counts)


def column(parents: list[Creature], group: int) -> dict[str, str]:
    rng, body = Random(0), Settings().body

    def mutating(name: str) -> Callable[[int], Genotype]:
        rates = MutationSettings(**dict.fromkeys(OPERATORS, 0) | {name: 1e-9})  # so just one change
        return lambda i: mutate(parents[i].genotype, rng, body, rates)

    def crossing(i: int) -> Genotype:
        mate = parents[i - i % group + rng.randrange(group)]
        return crossover(parents[i].genotype, mate.genotype, rng)

    makers = {name: mutating(name) for name in OPERATORS} | {"crossover": crossing}
    return {name: trial(parents, make) for name, make in makers.items()}


def main() -> None:
    parents, group = workloads.evolved()
    lean = [Creature(without_silent_genes(c.genotype, grow(c), Random(0))) for c in parents]
    plain, clean = column(parents, group), column(lean, group)
    print("| Operator | As they evolved | With silent genes dropped |\n|---|---|---|")
    for name in plain:
        print(f"| `{name}` | {plain[name]} | {clean[name]} |")


if __name__ == "__main__":
    main()
