"""A creature within a run, which knows where it came from."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, Self

from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import EncodedGenotype
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.origin import Origin
from jaxgene.phenotype.pack import Phenotype, packed

# Stored by number, so only ever append. `other` is made by a strategy's own means.
OPERATORS = ("founder", "mutation", "crossover", "copy", "elite", "other", "own_mutation")
FOUNDER, MUTATION, CROSSOVER, COPY, ELITE, OTHER, OWN_MUTATION = range(len(OPERATORS))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Member(Creature):
    operator: int = FOUNDER
    unchanged: bool = False  # it develops just as its primary parent did
    parents: tuple[int, int] = (-1, -1)  # the primary, then the secondary, in the last generation
    sources: tuple[Creature, ...] = ()  # its parents themselves, if it was bred in this one
    crowned: int = -1  # the generation whose champion it stands for
    native: bool = False  # its origin is that of the run at hand, which need not store it

    @classmethod
    def of(cls, creature: Creature, **changes: Any) -> Self:
        """A copy, which need not be grown again. The `changes` must leave how it grows alone."""
        member = cls.__new__(cls)
        object.__setattr__(member, "__dict__", vars(creature) | changes)
        return member

    @classmethod
    def made(cls, **fields: Any) -> Self:
        """From its fields and its `phenotype`. It may have `encoded` in place of the genotype,
        which is then decoded only if something asks for it."""
        member = cls.__new__(cls)
        object.__setattr__(member, "__dict__", fields)
        return member

    @functools.cached_property  # type: ignore[misc]
    def genotype(self) -> Genotype:  # type: ignore[override]
        return encoded_of(self).read()

    @property
    def phenotype(self) -> Phenotype:
        return packed(self)

    def places(self, known: dict[int, int]) -> tuple[int, int]:
        """Where its parents are in a population, given as places by `id`. A parent that is not
        there is stood in for by its own primary parent."""
        found = [-1, -1]
        for k, source in enumerate(self.sources):
            while id(source) not in known and isinstance(source, Member) and source.sources:
                source = source.sources[0]
            found[k] = known.get(id(source), -1)
        return found[0], found[1]


def naturalise(creatures: Iterable[Creature], origin: Origin) -> None:
    """Give the run's origin to the members that have none from elsewhere, so that one which the
    user's code saves or fights takes the run's rules with it."""
    for creature in creatures:
        if isinstance(creature, Member) and (creature.native or creature.origin is None):
            vars(creature).update(origin=origin, native=True)


def encoded_of(creature: Creature) -> EncodedGenotype:
    known = vars(creature)
    if "encoded" not in known:
        known["encoded"] = EncodedGenotype.of(creature.genotype)
    return known["encoded"]
