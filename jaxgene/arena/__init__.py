"""Fights, whatever runs them: rules, starts, placing, outcomes and recordings. No JAX."""
