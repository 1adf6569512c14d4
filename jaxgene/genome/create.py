"""Random genes, and the small random graphs of a first population."""

import math
from collections.abc import Sequence
from random import Random

from jaxgene.genome.genotype import ROOT_ID, Genotype, Input, Link, Neuron, Node
from jaxgene.genome.neurons import NEURON_TYPES, SPINAL_CHANNELS
from jaxgene.genome.reflex_genes import with_random_reflexes
from jaxgene.genome.repertoire import PAPER, Repertoire
from jaxgene.genome.settings import BodySettings
from jaxgene.genome.wiring import collect_garbage

MAX_EVOLVED_LIMIT = 8


def new_id(rng: Random) -> str:
    """40 random bits, so that no counter is shared and genes of different runs do not clash."""
    return f"{rng.getrandbits(40):010x}"


def tidy(value: float) -> float:
    """Genes keep four decimals, which keeps creature files short and readable."""
    return round(value, 4) + 0.0


def unwired(rng: Random) -> Input:
    """An input with no source. Garbage collection gives it a random valid one."""
    return Input("", tidy(rng.choice((-1, 1)) * rng.uniform(0.3, 2.0)))


def random_neuron(rng: Random, kinds: Sequence[str]) -> Neuron:
    kind = rng.choice(kinds)
    spec = NEURON_TYPES[kind]
    return Neuron(
        new_id(rng),
        kind,
        tuple(unwired(rng) for _ in range(spec.inputs)),
        tuple(tidy(rng.uniform(p.low, p.high)) for p in spec.parameters),
        rng.randrange(SPINAL_CHANNELS) if kind == "spinal" else 0,
    )


def random_node(rng: Random, parts: Repertoire, node_id: str | None = None) -> Node:
    if parts.reflexes:
        return Node(node_id or new_id(rng), rng.randint(1, 3))
    return Node(
        node_id or new_id(rng),
        limit=rng.randint(1, 3),
        neurons=tuple(random_neuron(rng, parts.types) for _ in range(rng.randint(0, 3))),
        motor=unwired(rng),
        spinal=tuple(unwired(rng) for _ in range(SPINAL_CHANNELS)),
    )


def random_link(rng: Random, parent: str, child: str, body: BodySettings) -> Link:
    return Link(
        new_id(rng),
        parent,
        child,
        radius=tidy(rng.uniform(body.min_radius, body.max_radius)),
        scale=tidy(rng.uniform(0.75, 1.25)),
        polar=tidy(math.acos(rng.uniform(-0.7, 1.0))),  # the parent's own parent sits at pi
        azimuth=tidy(rng.uniform(-math.pi, math.pi)),
        twist=tidy(rng.uniform(-math.pi, math.pi)),
        extremity=rng.random() < 0.1,
    )


def random_genotype(
    rng: Random, body: BodySettings, parts: Repertoire = PAPER, limbs: int = 0
) -> Genotype:
    """A small connected graph, or a root with so many `limbs` or one more. Its body may still be
    invalid."""
    nodes, links = _star(rng, body, parts, limbs) if limbs else _graph(rng, body, parts)
    radius = tidy(rng.uniform(body.min_radius, body.max_radius))
    genotype = collect_garbage(Genotype(radius, tuple(nodes), tuple(links)), rng, parts)
    return with_random_reflexes(genotype, rng, parts.reflexes) if parts.reflexes else genotype


def _graph(rng: Random, body: BodySettings, parts: Repertoire) -> tuple[list[Node], list[Link]]:
    nodes = [random_node(rng, parts, ROOT_ID)]
    links = []
    for _ in range(rng.randint(1, 2)):
        node = random_node(rng, parts)
        links.append(random_link(rng, rng.choice(nodes).id, node.id, body))
        nodes.append(node)
    for _ in range(rng.randint(0, 2)):
        links.append(random_link(rng, rng.choice(nodes).id, rng.choice(nodes).id, body))
    return nodes, links


def _star(
    rng: Random, body: BodySettings, parts: Repertoire, limbs: int
) -> tuple[list[Node], list[Link]]:
    """Each limb is a gently bent chain, of one of two kinds, and starts anywhere on the root."""
    root = random_node(rng, parts, ROOT_ID)._replace(limit=MAX_EVOLVED_LIMIT)
    kinds = [
        random_node(rng, parts)._replace(limit=rng.randint(1, 4)) for _ in range(rng.randint(1, 2))
    ]
    links = []
    for kind in kinds:
        link = random_link(rng, kind.id, kind.id, body)
        links.append(link._replace(polar=tidy(link.polar * rng.random())))
    for _ in range(limbs + rng.randint(0, 1)):
        link = random_link(rng, root.id, rng.choice(kinds).id, body)
        links.append(link._replace(polar=tidy(math.acos(rng.uniform(-1, 1))), extremity=False))
    return [root, *kinds], links
