"""From genotypes to bodies, brains and padded arrays. Imports no JAX."""
