"""Whole populations as compact bytes, for checkpoints and history.

The bytes are JSON: a table of the distinct nodes, one of the distinct links, and each genotype as
indices into them. Genes are lists in the field order of `genotype`'s tuples.
"""

import json
from collections.abc import Sequence

from jaxgene.genome.genotype import Genotype, Input, Link, Neuron, Node, compact_json


def encode(genotypes: Sequence[Genotype]) -> bytes:
    nodes: dict[str, int] = {}
    links: dict[Link, int] = {}
    members = [
        (
            genotype.root_radius,
            [nodes.setdefault(node.text, len(nodes)) for node in genotype.nodes],
            [links.setdefault(link, len(links)) for link in genotype.links],
        )
        for genotype in genotypes
    ]
    rest = compact_json({"links": list(links), "genotypes": members})
    return f'{{"nodes":[{",".join(nodes)}],{rest[1:]}'.encode()


def decode(data: bytes) -> list[Genotype]:
    tables = json.loads(data)
    nodes = [
        Node(name, limit, tuple(map(_neuron, neurons)), motor and Input(*motor), _inputs(spinal))
        for name, limit, neurons, motor, spinal in tables["nodes"]
    ]
    links = [Link(*link) for link in tables["links"]]
    return [
        Genotype(radius, tuple(nodes[i] for i in own_nodes), tuple(links[i] for i in own_links))
        for radius, own_nodes, own_links in tables["genotypes"]
    ]


def _neuron(fields: list) -> Neuron:
    name, kind, inputs, parameters, channel = fields
    return Neuron(name, kind, _inputs(inputs), tuple(parameters), channel)


def _inputs(sources: list) -> tuple[Input, ...]:
    return tuple(Input(*source) for source in sources)
