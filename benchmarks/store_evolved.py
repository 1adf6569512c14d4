"""`python -m benchmarks.store_evolved RUN@G...` stores those populations as `evolved`."""

import sys

import numpy as np

from benchmarks.workloads import EVOLVED
from jaxgene.core import files
from jaxgene.core.arrays import to_npz
from jaxgene.genome.encode import EncodedGenotype, encode
from jaxgene.store.names import find_generation

if __name__ == "__main__":
    populations = [
        run.population(generation) for run, generation in map(find_generation, sys.argv[1:])
    ]
    encoded = encode(EncodedGenotype.of(c.genotype) for members in populations for c in members)
    genotypes = np.frombuffer(encoded, np.uint8)
    arrays = {"version": 1, "population": len(populations[0]), "genotypes": genotypes}
    files.write(EVOLVED, to_npz(arrays))
