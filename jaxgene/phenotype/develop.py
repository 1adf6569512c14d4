"""Development: following a genotype's links to grow a body."""

import functools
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
_REMEMBERED_BODIES = 4096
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


# A `Sphere` as a plain tuple, with its node's ID. Most of a generation's host time goes here.
_Placed = tuple[str, int, tuple[str, ...], int, float, Quaternion, Vector, Quaternion]


def develop(genotype: Genotype, settings: BodySettings) -> tuple[Sphere, ...]:
    """The body's spheres, breadth first. Raises `InvalidBodyError` as soon as a rule is broken."""
    _check_size(genotype)
    nodes = {node.id: node for node in genotype.nodes}
    limits = tuple([node[:2] for node in genotype.nodes])
    bounds = (settings.max_spheres, settings.min_radius, settings.max_radius)
    body = _grow_body(genotype.root_radius, limits, genotype.links, *bounds)
    if sum([len(nodes[placed[0]].neurons) for placed in body]) > settings.max_neurons:
        raise InvalidBodyError(
            f"the brain grows past max_neurons = {settings.max_neurons}. "
            "Remove neurons, or raise it."
        )
    spheres = tuple([tuple.__new__(Sphere, (nodes[placed[0]], *placed[1:])) for placed in body])
    if (
        settings.min_exposure
        and (share := root_exposure(spheres, settings)) < settings.min_exposure
    ):
        raise InvalidBodyError(
            f"the root is open from {share:g} of all directions, under min_exposure = "
            f"{settings.min_exposure:g}. Move or shrink the spheres around it, or lower that."
        )
    return spheres


def root_exposure(body: tuple[Sphere, ...], settings: BodySettings) -> float:
    """The share of directions from which a smallest sphere could touch it."""
    return exposure([(sphere.radius, sphere.position) for sphere in body], settings.min_radius)


@functools.lru_cache(_REMEMBERED_BODIES)
def _grow_body(
    root_radius: float,
    node_limits: tuple[tuple[str, int], ...],
    links: tuple[Link, ...],
    max_spheres: int,
    least: float,
    most: float,
    checked: bool = True,
) -> list[_Placed]:
    """It is given no brain, so that a child with another brain gets its parent's body."""
    limits = dict(node_limits)
    outgoing: dict[str, list[Link]] = {name: [] for name in limits}
    for link in links:
        outgoing[link.parent].append(link)

    (root, limit), radius = node_limits[0], min(max(root_radius, least), most)
    body: list[_Placed] = [(root, -1, (), limit, radius, _IDENTITY, (0, 0, 0), _IDENTITY)]
    for index, parent in enumerate(body):  # the list grows as it is read
        node, _, path, left, reach, _, (px, py, pz), frame = parent
        for link in outgoing[node]:
            name, _, child, radius, scale, _, _, _, extremity = link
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
            budget = limits[child] if extremity else min(limits[child], left - 1)
            body.append((child, index, own, budget, radius, link.mount, position, orientation))
    return body


def grow(creature: Creature) -> tuple[Sphere, ...]:
    """`develop`, under its own bounds and with its name in any error."""
    try:
        return develop(creature.genotype, creature.body)
    except InvalidBodyError as error:
        raise InvalidBodyError(f"{creature.name}: {error}") from None


def sketch(creature: Creature) -> tuple[Sphere, ...]:
    """As it would grow if no rule forbade it, up to the most spheres that any body can have."""
    genotype, bounds = creature.genotype, (creature.body.min_radius, creature.body.max_radius)
    nodes, limits = {n.id: n for n in genotype.nodes}, tuple(n[:2] for n in genotype.nodes)
    body = _grow_body(genotype.root_radius, limits, genotype.links, MAX_SPHERES, *bounds, False)
    return tuple(Sphere(nodes[placed[0]], *placed[1:]) for placed in body)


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
        least, most, genotype = (
            creature.body.min_radius,
            creature.body.max_radius,
            creature.genotype,
        )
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


def _check_room(body: list[_Placed], path: tuple[str, ...], centre: Vector, radius: float) -> None:
    for _, _, other, _, reach, _, position, _ in body:
        if math.dist(position, centre) < reach + radius - _SLACK:
            raise InvalidBodyError(
                f"the sphere at {'/'.join(path)} overlaps the one at "
                f"{'/'.join(other) or 'the root'}. Shrink one, or move its link."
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
