"""A worker's side of the nursery, and the messages between the two. Imports no JAX."""

import contextlib
import functools
import gc
import json
import marshal
import signal
import sys
from collections.abc import Callable, Sequence
from random import Random
from typing import IO, Any

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution import breed
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.member import COPY, CROSSOVER, Member, transcript_of
from jaxgene.genome.encode import Transcript, read_link, read_node
from jaxgene.genome.genotype import Genotype
from jaxgene.phenotype.pack import Phenotype, from_bytes, packed
from jaxgene.settings import Settings

SIZE = 16  # offspring from one stream


def breed_litters(matings: Sequence[Mating], seed: int, settings: Settings) -> list[Member]:
    born = []
    for first in range(0, len(matings), SIZE):
        rng = Random(seed + first)
        born += [breed.offspring(mating, settings, rng) for mating in matings[first : first + SIZE]]
    return born


class Order:
    """Matings for a worker. It is sent each parent's genes and digest, and no arrays."""

    def __init__(self, matings: Sequence[Mating], seed: int, settings: str) -> None:
        self._matings = matings
        parents = {id(parent): parent for mating in matings for parent in mating}
        numbers = {key: i for i, key in enumerate(parents)}
        rows = [(*transcript_of(parent), packed(parent).digest) for parent in parents.values()]
        pairs = [[numbers[id(parent)] for parent in mating] for mating in matings]
        self.message = marshal.dumps((settings, seed, rows, pairs))

    def read(self, reply: bytes, settings: Settings) -> list[Member]:
        born: list[Member] = []
        if isinstance(rows := marshal.loads(reply), str):
            raise JaxgeneError(rows)
        for mating, (operator, genes, arrays) in zip(self._matings, rows, strict=True):
            if operator == COPY:
                born.append(breed.copy_of(mating[0]))
                continue
            phenotype = from_bytes(*arrays) if arrays else packed(mating[0])
            fields = {"operator": operator, "unchanged": not arrays, "body": settings.body}
            transcript = Transcript(*genes)
            sources = mating if operator == CROSSOVER else mating[:1]  # a cross may give way
            born.append(
                Member.made(transcript=transcript, phenotype=phenotype, sources=sources, **fields)
            )
        return born


def serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler sends it to all; the trainer acts
    gc.set_threshold(1 << 20)  # genes hold no cycles, and searching them took a third of the time
    with contextlib.suppress(EOFError, BrokenPipeError), open(1, "wb", closefd=False) as replies:
        while True:
            send(replies, _fill(receive(sys.stdin.buffer)))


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


def _fill(message: bytes) -> bytes:
    values, seed, rows, pairs = marshal.loads(message)
    settings, node, link = _settings(values), _nodes.__getitem__, _links.__getitem__
    parents = [
        Member.made(
            genotype=Genotype(radius, tuple(map(node, nodes)), tuple(map(link, links))),
            phenotype=Phenotype(_NO_ARRAY, _NO_ARRAY, digest),
        )
        for radius, nodes, links, digest in rows
    ]
    try:
        born = breed_litters([tuple([parents[i] for i in pair]) for pair in pairs], seed, settings)
    except JaxgeneError as error:
        return marshal.dumps(str(error))
    replies = []
    for child in born:
        radius, nodes, links = Transcript.of(child.genotype)
        _nodes.update(zip(nodes, child.genotype.nodes, strict=True))
        _links.update(zip(links, child.genotype.links, strict=True))
        arrays = not child.unchanged and _arrays(child)
        replies.append((child.operator, (radius, nodes, links), arrays))
    for genes in (_nodes, _links):
        genes.trim(3 * settings.population)
    return marshal.dumps(replies)


@functools.lru_cache(64)
def _settings(values: str) -> Settings:
    return Settings(**json.loads(values))


def _arrays(child: Member) -> tuple[bytes, bytes, int]:
    phenotype = child.phenotype
    return phenotype.spheres.tobytes(), phenotype.neurons.tobytes(), phenotype.digest


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(8))
    message = pipe.read(size)
    if not 0 < size == len(message):
        raise EOFError
    return message
