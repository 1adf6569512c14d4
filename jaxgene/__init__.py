"""Evolve the bodies and brains of 3D sphere creatures by one-on-one combat.

`__init__.pyi` lists the public API. Importing the package starts nothing and loads no JAX.
"""

import lazy_loader

from jaxgene.core.display import Displayed
from jaxgene.core.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _draw(thing: object) -> str:
    from jaxgene.view.notebook import html

    return html(thing)


Displayed.draw = _draw
