"""What the games are: how their fights start, and how they are scored. Imports no JAX."""
