"""Making a population: the founders, and each generation's offspring."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.create import random_genotype
from jaxgene.genome.crossover import crossover
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.mutate import mutate
from jaxgene.phenotype.develop import InvalidBodyError, develop
from jaxgene.phenotype.pack import Phenotype, pack
from jaxgene.settings import Settings

# Stored by number, so only ever append.
OPERATORS = ("founder", "mutation", "crossover", "copy", "elite")
FOUNDER, MUTATION, CROSSOVER, COPY, ELITE = range(len(OPERATORS))
_FOUNDING_TRIES = 2000
# Given smaller founders, a run often settles at once on a root between two wheels, and stays there.
_FOUNDER_SPHERES = 5


class Member(NamedTuple):
    genotype: Genotype
    phenotype: Phenotype
    operator: int = FOUNDER
    parents: tuple[int, int] = (-1, -1)  # the primary, then the secondary, in the last generation
    unchanged: bool = False  # it develops just as its primary parent did


def member_of(genotype: Genotype, settings: Settings) -> Member:
    return Member(genotype, pack(develop(genotype, settings.body)))


def found(settings: Settings, founders: Sequence[Genotype] = ()) -> list[Member]:
    """Generation 0: the founders and mutants of them, or else small random creatures."""
    rng = Random(f"{settings.seed}/founders")
    members = [member_of(genotype, settings) for genotype in founders[: settings.population]]
    while len(members) < settings.population:
        if founders:
            child = _mutant(members, len(members) % len(founders), settings, rng)
            members.append(Member(child.genotype, child.phenotype))
        else:
            members.append(_random_founder(settings, rng))
    return members


def _random_founder(settings: Settings, rng: Random) -> Member:
    for _ in range(_FOUNDING_TRIES):
        try:
            member = member_of(random_genotype(rng, settings.body), settings)
        except InvalidBodyError:
            continue
        if member.phenotype.size >= min(_FOUNDER_SPHERES, settings.body.max_spheres):
            return member
    raise JaxgeneError(
        f"none of {_FOUNDING_TRIES} random genotypes grew a valid body. Raise max_spheres or "
        "max_neurons, or widen the range from min_radius to max_radius."
    )


def breed(
    members: Sequence[Member], parents: Sequence[int], settings: Settings, rng: Random
) -> list[Member]:
    """One offspring a parent. Some pair off and cross both ways; the rest mutate."""
    parents = rng.sample(parents, len(parents))
    crossing = 2 * int(len(parents) * (1 - settings.selection.mutation_share) / 2 + 1e-9)
    offspring = [_mutant(members, parent, settings, rng) for parent in parents[crossing:]]
    for i in range(crossing):
        offspring.append(_cross(members, parents[i], parents[i ^ 1], settings, rng))
    return offspring


def _mutant(members: Sequence[Member], parent: int, settings: Settings, rng: Random) -> Member:
    def make() -> Genotype:
        return mutate(members[parent].genotype, rng, settings.body, settings.mutation)

    return _first_valid(make, members[parent], MUTATION, (parent, -1), settings)


def _cross(
    members: Sequence[Member], primary: int, secondary: int, settings: Settings, rng: Random
) -> Member:
    def make() -> Genotype:
        return crossover(members[primary].genotype, members[secondary].genotype, rng)

    return _first_valid(make, members[primary], CROSSOVER, (primary, secondary), settings)


def _first_valid(
    make: Callable[[], Genotype],
    parent: Member,
    operator: int,
    parents: tuple[int, int],
    settings: Settings,
) -> Member:
    for _ in range(settings.selection.breeding_tries):
        genotype = make()
        try:
            child = parent if genotype == parent.genotype else member_of(genotype, settings)
        except InvalidBodyError:
            continue
        unchanged = child.phenotype.digest == parent.phenotype.digest
        return Member(genotype, child.phenotype, operator, parents, unchanged)
    return Member(parent.genotype, parent.phenotype, COPY, (parents[0], -1), True)
