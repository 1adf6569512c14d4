"""Breeding in chunks, and the compact form in which a worker gets parents and gives offspring."""

import functools
import json
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from jaxgene.evolution import breed
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.member import COPY, CROSSOVER, Member, encoded_of
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.genome.encode import EncodedGenotype, read_link, read_node
from jaxgene.genome.genotype import Genotype
from jaxgene.phenotype.pack import Phenotype, from_bytes, packed
from jaxgene.settings import Settings

SIZE = 16  # offspring from one stream


def breed_chunks(
    matings: Sequence[Mating], seed: int, settings: Settings, own: Mutation | None = None
) -> list[Member]:
    born = []
    for first in range(0, len(matings), SIZE):
        rng = Random(seed + first)
        born += [breed.offspring(m, settings, rng, own) for m in matings[first : first + SIZE]]
    return born


def encode_matings(matings: Sequence[Mating]) -> tuple[list[Any], list[list[int]]]:
    """Each parent's genes and digest, without its arrays, and the matings as indices of those."""
    parents = {id(parent): parent for mating in matings for parent in mating}
    numbers = {key: i for i, key in enumerate(parents)}
    rows = [(*encoded_of(parent), packed(parent).digest) for parent in parents.values()]
    return rows, [[numbers[id(parent)] for parent in mating] for mating in matings]


def decode_child(row: Any, mating: Mating, settings: Settings) -> Member:
    """From its row of what `breed_encoded` gives."""
    operator, genes, arrays = row
    if operator == COPY:
        return breed.copy_of(mating[0])
    return Member.made(
        encoded=EncodedGenotype(*genes),
        phenotype=from_bytes(*arrays) if arrays else packed(mating[0]),
        sources=mating if operator == CROSSOVER else mating[:1],  # a cross may give way
        operator=operator,
        unchanged=not arrays,
        body=settings.body,
    )


class _Genes(dict[str, Any]):
    """Those that this worker has lately read or made, by their text. Relatives share most of
    theirs, and each keeps what has been worked out of it."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read
        self._older: dict[str, Any] = {}

    def __missing__(self, text: str) -> Any:
        gene = self[text] = self._older.get(text) or self._read(text)
        return gene

    def trim(self, most: int) -> None:
        if len(self) > most:
            self._older = self.copy()
            self.clear()


_nodes, _links = _Genes(read_node), _Genes(read_link)
_NO_ARRAY = np.zeros(0, np.float32)


def breed_encoded(values: str, seed: int, rows: list[Any], pairs: list[list[int]]) -> list[Any]:
    """`breed_chunks` in a worker. `values` are the settings as JSON."""
    settings, node, link = _settings(values), _nodes.__getitem__, _links.__getitem__
    parents = [
        Member.made(
            genotype=Genotype(radius, tuple(map(node, nodes)), tuple(map(link, links))),
            phenotype=Phenotype(_NO_ARRAY, _NO_ARRAY, digest),
        )
        for radius, nodes, links, digest in rows
    ]
    born = breed_chunks([tuple([parents[i] for i in pair]) for pair in pairs], seed, settings)
    replies = []
    for child in born:
        radius, nodes, links = EncodedGenotype.of(child.genotype)
        _nodes.update(zip(nodes, child.genotype.nodes, strict=True))
        _links.update(zip(links, child.genotype.links, strict=True))
        arrays = not child.unchanged and _arrays(child)
        replies.append((child.operator, (radius, nodes, links), arrays))
    for genes in (_nodes, _links):
        genes.trim(3 * settings.population)
    return replies


@functools.lru_cache(64)
def _settings(values: str) -> Settings:
    return Settings(**json.loads(values))


def _arrays(child: Member) -> tuple[bytes, bytes, int]:
    phenotype = child.phenotype
    return phenotype.spheres.tobytes(), phenotype.neurons.tobytes(), phenotype.digest
