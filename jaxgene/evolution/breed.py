"""Making a population: the founders, and each generation's offspring."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from random import Random

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution import own_mutation
from jaxgene.evolution.births import COPY, CROSSOVER, MUTATION, OWN_MUTATION, Birth
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.genome import reflexes
from jaxgene.genome.create import random_genotype
from jaxgene.genome.creature import Creature
from jaxgene.genome.crossover import crossover
from jaxgene.genome.genotype import Genotype, Link, Node, brain_genes
from jaxgene.genome.mutate import mutate
from jaxgene.genome.reflex_genes import has_reflexes
from jaxgene.genome.repertoire import PAPER, Repertoire
from jaxgene.phenotype.develop import InvalidBodyError, Sphere, develop, root_exposure
from jaxgene.phenotype.limits import too_heavy
from jaxgene.phenotype.pack import Phenotype, grown, pack, packed
from jaxgene.phenotype.silent import without_silent_genes
from jaxgene.settings import Settings

# Raised whenever a seed gives other offspring. Version 2 breeds many offspring in chunks, and
# under `fitness_sharing` weighs wins alone.
BREEDING_VERSION = 2
# No parent for a random founder, one to mutate, or a primary and a secondary to cross.
Mating = tuple[Creature, ...]
_FOUNDING_TRIES = 2000


def repertoire(settings: Settings, parent: Creature | None = None) -> Repertoire:
    """A parent that has reflexes breeds them, whatever founders are born with."""
    selection, sensors = settings.selection, settings.arena.sensors
    reflexive = selection.brain == "reflex" or (parent and has_reflexes(parent.genotype))
    signals = reflexes.offered(sensors) if reflexive else ()
    return Repertoire(selection.neuron_types or PAPER.types, sensors, signals, selection.freeze)


def random_founder(settings: Settings, rng: Random) -> Birth:
    drawn = [_random_body(settings, rng) for _ in range(settings.selection.founder_draws)]
    if len(drawn) > 1:
        drawn.sort(key=lambda own: root_exposure(own[1], settings.body))
    genotype, body = drawn[0]
    return Birth(grown(genotype, pack(body), settings.body))


def _random_body(settings: Settings, rng: Random) -> tuple[Genotype, tuple[Sphere, ...]]:
    # Given under five, a run often settles at once on a root between two wheels, and stays there.
    fewest = min(settings.selection.founder_spheres, settings.body.max_spheres)
    tries = _FOUNDING_TRIES << max(fewest - 5, 0)  # each further sphere about halves the chance
    parts, limbs = repertoire(settings), settings.selection.founder_limbs
    # Each limb has two spheres at least, so a small body has room for fewer.
    limbs = min(limbs, (settings.body.max_spheres - 1) // 2)
    for _ in range(tries):
        genotype = random_genotype(rng, settings.body, parts, limbs)
        body = _valid_body(genotype, settings)
        if body and len(body) >= fewest:
            return genotype, body
    raise JaxgeneError(
        f"none of {tries:,} random genotypes grew a valid body. Raise max_spheres, max_neurons "
        "or max_mass, lower founder_spheres, founder_limbs or min_exposure, raise max_span, or "
        "widen the range of radii."
    )


def _valid_body(genotype: Genotype, settings: Settings) -> tuple[Sphere, ...] | None:
    try:
        body = develop(genotype, settings.body)
    except InvalidBodyError:
        return None
    return None if too_heavy(body, settings.body.max_mass, settings.world.density) else body


def pair_off(parents: Sequence[Creature], settings: Settings, rng: Random) -> list[Mating]:
    """One offspring a parent. Some pair off and cross both ways; the rest mutate."""
    parents = rng.sample(parents, len(parents))
    crossing = 2 * int(len(parents) * (1 - settings.selection.mutation_share) / 2 + 1e-9)
    alone: list[Mating] = [(parent,) for parent in parents[crossing:]]
    return alone + [(parents[i], parents[i ^ 1]) for i in range(crossing)]


def offspring(
    mating: Mating, settings: Settings, rng: Random, own: Mutation | None = None
) -> Birth:
    if not mating:
        return random_founder(settings, rng)
    if len(mating) == 1:
        return mutant(mating[0], settings, rng, own)
    return hybrid(mating[0], mating[1], settings, rng, own)


def mutant(parent: Creature, settings: Settings, rng: Random, own: Mutation | None = None) -> Birth:
    parts = repertoire(settings, parent)

    def make() -> tuple[Genotype, int]:
        if own and (genotype := own_mutation.apply(own, parent, rng, parts)):
            return genotype, OWN_MUTATION
        return mutate(parent.genotype, rng, settings.body, settings.mutation, parts), MUTATION

    children = _valid_children(make, (parent,), settings, rng)
    clean = settings.selection.clean_variation
    return next((c for c in children if not (clean and c.unchanged)), None) or copy_of(parent)


def hybrid(
    primary: Creature,
    secondary: Creature,
    settings: Settings,
    rng: Random,
    own: Mutation | None = None,
) -> Birth:
    def make() -> tuple[Genotype, int]:
        return crossover(primary.genotype, secondary.genotype, rng, repertoire(settings)), CROSSOVER

    children = _valid_children(make, (primary, secondary), settings, rng)
    if not settings.selection.clean_variation:
        return next(children, None) or copy_of(primary)
    changed = (child for child in itertools.islice(children, 2) if not child.unchanged)
    return next(changed, None) or mutant(primary, settings, rng, own)


def _valid_children(
    make: Callable[[], tuple[Genotype, int]],
    sources: tuple[Creature, ...],
    settings: Settings,
    rng: Random,
) -> Iterator[Birth]:
    """Those among `breeding_tries` of them, made as they are asked for. `make` gives a genotype,
    and the operator that made it."""
    parent, known = sources[0], packed(sources[0])
    freeze = settings.selection.freeze
    for _ in range(settings.selection.breeding_tries):
        (genotype, operator), phenotype = make(), known
        if genotype != parent.genotype:
            if not (body := _valid_body(genotype, settings)):
                continue
            phenotype = pack(body)
            if not _keeps_frozen(freeze, parent, genotype, phenotype):
                continue
            if settings.selection.clean_variation and freeze == "none":
                genotype = without_silent_genes(genotype, body, rng, repertoire(settings))
        unchanged = phenotype.digest == known.digest
        yield Birth(grown(genotype, phenotype, settings.body), operator, unchanged, sources)


def _keeps_frozen(freeze: str, parent: Creature, genotype: Genotype, phenotype: Phenotype) -> bool:
    """A change of body can cut a wire or strand a node, and a user's mutation can do anything."""
    if freeze == "body":
        return phenotype.body_key == packed(parent).body_key
    return freeze == "none" or _brain_of(genotype) == _brain_of(parent.genotype)


def _brain_of(genotype: Genotype) -> list[tuple]:
    genes: list[Node | Link] = [
        *genotype.nodes,
        *(link for link in genotype.links if link.reflexes),
    ]
    return [(gene.id, brain_genes(gene)) for gene in genes]


def copy_of(parent: Creature) -> Birth:
    return Birth(parent.copy(), COPY, True, (parent,))
