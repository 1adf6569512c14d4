"""Whole populations as compact bytes, for checkpoints and history.

The bytes are JSON: a table of the distinct nodes, one of the distinct links, and each genotype as
indices into them. Genes are lists in the field order of `genotype`'s tuples, less any
reflexes that are empty.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic_core import from_json, to_json

from jaxgene.genome.genotype import Genotype, Input, Link, Neuron, Node


class EncodedGenotype(NamedTuple):
    """A genotype with each gene as a line of JSON, which is cheap to hold, send and store."""

    root_radius: float
    nodes: bytes
    links: bytes

    @classmethod
    def of(cls, genotype: Genotype) -> Self:
        return cls(genotype.root_radius, lines(genotype.nodes), lines(genotype.links))

    def read(self) -> Genotype:
        nodes, links = self.nodes.splitlines(), self.links.splitlines()
        return Genotype(self.root_radius, (*map(read_node, nodes),), (*map(read_link, links),))


def lines(genes: Iterable[Node | Link]) -> bytes:
    return b"\n".join([gene.text for gene in genes])


def link_ids(links: bytes) -> list[bytes]:
    return re.findall(rb'\["([^"]*)', links)


def read_node(text: bytes) -> Node:
    node = _node(from_json(text))
    vars(node)["text"] = text
    return node


def read_link(text: bytes) -> Link:
    link = _link(from_json(text))
    vars(link)["text"] = text
    return link


def encode(genotypes: Iterable[tuple[float, bytes, bytes]]) -> bytes:
    nodes, links = (defaultdict[bytes, int](itertools.count().__next__) for _ in range(2))
    node, link = nodes.__getitem__, links.__getitem__
    members = [
        (radius, [*map(node, own.split(b"\n"))], [*map(link, more.splitlines())])
        for radius, own, more in genotypes
    ]
    tables = b",".join(nodes), b",".join(links), to_json(members)
    return b'{"nodes":[%b],"links":[%b],"genotypes":%b}' % tables


def decode(data: bytes) -> list[Genotype]:
    tables = from_json(data)
    nodes, links = list(map(_node, tables["nodes"])), list(map(_link, tables["links"]))
    return [
        Genotype(radius, tuple(nodes[i] for i in own_nodes), tuple(links[i] for i in own_links))
        for radius, own_nodes, own_links in tables["genotypes"]
    ]


def _node(fields: list) -> Node:
    name, limit, neurons, motor, spinal, *layers = fields
    graph = tuple(map(_neuron, neurons)), motor and Input(*motor), _inputs(spinal)
    return Node(name, limit, *graph, *map(tuple, layers))


def _link(fields: list) -> Link:
    return Link(*fields[:9], *map(tuple, fields[9:]))  # type: ignore[call-arg]


def _neuron(fields: list) -> Neuron:
    name, kind, inputs, parameters, channel = fields
    return Neuron(name, kind, _inputs(inputs), tuple(parameters), channel)


def _inputs(sources: list) -> tuple[Input, ...]:
    return tuple(map(Input._make, sources))
