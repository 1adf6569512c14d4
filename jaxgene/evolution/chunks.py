"""Breeding in chunks, and the compact form in which a worker gets parents and gives offspring."""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from random import Random
from typing import Any

from jaxgene.evolution import breed
from jaxgene.evolution.births import COPY, CROSSOVER, Birth
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.genome.encode import EncodedGenotype, read_link, read_node
from jaxgene.genome.genotype import Genotype
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.settings import Settings

SIZE = 16  # offspring from one stream


def breed_chunks(
    matings: Sequence[Mating], seed: int, settings: Settings, own: Mutation | None = None
) -> list[Birth]:
    born = []
    for first in range(0, len(matings), SIZE):
        rng = Random(seed + first)
        born += [breed.offspring(m, settings, rng, own) for m in matings[first : first + SIZE]]
    return born


def encode_matings(matings: Sequence[Mating]) -> tuple[dict[int, Any], list[list[int]]]:
    """Each parent's genes and digest, without its arrays, and the matings as keys of those."""
    rows = {id(p): (*p.encoded, packed(p).digest) for mating in matings for p in mating}
    return rows, [list(map(id, mating)) for mating in matings]


def decode(rows: list[Any], matings: Sequence[Mating], settings: Settings) -> Iterator[Birth]:
    """From what `breed_encoded` gives."""
    for (operator, genes, fields), mating in zip(rows, matings, strict=True):
        if operator == COPY:
            yield breed.copy_of(mating[0])
            continue
        phenotype = Phenotype(*fields) if fields else packed(mating[0])
        child = breed.grown(tuple.__new__(EncodedGenotype, genes), phenotype, settings)
        parents = mating if operator == CROSSOVER else mating[:1]  # a cross may give way
        yield Birth(child, operator, not fields, parents)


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
_fields_of = attrgetter(*Phenotype.__match_args__[:-1])


def breed_encoded(
    values: str, seed: int, rows: dict[int, Any], pairs: list[list[int]]
) -> list[Any]:
    """`breed_chunks` in a worker. `values` are the settings as JSON."""
    settings, node, link = _settings(values), _nodes.__getitem__, _links.__getitem__
    parents = {
        key: breed.grown(
            Genotype(radius, tuple(map(node, nodes)), tuple(map(link, links))),
            Phenotype(b"", b"", digest, 0, 0, b""),
            settings,
        )
        for key, (radius, nodes, links, digest) in rows.items()
    }
    matings, replies = [tuple([parents[key] for key in pair]) for pair in pairs], []
    for child, operator, unchanged, _, _ in breed_chunks(matings, seed, settings):
        radius, nodes, links = EncodedGenotype.of(genotype := child.genotype)
        _nodes.update(zip(nodes, genotype.nodes, strict=True))
        _links.update(zip(links, genotype.links, strict=True))
        replies.append(
            (operator, (radius, nodes, links), not unchanged and _fields_of(packed(child)))
        )
    for genes in (_nodes, _links):
        genes.trim(3 * max(settings.population, 4096))
    return replies


@functools.lru_cache(64)
def _settings(values: str) -> Settings:
    return Settings(**json.loads(values))
