"""Development: following a genotype's links to grow a body."""

import functools
import math
from typing import NamedTuple

from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype, Link, Node
from jaxgene.genome.settings import (
    MAX_GENOTYPE_NEURONS,
    MAX_LINKS,
    MAX_NODE_NEURONS,
    MAX_NODES,
    BodySettings,
)

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # w first
_IDENTITY = (1.0, 0.0, 0.0, 0.0)
_REMEMBERED_BODIES = 4096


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


class _Bounds(NamedTuple):
    max_spheres: int
    min_radius: float
    max_radius: float


def develop(genotype: Genotype, settings: BodySettings) -> tuple[Sphere, ...]:
    """The body's spheres, breadth first. Raises `InvalidBodyError` as soon as a rule is broken."""
    _check_size(genotype)
    nodes = {node.id: node for node in genotype.nodes}
    limits = tuple([(node.id, node.limit) for node in genotype.nodes])
    bounds = _Bounds(settings.max_spheres, settings.min_radius, settings.max_radius)
    body = _grow_body(genotype.root_radius, limits, genotype.links, bounds)
    spheres = [Sphere(nodes[sphere.node.id], *sphere[1:]) for sphere in body]
    if sum(len(sphere.node.neurons) for sphere in spheres) > settings.max_neurons:
        raise InvalidBodyError(
            f"the brain grows past max_neurons = {settings.max_neurons}. "
            "Remove neurons, or raise it."
        )
    return tuple(spheres)


@functools.lru_cache(_REMEMBERED_BODIES)
def _grow_body(
    root_radius: float,
    limits: tuple[tuple[str, int], ...],
    links: tuple[Link, ...],
    bounds: _Bounds,
) -> list[Sphere]:
    """Its nodes have no brain, so that a child with another brain gets its parent's body."""
    nodes = {name: Node(name, limit) for name, limit in limits}
    outgoing: dict[str, list[Link]] = {name: [] for name in nodes}
    for link in links:
        outgoing[link.parent].append(link)

    root = nodes[limits[0][0]]
    radius = min(max(root_radius, bounds.min_radius), bounds.max_radius)
    spheres = [Sphere(root, -1, (), root.limit, radius, _IDENTITY, (0, 0, 0), _IDENTITY)]
    for index, parent in enumerate(spheres):  # the list grows as it is read
        for link in outgoing[parent.node.id]:
            node = nodes[link.child]
            if link.extremity and parent.budget == 0 and link.id not in parent.path:
                _add(spheres, _attach(parent, index, link, node, node.limit, bounds), bounds)
            elif not link.extremity and parent.budget > 0:
                budget = min(node.limit, parent.budget - 1)
                _add(spheres, _attach(parent, index, link, node, budget, bounds), bounds)
    return spheres


def grow(creature: Creature) -> tuple[Sphere, ...]:
    """`develop`, under its own bounds and with its name in any error."""
    try:
        return develop(creature.genotype, creature.body)
    except InvalidBodyError as error:
        raise InvalidBodyError(f"{creature.name}: {error}") from None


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


def _attach(
    parent: Sphere, index: int, link: Link, node: Node, budget: int, settings: _Bounds
) -> Sphere:
    radius = math.prod([link.scale] * parent.path.count(link.id), start=link.radius)  # `**` varies
    radius = min(max(radius, settings.min_radius), settings.max_radius)
    mount = link.mount
    w, x, y, z = orientation = _multiply(parent.orientation, mount)
    length = parent.radius + radius
    px, py, pz = parent.position
    position = (
        px + length * 2 * (x * z + w * y),
        py + length * 2 * (y * z - w * x),
        pz + length * (1 - 2 * (x * x + y * y)),
    )
    path = (*parent.path, link.id)
    return Sphere(node, index, path, budget, radius, mount, position, orientation)


def _add(spheres: list[Sphere], new: Sphere, settings: _Bounds) -> None:
    if len(spheres) == settings.max_spheres:
        raise InvalidBodyError(
            f"the body grows past max_spheres = {settings.max_spheres}. Lower a node's limit, "
            "remove a link, or raise max_spheres."
        )
    for other in spheres:
        if math.dist(other.position, new.position) < other.radius + new.radius - 1e-9:
            raise InvalidBodyError(
                f"the sphere at {'/'.join(new.path)} overlaps the one at "
                f"{'/'.join(other.path) or 'the root'}. Shrink one, or move its link."
            )
    spheres.append(new)


def _multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )
