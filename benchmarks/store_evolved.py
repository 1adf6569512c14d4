"""`python -m benchmarks.store_evolved RUN...` stores their last populations as `evolved`."""

import sys

import numpy as np

from benchmarks.workloads import EVOLVED
from jaxgene import Run, files
from jaxgene.genome.encode import encode

if __name__ == "__main__":
    populations = [Run(path).population() for path in sys.argv[1:]]
    encoded = encode([creature.genotype for members in populations for creature in members])
    genotypes = np.frombuffer(encoded, np.uint8)
    files.write_arrays(
        EVOLVED, {"version": 1, "population": len(populations[0]), "genotypes": genotypes}
    )
