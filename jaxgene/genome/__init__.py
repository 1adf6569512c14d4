"""Genotypes and their operators. Plain Python: imports no JAX."""
