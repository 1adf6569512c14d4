"""Holding a grown body against bounds other than its own."""

from collections.abc import Collection, Iterable

from jaxgene.core.errors import one_line
from jaxgene.genome.creature import Creature
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.develop import grow, root_exposure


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
    }
    return {name: value for name, value in needs.items() if _breaks(name, value, bounds)}


def _breaks(name: str, value: float, bounds: BodySettings) -> bool:
    limit = getattr(bounds, name)
    return value < limit if name.startswith("min") else value > limit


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
