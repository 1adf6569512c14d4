"""`python -m experiments.stress`: a million five-second fights of random bodies, on the kernel."""

import argparse
import contextlib
from collections import Counter
from random import Random

import numpy as np

from benchmarks.workloads import GROWTH, Workload
from jaxgene import Settings
from jaxgene.games import starts
from jaxgene.genome.create import random_genotype
from jaxgene.genome.mutate import mutate
from jaxgene.genome.settings import MAX_SPHERES, BodySettings
from jaxgene.phenotype.develop import InvalidBodyError, develop
from jaxgene.phenotype.pack import Phenotype, pack
from jaxgene.sim import open_arena
from jaxgene.sim.kernel.backend import KernelBackend

SETTINGS = Settings(fight_seconds=5, max_spheres=MAX_SPHERES)
_ROUND, _EACH = 20_000, 8  # fights that share creatures, and how many there are of each size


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


def workload(fights: int, each: int, seed: int) -> Workload:
    creatures = creatures_of_all_sizes(each, seed)
    seats = np.random.default_rng(seed).integers(len(creatures), size=(fights, 2))
    return Workload(creatures, seats, starts.series(seats[:1], fights, seed, 15.0, False)[1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.stress", description=__doc__)
    parser.add_argument("--fights", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int)
    options, counts, deepest = parser.parse_args(), Counter[str](), 0.0
    arena = open_arena(SETTINGS.rules, "kernel", options.threads)
    assert isinstance(arena.backend, KernelBackend)
    for seed, first in enumerate(range(0, options.fights, _ROUND)):
        batch = arena.place(*workload(min(_ROUND, options.fights - first), _EACH, seed))
        reports = arena.backend.reports(batch)
        verdicts, depth = reports["verdicts"], reports["tally"]["deepest"]
        unsettled = np.array([stance.broken for stance in arena.settle(batch.creatures)])
        counts.update(
            fights=len(reports),
            creatures=len(batch.creatures),
            invalid=int((verdicts["broken"] | unsettled[batch.seats]).any(axis=1).sum()),
            dropped_contacts=int(verdicts["overflow"].sum()),
            over_a_quarter_deep=int((depth > 0.25).sum()),
            over_half_deep=int((depth >= 0.5).sum()),
            split=int((reports["tally"]["substeps"] > verdicts["steps"][:, 0]).sum()),
        )
        deepest = max(deepest, float(depth.max()))
        listed = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.items())
        print(f"{listed}; deepest {deepest:.2f} radii", flush=True)


if __name__ == "__main__":
    main()
