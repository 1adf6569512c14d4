"""Breeding in chunks, and the compact form in which a worker gets parents and gives offspring."""

import functools
import json
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from random import Random
from typing import Any

from jaxgene.evolution import breed
from jaxgene.evolution.births import COPY, CROSSOVER, Birth
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import EncodedGenotype, lines, read_link, read_node
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.pack import Phenotype, grown, packed
from jaxgene.settings import Settings

SIZE = 16  # offspring from one stream
_REMEMBERED_GENES = 8192  # of each kind, in a worker


_KNOWN = attrgetter("digest", "body_key")


def breed_chunks(
    matings: Iterable[Mating], seed: int, settings: Settings, own: Mutation | None = None
) -> Iterator[Birth]:
    for k, mating in enumerate(matings):
        if k % SIZE == 0:
            rng = Random(seed + k)
        yield breed.offspring(mating, settings, rng, own)


def encode_matings(matings: Sequence[Mating]) -> list[list[tuple]]:
    """Each parent's genes, digest and body, without its arrays."""
    return [[(*parent.encoded, *_KNOWN(packed(parent))) for parent in mating] for mating in matings]


def decode(rows: list[Any], matings: Sequence[Mating], body: BodySettings) -> Iterator[Birth]:
    """From what `breed_encoded` gives."""
    new = tuple.__new__  # which takes a third of the time of a named tuple's own
    for (operator, radius, nodes, links, fields), mating in zip(rows, matings, strict=True):
        if operator == COPY:
            yield breed.copy_of(mating[0])
            continue
        _, same_nodes, same_links = mating[0].encoded if mating else (0, b"", b"")
        genes = new(
            EncodedGenotype, (radius, nodes or same_nodes, same_links if links is None else links)
        )
        child = grown(genes, Phenotype(*fields) if fields else packed(mating[0]), body)
        parents = mating if operator == CROSSOVER else mating[:1]  # a cross may give way
        yield new(Birth, (child, operator, not fields, parents, -1))


# Relatives share most of their genes, and each gene keeps what has been worked out of it.
_node = functools.lru_cache(_REMEMBERED_GENES)(read_node)
_link = functools.lru_cache(_REMEMBERED_GENES)(read_link)
_fields_of = attrgetter(*Phenotype.__match_args__[:-1])


def breed_encoded(values: str, seed: int, encoded: list[list[tuple]]) -> list[Any]:
    """`breed_chunks` in a worker. `values` are the settings as JSON. What a child has unchanged
    from its primary parent is not sent back."""
    settings, replies = _settings(values), []

    @functools.cache
    def parent(row: tuple) -> Creature:
        radius, nodes, links, digest, body_key = row
        genes = tuple(map(_node, nodes.split(b"\n"))), tuple(map(_link, links.splitlines()))
        return grown(
            Genotype(radius, *genes), Phenotype(b"", b"", digest, 0, 0, body_key), settings.body
        )

    matings = (tuple(map(parent, rows)) for rows in encoded)
    for child, operator, unchanged, parents, _ in breed_chunks(matings, seed, settings):
        radius, nodes, links = child.genotype
        _, same_nodes, same_links = parents[0].genotype if parents else (0, None, None)
        replies.append(
            (
                *(operator, radius),
                None if nodes == same_nodes else lines(nodes),
                None if links == same_links else lines(links),
                not unchanged and _fields_of(packed(child)),
            )
        )
    return replies


@functools.lru_cache(64)
def _settings(values: str) -> Settings:
    return Settings(**json.loads(values))
