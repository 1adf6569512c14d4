"""Trees of arrays in which each field declares its type and its shape. Imports no JAX."""

import dataclasses
import typing
from collections.abc import Callable
from typing import Any, Self

import numpy as np

FLOAT, INT, BOOL = np.dtype(np.float32), np.dtype(np.int32), np.dtype(bool)


def array(dtype: np.dtype, *shape: int | str, **metadata: Any) -> Any:
    return dataclasses.field(metadata={"dtype": dtype, "shape": shape, **metadata})


@typing.dataclass_transform(frozen_default=True, field_specifiers=(array,))
class Arrays:
    """A frozen dataclass that JAX takes for a tree, as `flax.struct` makes them. Importing Flax
    would cost every command 0.3 s and 6 MB, so only `sim/stepping.py` tells it of these."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True)(cls)

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    def map(self, function: Callable[[Any], Any]) -> Self:
        """With `function` of each field."""
        return type(self)(*map(function, vars(self).values()))
