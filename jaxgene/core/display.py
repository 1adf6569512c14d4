"""Showing a thing in a notebook, without importing what draws it."""

from collections.abc import Callable
from typing import Any, ClassVar


class Displayed:
    """`jaxgene/__init__.py` sets `draw`."""

    draw: ClassVar[Callable[[Any], str]]

    def _repr_html_(self) -> str:
        return Displayed.draw(self)
