"""Development: following a genotype's links to grow a body."""

import itertools
import logging
import math
from collections.abc import Iterable
from typing import NamedTuple

from jaxgene.core.errors import JaxgeneError, one_line
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype, Link, Node
from jaxgene.genome.settings import (
    MAX_GENOTYPE_NEURONS,
    MAX_LINKS,
    MAX_NODE_NEURONS,
    MAX_NODES,
    MAX_SPHERES,
    BodySettings,
)
from jaxgene.phenotype.exposure import exposure

log = logging.getLogger(__name__)
Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # w first
_IDENTITY = (1.0, 0.0, 0.0, 0.0)
_SLACK = 1e-9  # m, of rounding


class InvalidBodyError(JaxgeneError):
    """The genotype develops into a body that the rules forbid."""


class Sphere(NamedTuple):
    """One sphere, posed with every joint at angle 0 and the root at the origin."""

    node: Node
    parent: int  # -1 for the root
    path: tuple[str, ...]  # the IDs of the links followed from the root
    budget: int  # how many more ordinary links may be followed
    radius: float
    mount: Quaternion  # its frame in its parent's; z is the axle, pointing away from the parent
    position: Vector
    orientation: Quaternion
    link: Link | None = None  # that led to it


def develop(genotype: Genotype, settings: BodySettings) -> tuple[Sphere, ...]:
    """The body's spheres, breadth first. Raises `InvalidBodyError` as soon as a rule is broken."""
    _check_size(genotype)
    spheres = tuple(_grow_body(genotype, settings, settings.max_spheres))
    if sum([len(sphere.node.neurons) for sphere in spheres]) > settings.max_neurons:
        raise InvalidBodyError(
            f"the brain grows past max_neurons = {settings.max_neurons}. "
            "Remove neurons, or raise it."
        )
    if (
        settings.min_exposure
        and (share := root_exposure(spheres, settings)) < settings.min_exposure
    ):
        raise InvalidBodyError(
            f"the root is open from {share:g} of all directions, under min_exposure = "
            f"{settings.min_exposure:g}. Move or shrink the spheres around it, or lower that."
        )
    if settings.max_span and (length := span(spheres)) > settings.max_span:
        raise InvalidBodyError(
            f"the body spans {length:.4g} m, over max_span = {settings.max_span:g}. Shorten a "
            "limb, or raise that."
        )
    return spheres


def span(body: tuple[Sphere, ...]) -> float:
    """Metres between its two farthest points."""
    pairs = itertools.combinations_with_replacement(body, 2)
    return max([math.dist(a.position, b.position) + a.radius + b.radius for a, b in pairs])


def root_exposure(body: tuple[Sphere, ...], settings: BodySettings) -> float:
    """The share of directions from which a smallest sphere could touch it."""
    return exposure([(sphere.radius, sphere.position) for sphere in body], settings.min_radius)


def _grow_body(
    genotype: Genotype, bounds: BodySettings, max_spheres: int, checked: bool = True
) -> list[Sphere]:
    """Much of a generation's host time goes here."""
    nodes = {node.id: node for node in genotype.nodes}
    outgoing: dict[str, list[Link]] = {name: [] for name in nodes}
    for link in genotype.links:
        outgoing[link.parent].append(link)

    least, most, root = bounds.min_radius, bounds.max_radius, genotype.nodes[0]
    radius = min(max(genotype.root_radius, least), most)
    body = [Sphere(root, -1, (), root.limit, radius, _IDENTITY, (0, 0, 0), _IDENTITY)]
    for index, parent in enumerate(body):  # the list grows as it is read
        node, _, path, left, reach, _, (px, py, pz), frame, _ = parent
        for link in outgoing[node.id]:
            name, _, child, radius, scale, _, _, _, extremity, _ = link
            if (left != 0 or name in path) if extremity else left <= 0:
                continue
            if len(body) == max_spheres and not checked:
                return body
            if len(body) == max_spheres:
                raise InvalidBodyError(
                    f"the body grows past max_spheres = {max_spheres}. Lower a node's limit, "
                    "remove a link, or raise max_spheres."
                )
            if name in path:
                radius = math.prod([scale] * path.count(name), start=radius)  # `**` varies
            radius = least if radius < least else most if radius > most else radius
            w, x, y, z = orientation = _multiply(frame, link.mount)
            length, own = reach + radius, (*path, name)
            position = (
                px + length * 2 * (x * z + w * y),
                py + length * 2 * (y * z - w * x),
                pz + length * (1 - 2 * (x * x + y * y)),
            )
            if checked:
                _check_room(body, own, position, radius)
            budget = nodes[child].limit if extremity else min(nodes[child].limit, left - 1)
            fields = (
                nodes[child],
                index,
                own,
                budget,
                radius,
                link.mount,
                position,
                orientation,
                link,
            )
            body.append(tuple.__new__(Sphere, fields))
    return body


def grow(creature: Creature) -> tuple[Sphere, ...]:
    """`develop`, under its own bounds and with its name in any error."""
    try:
        return develop(creature.genotype, creature.body)
    except InvalidBodyError as error:
        raise InvalidBodyError(f"{creature.name}: {error}") from None


def sketch(creature: Creature) -> tuple[Sphere, ...]:
    """As it would grow if no rule forbade it, up to the most spheres that any body can have."""
    return tuple(_grow_body(creature.genotype, creature.body, MAX_SPHERES, checked=False))


def overlaps(body: tuple[Sphere, ...]) -> dict[tuple[int, int], float]:
    """Each two spheres that overlap, and by how many metres."""
    depths = {
        (i, j): a.radius + b.radius - math.dist(a.position, b.position)
        for (i, a), (j, b) in itertools.combinations(enumerate(body), 2)
    }
    return {pair: depth for pair, depth in depths.items() if depth > _SLACK}


def warn_of_clamping(creatures: Iterable[Creature]) -> None:
    """Name the first that has a gene for a radius beyond its bounds, and so grows otherwise."""
    for creature in creatures:
        genotype = creature.genotype
        least, most = creature.body.min_radius, creature.body.max_radius
        radii = {"": genotype.root_radius} | {link.id: link.radius for link in genotype.links}
        beyond = {name: r for name, r in radii.items() if not least <= r <= most}
        for sphere in grow(creature) if beyond else ():
            if radius := beyond.get(sphere.path[-1] if sphere.path else ""):
                log.warning(
                    "%s: a radius of %g m grows as %g m, between min_radius %g and max_radius %g.",
                    *(one_line(creature.name), radius, sphere.radius, least, most),
                )
                return


def _check_size(genotype: Genotype) -> None:
    """Whatever evolves must fit in a creature file."""
    neurons = [len(node.neurons) for node in genotype.nodes]
    if (
        len(neurons) > MAX_NODES
        or len(genotype.links) > MAX_LINKS
        or max(neurons) > MAX_NODE_NEURONS
        or sum(neurons) > MAX_GENOTYPE_NEURONS
    ):
        raise InvalidBodyError(
            f"a genotype holds at most {MAX_NODES} nodes, {MAX_LINKS} links and "
            f"{MAX_GENOTYPE_NEURONS} neurons, {MAX_NODE_NEURONS} of them in one node. Remove some."
        )


def _check_room(body: list[Sphere], path: tuple[str, ...], centre: Vector, radius: float) -> None:
    for other in body:
        if math.dist(other.position, centre) < other.radius + radius - _SLACK:
            raise InvalidBodyError(
                f"the sphere at {'/'.join(path)} overlaps the one at "
                f"{'/'.join(other.path) or 'the root'}. Shrink one, or move its link."
            )


def _multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )
