"""A worker's side of the nursery, and the messages between the two. Imports no JAX."""

import contextlib
import functools
import gc
import json
import marshal
import signal
import sys
from collections.abc import Sequence
from random import Random
from typing import IO

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution import breed
from jaxgene.evolution.breed import Mating
from jaxgene.evolution.member import COPY, Member, transcript_of
from jaxgene.genome.encode import Transcript
from jaxgene.phenotype.pack import NEURON_COLUMNS, SPHERE_COLUMNS, Phenotype, packed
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
            phenotype = _phenotype(*arrays) if arrays else packed(mating[0])
            fields = {"operator": operator, "unchanged": not arrays, "body": settings.body}
            transcript = Transcript(*genes)
            born.append(
                Member.made(transcript=transcript, phenotype=phenotype, sources=mating, **fields)
            )
        return born


def serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler sends it to all; the trainer acts
    gc.set_threshold(1 << 20)  # genes hold no cycles, and searching them took a third of the time
    with contextlib.suppress(EOFError, BrokenPipeError), open(1, "wb", closefd=False) as replies:
        while True:
            send(replies, _fill(receive(sys.stdin.buffer)))


def _fill(message: bytes) -> bytes:
    values, seed, rows, pairs = marshal.loads(message)
    settings = _settings(values)
    parents = [
        Member.made(transcript=Transcript(*genes), phenotype=_phenotype(b"", b"", digest))
        for *genes, digest in rows
    ]
    try:
        born = breed_litters([tuple(parents[i] for i in pair) for pair in pairs], seed, settings)
    except JaxgeneError as error:
        return marshal.dumps(str(error))
    return marshal.dumps(
        [
            (child.operator, tuple(transcript_of(child)), not child.unchanged and _arrays(child))
            for child in born
        ]
    )


@functools.lru_cache(64)
def _settings(values: str) -> Settings:
    return Settings(**json.loads(values))


def _arrays(child: Member) -> tuple[bytes, bytes, int]:
    phenotype = child.phenotype
    return phenotype.spheres.tobytes(), phenotype.neurons.tobytes(), phenotype.digest


def _phenotype(spheres: bytes, neurons: bytes, digest: int) -> Phenotype:
    return Phenotype(
        np.ndarray((len(spheres) // (4 * SPHERE_COLUMNS), SPHERE_COLUMNS), np.float32, spheres),
        np.ndarray((len(neurons) // (4 * NEURON_COLUMNS), NEURON_COLUMNS), np.float32, neurons),
        digest,
    )


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(8))
    message = pipe.read(size)
    if not 0 < size == len(message):
        raise EOFError
    return message
