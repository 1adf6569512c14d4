"""The creatures and pairings that the benchmark fights."""

import contextlib
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from jaxgene.core.arrays import read_arrays
from jaxgene.games import starts
from jaxgene.genome.create import random_genotype
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import decode
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.mutate import MutationSettings, mutate
from jaxgene.genome.settings import MAX_SPHERES, BodySettings
from jaxgene.phenotype.develop import InvalidBodyError, develop
from jaxgene.phenotype.pack import Phenotype, pack, packed
from jaxgene.settings import Settings

ANY_SIZE = Settings(fight_seconds=5, max_spheres=MAX_SPHERES)  # for `of_all_sizes`
NAMES = ("8+8", "16+16", "evolved")
EVOLVED = Path(__file__).with_name("evolved.npz")
GROWTH = MutationSettings(add_node=0.4, add_link=0.4)


class Workload(NamedTuple):
    creatures: list[Phenotype]
    seats: np.ndarray
    starts: np.ndarray

    def first(self, count: int) -> "Workload":
        return Workload(self.creatures, self.seats[:count], self.starts[:count])


def genotype_of_size(size: int, rng: Random) -> Genotype:
    """A random valid genotype of just that many spheres, grown by mutation."""
    body = BodySettings(max_spheres=size)
    while True:
        genotype, spheres = random_genotype(rng, body), 0
        for _ in range(300):
            mutant = mutate(genotype, rng, body, GROWTH)
            with contextlib.suppress(InvalidBodyError):
                if (grown := len(develop(mutant, body))) >= spheres:
                    genotype, spheres = mutant, grown
            if spheres == size:
                return genotype


def creatures_of_size(size: int, count: int, seed: int = 0) -> list[Phenotype]:
    rng, body = Random(seed), BodySettings(max_spheres=size)
    return [pack(develop(genotype_of_size(size, rng), body)) for _ in range(count)]


def evolved() -> tuple[list[Creature], int]:
    """The last generations of five runs, and how many creatures each has."""
    stored = read_arrays(EVOLVED, 1)
    return list(map(Creature, decode(stored["genotypes"].tobytes()))), int(stored["population"])


def build(name: str, fights: int) -> Workload:
    """Random pairings, each from a start of its own. Evolved creatures meet those of their run."""
    rng = np.random.default_rng(0)
    if name == "evolved":
        members, group = evolved()
        creatures = list(map(packed, members))
    else:
        creatures, group = creatures_of_size(int(name.partition("+")[0]), 64), 64
    draws = rng.integers((len(creatures) // group, group, group), size=(fights, 3))
    seats = draws[:, :1] * group + draws[:, 1:]
    return Workload(creatures, seats, starts.series(seats[:1], fights, 0, 15.0, False)[1])


def creatures_of_all_sizes(each: int, seed: int) -> list[Phenotype]:
    """`each` of every size from 2 to 32, taken from random genotypes as mutation grows them."""
    rng, body = Random(seed), BodySettings(max_spheres=MAX_SPHERES)
    wanted, found = Counter(dict.fromkeys(range(2, MAX_SPHERES + 1), each)), []
    while wanted.total():
        genotype, size = random_genotype(rng, body), 0
        for _ in range(300):
            mutant = mutate(genotype, rng, body, GROWTH)
            with contextlib.suppress(InvalidBodyError):
                spheres = develop(mutant, body)
                if len(spheres) > size and wanted[len(spheres)]:
                    wanted[len(spheres)] -= 1
                    found.append(pack(spheres))
                if len(spheres) >= size:
                    genotype, size = mutant, len(spheres)
            if size >= max(+wanted, default=0):
                break
    return found


def of_all_sizes(fights: int, each: int, seed: int) -> Workload:
    creatures = creatures_of_all_sizes(each, seed)
    seats = np.random.default_rng(seed).integers(len(creatures), size=(fights, 2))
    return Workload(creatures, seats, starts.series(seats[:1], fights, seed, 15.0, False)[1])
