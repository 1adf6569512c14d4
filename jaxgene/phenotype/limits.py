"""Holding a grown body against a weight class, and against bounds other than its own."""

import math
from collections.abc import Collection, Iterable

from jaxgene.core.errors import one_line
from jaxgene.genome.creature import Creature
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.develop import InvalidBodyError, Sphere, grow, root_exposure, span


def mass(body: Iterable[Sphere], density: float) -> float:
    """In kg, at a `density` in kg/m^3."""
    return density * 4 / 3 * math.pi * math.fsum([s.radius * s.radius * s.radius for s in body])


def too_heavy(body: Iterable[Sphere], max_mass: float, density: float) -> bool:
    """Development cannot tell, since the density belongs to the arena."""
    return max_mass > 0 and mass(body, density) > max_mass


def weigh_in(creature: Creature, max_mass: float, density: float) -> None:
    """Raises `InvalidBodyError` if it is over that weight class."""
    if max_mass and too_heavy(body := grow(creature), max_mass, density):
        raise InvalidBodyError(
            f"{creature.name} weighs {mass(body, density):.4g} kg, over max_mass = {max_mass:g}. "
            "Shrink or remove spheres, or raise max_mass."
        )


def excesses(creature: Creature, bounds: BodySettings) -> dict[str, float]:
    """The bounds that it breaks when it grows within its own, and the values that it would need."""
    body = grow(creature)
    radii = [sphere.radius for sphere in body]
    needs = {
        "max_spheres": len(body),
        "max_neurons": sum(len(sphere.node.neurons) for sphere in body),
        "max_radius": max(radii),
        "min_radius": min(radii),
        "min_exposure": root_exposure(body, bounds) if bounds.min_exposure else 0.0,
        "max_span": span(body) if bounds.max_span else 0.0,
    }
    return {name: value for name, value in needs.items() if _breaks(name, value, bounds)}


def _breaks(name: str, value: float, bounds: BodySettings) -> bool:
    limit = getattr(bounds, name)
    return value < limit if name.startswith("min") else 0 < limit < value


def mismatches(creatures: Iterable[Creature], rivals: Collection[BodySettings]) -> list[str]:
    """A sentence on each creature that its own bounds let grow beyond both the paper's and those
    of one of its rivals."""
    paper, found = BodySettings(), []
    for creature in creatures:
        if creature.body == paper or all(bounds == creature.body for bounds in rivals):
            continue
        parts = [
            f"{name} = {value:g}, against {getattr(broken[0], name):g}"
            for name, value in excesses(creature, paper).items()
            if (broken := [bounds for bounds in rivals if _breaks(name, value, bounds)])
        ]
        if parts:
            found.append(
                f"{one_line(creature.name)} grows beyond its opponent's limits: it needs "
                f"{'; '.join(parts)}."
            )
    return found
