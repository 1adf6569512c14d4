"""Making a population: the founders, and each generation's offspring."""

import contextlib
from collections.abc import Callable, Sequence
from random import Random

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.member import COPY, CROSSOVER, FOUNDER, MUTATION, Member
from jaxgene.genome.create import random_genotype
from jaxgene.genome.creature import Creature
from jaxgene.genome.crossover import crossover
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.mutate import mutate
from jaxgene.phenotype.develop import InvalidBodyError
from jaxgene.phenotype.pack import packed
from jaxgene.settings import Settings

_FOUNDING_TRIES = 2000
# Given smaller founders, a run often settles at once on a root between two wheels, and stays there.
_FOUNDER_SPHERES = 5


def found(settings: Settings, founders: Sequence[Genotype] = ()) -> list[Member]:
    """Generation 0: the founders and mutants of them, or else small random creatures."""
    rng = Random(f"{settings.seed}/founders")
    members = [Member(genotype, body=settings.body) for genotype in founders[: settings.population]]
    while len(members) < settings.population:
        if founders:
            child = mutant(members[len(members) % len(founders)], settings, rng)
            members.append(Member.of(child, operator=FOUNDER, unchanged=False, sources=()))
        else:
            members.append(random_founder(settings, rng))
    return members


def random_founder(settings: Settings, rng: Random) -> Member:
    for _ in range(_FOUNDING_TRIES):
        member = Member(random_genotype(rng, settings.body), body=settings.body)
        with contextlib.suppress(InvalidBodyError):
            if member.phenotype.size >= min(_FOUNDER_SPHERES, settings.body.max_spheres):
                return member
    raise JaxgeneError(
        f"none of {_FOUNDING_TRIES} random genotypes grew a valid body. Raise max_spheres or "
        "max_neurons, or widen the range from min_radius to max_radius."
    )


def breed(parents: Sequence[Creature], settings: Settings, rng: Random) -> list[Member]:
    """One offspring a parent. Some pair off and cross both ways; the rest mutate."""
    parents = rng.sample(parents, len(parents))
    crossing = 2 * int(len(parents) * (1 - settings.selection.mutation_share) / 2 + 1e-9)
    offspring = [mutant(parent, settings, rng) for parent in parents[crossing:]]
    return offspring + [hybrid(parents[i], parents[i ^ 1], settings, rng) for i in range(crossing)]


def mutant(parent: Creature, settings: Settings, rng: Random) -> Member:
    def make() -> Genotype:
        return mutate(parent.genotype, rng, settings.body, settings.mutation)

    return _first_valid(make, MUTATION, (parent,), settings)


def hybrid(primary: Creature, secondary: Creature, settings: Settings, rng: Random) -> Member:
    def make() -> Genotype:
        return crossover(primary.genotype, secondary.genotype, rng)

    return _first_valid(make, CROSSOVER, (primary, secondary), settings)


def _first_valid(
    make: Callable[[], Genotype], operator: int, sources: tuple[Creature, ...], settings: Settings
) -> Member:
    parent = sources[0]
    for _ in range(settings.selection.breeding_tries):
        child = Member(make(), body=settings.body, operator=operator, sources=sources)
        if child.genotype == parent.genotype and child.body == parent.body:
            vars(child)["phenotype"] = packed(parent)
        with contextlib.suppress(InvalidBodyError):
            return Member.of(child, unchanged=child.phenotype.digest == packed(parent).digest)
    return Member.of(parent, operator=COPY, unchanged=True, sources=(parent,), crowned=-1)
