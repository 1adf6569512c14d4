"""Making and measuring single creatures. None of it starts JAX."""

import dataclasses
from collections.abc import Callable
from random import Random
from typing import Any

from jaxgene.core.errors import whole_number
from jaxgene.evolution import breed
from jaxgene.evolution.births import Birth
from jaxgene.genome.creature import Creature
from jaxgene.genome.origin import descent
from jaxgene.phenotype.develop import grow, root_exposure, span
from jaxgene.phenotype.limits import mass
from jaxgene.phenotype.pack import body_checksum, packed
from jaxgene.settings.selection import FOUNDING
from jaxgene.store.match_setup import ArenaUsed, resolve_match
from jaxgene.store.names import Named, SettingsLike

_BREEDING: tuple[str, ...] = (
    "body",
    "mutation",
    "breeding_tries",
    "clean_variation",
    "neuron_types",
    "density",
)
_BREEDING += ("brain", "freeze")
_TRIES = 10  # for an offspring that differs from its parent, each with `breeding_tries` of its own


@dataclasses.dataclass(frozen=True)
class Anatomy:
    """What `anatomy` gives: the measures of a body as it grows, with every joint at angle 0. They
    need no fight.

        print(jaxgene.anatomy("buggy").mass)
    """

    spheres: int  # how many it has
    mass: float  # kg
    span: float  # m, between its two farthest points
    neurons: int  # how many it has, not counting sensors and motors
    live_neurons: int  # those that reach a motor
    exposure: float  # the share of directions from which a smallest sphere could touch its root
    body_id: str  # equal for creatures whose grown bodies are equal, whatever their brains
    arena: ArenaUsed = dataclasses.field(compare=False, repr=False)  # whose density gave the mass


def anatomy(creature: Named, *, settings: SettingsLike = None, **changes: Any) -> Anatomy:
    """Grow a creature and measure it, without any fight. Gives an `Anatomy`.

        print(jaxgene.anatomy("buggy", density=1000).mass)

    Args:
        creature: A built-in name, a file, a run or a `Creature`.
        settings, changes: As in `fight`. Only `density` and the limits of the body matter.
    """
    [creature], chosen, arena = resolve_match([creature], settings, changes, ("body", "density"))
    body = grow(creature)
    return Anatomy(
        spheres=len(body),
        mass=mass(body, chosen.world.density),
        span=span(body),
        neurons=sum(len(sphere.node.neurons) for sphere in body),
        live_neurons=len(packed(creature).neurons),
        exposure=root_exposure(body, creature.body),
        body_id=body_checksum(creature)[:12],
        arena=arena,
    )


def random_creature(seed: int, *, settings: SettingsLike = None, **changes: Any) -> Creature:
    """Make a small valid creature, like those of a run's first generation.

        founder = jaxgene.random_creature(seed=0, max_spheres=8)

    Args:
        seed: The same seed gives the same creature.
        settings, changes: An experiment, and single settings such as `founder_spheres=9`.
    """
    chosen = resolve_match(
        [], settings, changes, ("body", *FOUNDING, "brain", "neuron_types", "density")
    ).settings
    return breed.random_founder(chosen, _stream(seed, "random")).child.copy(name=f"random {seed}")


def mutate(
    creature: Named, seed: int, *, settings: SettingsLike = None, **changes: Any
) -> Creature:
    """Make a valid mutant, within its parent's limits. It is a copy of the parent only if no
    other can be found.

        mutant = jaxgene.mutate("buggy", seed=0, change_weight=3.0)

    Args:
        creature: The parent: a built-in name, a file, a run or a `Creature`.
        seed: The same seed gives the same mutant.
        settings, changes: An experiment, and single settings such as the mutation rates.
    """
    return _offspring(breed.mutant, [creature], _stream(seed, "mutate"), settings, changes)


def cross(
    primary: Named, secondary: Named, seed: int, *, settings: SettingsLike = None, **changes: Any
) -> Creature:
    """Make a valid offspring of two creatures, by crossover. It is a copy of the first only if no
    other can be found.

        child = jaxgene.cross("buggy", "hedgehog", seed=0)

    Args:
        primary: The parent whose genes and limits the offspring starts from.
        secondary: The parent that gives it some more genes.
        seed, settings, changes: As in `mutate`.
    """
    return _offspring(breed.hybrid, [primary, secondary], _stream(seed, "cross"), settings, changes)


def _stream(seed: int, purpose: str) -> Random:
    return Random(f"{whole_number('seed', seed, 0, 2**64 - 1)}/{purpose}")


def _offspring(
    operator: Callable[..., Birth],
    named: list[Named],
    rng: Random,
    settings: SettingsLike,
    changes: dict[str, Any],
) -> Creature:
    parents, chosen, _ = resolve_match(named, settings, changes, _BREEDING)
    parent, *_ = [each.with_genes("breed from") for each in parents]
    chosen = chosen.model_copy(update={"body": parent.body})
    for _ in range(_TRIES):
        child = operator(*parents, chosen, rng).child
        if child.genotype != parent.genotype:
            break
    name = f"offspring of {parent.name.removeprefix('offspring of ')}"[:200]
    origin = descent([p.name for p in parents], [p.origin for p in parents])
    return Creature(child.genotype, name, body=parent.body, origin=origin)
