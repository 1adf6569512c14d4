"""Fights in plain JAX: the readable reference, the path for TPUs, and the host of Brax.

Functions here take one fight, or one creature, and `jax.vmap` does the rest.
"""
