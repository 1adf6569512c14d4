"""Fights that can be stepped, under `jit`, `vmap` and `scan`. See docs/stepping.md.

Importing this package loads no JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
