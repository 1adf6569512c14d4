"""Calling a user's mutation operator, and checking what it gives."""

from collections.abc import Callable
from random import Random

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.own_code import name_of
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.repertoire import Repertoire
from jaxgene.genome.wiring import collect_garbage

# From a parent to its mutant. None leaves that parent to the built-in mutation.
Mutation = Callable[[Creature, np.random.Generator], Creature | Genotype | None]


def apply(own: Mutation, parent: Creature, rng: Random, parts: Repertoire) -> Genotype | None:
    """The mutant's genes, less what hangs loose. They are checked as a creature file's are, since
    the run must be able to read them back. Their body may still be invalid."""
    try:
        made = own(parent, np.random.default_rng(rng.getrandbits(64)))
        if made is None:
            return None
        if not isinstance(made, Creature | Genotype):
            raise TypeError(f"it must give a Creature, a genotype or None, not {made!r:.60}")
        genotype = collect_garbage(
            made.genotype if isinstance(made, Creature) else made, rng, parts
        )
        return Creature.from_dict(Creature(genotype).to_dict(), "its mutant").genotype
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".removesuffix(".")
        raise JaxgeneError(f"the mutation operator {name_of(own)} failed: {cause}.") from error
