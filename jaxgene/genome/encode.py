"""Whole populations as compact bytes, for checkpoints and history.

The bytes are JSON: a table of the distinct nodes, one of the distinct links, and each genotype as
indices into them. Genes are lists in the field order of `genotype`'s tuples.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic_core import from_json, to_json

from jaxgene.genome.genotype import Genotype, Input, Link, Neuron, Node


class EncodedGenotype(NamedTuple):
    """A genotype with each gene as its JSON, which is cheap to hold, send and store."""

    root_radius: float
    nodes: tuple[str, ...]
    links: tuple[str, ...]

    @classmethod
    def of(cls, genotype: Genotype) -> Self:
        radius, nodes, links = genotype
        return cls(radius, tuple([n.text for n in nodes]), tuple([k.text for k in links]))

    def read(self) -> Genotype:
        nodes, links = tuple(map(read_node, self.nodes)), tuple(map(read_link, self.links))
        return Genotype(self.root_radius, nodes, links)


def link_id(text: str) -> str:
    return text[2 : text.index('"', 2)]


def read_node(text: str) -> Node:
    node = _node(from_json(text))
    vars(node)["text"] = text
    return node


def read_link(text: str) -> Link:
    link = Link(*from_json(text))
    vars(link)["text"] = text
    return link


def encode(genotypes: Iterable[EncodedGenotype]) -> bytes:
    nodes, links = (defaultdict[str, int](itertools.count().__next__) for _ in range(2))
    node, link = nodes.__getitem__, links.__getitem__
    members = [(radius, [*map(node, own)], [*map(link, more)]) for radius, own, more in genotypes]
    tables = f'"nodes":[{",".join(nodes)}],"links":[{",".join(links)}]'
    return b"".join([b"{", tables.encode(), b',"genotypes":', to_json(members), b"}"])


def decode(data: bytes) -> list[Genotype]:
    tables = from_json(data)
    nodes, links = list(map(_node, tables["nodes"])), [Link(*link) for link in tables["links"]]
    return [
        Genotype(radius, tuple(nodes[i] for i in own_nodes), tuple(links[i] for i in own_links))
        for radius, own_nodes, own_links in tables["genotypes"]
    ]


def _node(fields: list) -> Node:
    name, limit, neurons, motor, spinal = fields
    return Node(name, limit, tuple(map(_neuron, neurons)), motor and Input(*motor), _inputs(spinal))


def _neuron(fields: list) -> Neuron:
    name, kind, inputs, parameters, channel = fields
    return Neuron(name, kind, _inputs(inputs), tuple(parameters), channel)


def _inputs(sources: list) -> tuple[Input, ...]:
    return tuple(map(Input._make, sources))
