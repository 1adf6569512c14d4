"""Evolve the bodies and brains of 3D sphere creatures by one-on-one combat.

`__init__.pyi` lists the public API. Importing the package starts nothing and loads no JAX.
"""

from typing import Any

import lazy_loader

__version__ = "0.1.0"
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_REMOVED = {
    "Contest": "A fitness function gets a Turn, and a scheme is written as a strategy.",
    "prepare": "Nothing needs it any more, so delete the call.",
}


def __getattr__(name: str) -> Any:
    if name in _REMOVED:  # `from jaxgene import` would drop the message of an AttributeError
        raise ImportError(f"jaxgene.{name} is gone. {_REMOVED[name]} CHANGELOG.md has the upgrade.")
    return _load(name)
