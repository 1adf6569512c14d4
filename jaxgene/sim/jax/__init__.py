"""Fights in plain JAX: the readable reference, the path for TPUs, and the host of Brax."""
