"""Making and measuring single creatures. None of it starts JAX."""

import dataclasses
import math
from collections.abc import Callable
from random import Random
from typing import Any

from jaxgene.core.errors import whole_number
from jaxgene.evolution import breed
from jaxgene.genome.creature import Creature
from jaxgene.genome.origin import descent
from jaxgene.phenotype.develop import grow, root_exposure
from jaxgene.phenotype.limits import mass
from jaxgene.phenotype.pack import packed
from jaxgene.store.agents import refuse_agent
from jaxgene.store.meeting import ArenaUsed, gather
from jaxgene.store.names import Named, SettingsLike

_BREEDING = ("body", "mutation", "breeding_tries", "clean_variation", "neuron_types", "density")
_TRIES = 10  # for an offspring that differs from its parent, each with `breeding_tries` of its own


@dataclasses.dataclass(frozen=True)
class Anatomy:
    """A body as it grows, with every joint at angle 0."""

    spheres: int
    mass: float  # kg
    span: float  # m, between its two farthest points
    neurons: int  # sensors and motors aside
    live_neurons: int  # those that reach a motor
    exposure: float  # the share of directions from which a smallest sphere could touch its root
    arena: ArenaUsed = dataclasses.field(compare=False, repr=False)  # whose density gave the mass


def anatomy(creature: Named, *, settings: SettingsLike = None, **changes: Any) -> Anatomy:
    [creature], chosen, arena = gather([creature], settings, changes, ("body", "density"))
    body = grow(creature)
    return Anatomy(
        spheres=len(body),
        mass=mass(body, chosen.world.density),
        span=max(
            math.dist(a.position, b.position) + a.radius + b.radius for a in body for b in body
        ),
        neurons=sum(len(sphere.node.neurons) for sphere in body),
        live_neurons=len(packed(creature).neurons),
        exposure=root_exposure(body, creature.body),
        arena=arena,
    )


def random_creature(seed: int, *, settings: SettingsLike = None, **changes: Any) -> Creature:
    """A small valid creature, of the kind that founds a run."""
    chosen = gather(
        [], settings, changes, ("body", "founder_spheres", "neuron_types", "density")
    ).settings
    made = breed.random_founder(chosen, _stream(seed, "random"))
    return Creature(made.genotype, f"random {seed}", body=made.body)


def mutate(
    creature: Named, seed: int, *, settings: SettingsLike = None, **changes: Any
) -> Creature:
    """A valid mutant, within its parent's bounds. It is a copy only if no other can be found."""
    return _offspring(breed.mutant, [creature], _stream(seed, "mutate"), settings, changes)


def cross(
    primary: Named, secondary: Named, seed: int, *, settings: SettingsLike = None, **changes: Any
) -> Creature:
    """The primary with some of the secondary's genes, valid and within the primary's bounds. It is
    a copy only if no other can be found."""
    return _offspring(breed.hybrid, [primary, secondary], _stream(seed, "cross"), settings, changes)


def _stream(seed: int, purpose: str) -> Random:
    return Random(f"{whole_number('seed', seed, 0, 2**64 - 1)}/{purpose}")


def _offspring(
    operator: Callable[..., Creature],
    named: list[Named],
    rng: Random,
    settings: SettingsLike,
    changes: dict[str, Any],
) -> Creature:
    parents, chosen, _ = gather(named, settings, changes, _BREEDING)
    parent, *_ = [refuse_agent(each, "breed from") for each in parents]
    chosen = chosen.model_copy(update={"body": parent.body})
    for _ in range(_TRIES):
        child = operator(*parents, chosen, rng)
        if child.genotype != parent.genotype:
            break
    name = f"offspring of {parent.name.removeprefix('offspring of ')}"[:200]
    origin = descent([p.name for p in parents], [p.origin for p in parents])
    return Creature(child.genotype, name, body=parent.body, origin=origin)
