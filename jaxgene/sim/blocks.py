"""`Model` and `Data` as JAX trees, and packed into blocks of words with their arrays end to end.

A call from Python costs JAX about 5 microseconds for each array, and these have 80. Packed, a call
takes a tenth of the time, which a replay pays at every tick.
"""

import dataclasses
import functools
import math
import typing
from typing import Any

import jax
import numpy as np
from numpy.lib.stride_tricks import as_strided

from jaxgene.core.trees import INT, Arrays
from jaxgene.sim import types
from jaxgene.sim.model import Batch
from jaxgene.sim.types import Body, Brain, Data, Engine, Model, Shape, Spec

KINDS = [k for k in vars(types).values() if isinstance(k, type) and issubclass(k, Arrays)][1:]
for _kind in KINDS:
    jax.tree_util.register_dataclass(_kind)

# The fields of `Data` in each of its blocks: first those in no group, and then a group each. So a
# card need send back only the groups that are read.
_LOOSE = tuple(f.name for f in dataclasses.fields(Data) if "dtype" in f.metadata)  # type: ignore[arg-type]
DATA = (_LOOSE, *((name,) for name in Data.__match_args__[len(_LOOSE) :]))  # type: ignore[attr-defined]
RESULTS = DATA[:2]  # a call that ends its fights may leave out the others
CREATURES, FIGHTS = ("body", "brain"), ("start", "world", "game", "pitch")  # the blocks of `Model`
_ALIGNMENT = 64  # bytes; JAX gives such a block to the CPU without copying it


def specs(kind: type, engine: Engine = "kernel", outer: tuple[int, ...] = ()) -> Any:
    """An instance of `kind` with a `Spec` in place of each array."""
    values: dict[str, Any] = {}
    for field in dataclasses.fields(kind):
        shape = outer + field.metadata.get("shape", ())
        if "dtype" in field.metadata:
            values[field.name] = Spec(field.metadata["dtype"], shape)
        elif field.name == "engine":
            values[field.name] = engine
        elif "static" not in field.metadata:
            states = typing.get_args(field.type)
            group = states[engine == "brax"] if states else field.type
            values[field.name] = specs(group, engine, shape)  # type: ignore[arg-type]
    return kind(**values)


def zeros(kind: type, shape: Shape, engine: Engine) -> Any:
    """With a row for each fight."""
    return jax.tree.map(
        lambda spec: np.zeros((shape.fights, *spec.sized(*shape[2:])), spec.dtype),
        specs(kind, engine),
    )


def fill(target: Any, source: Any, rows: Any) -> None:
    """Copies a tree into some rows of another, whose padding may differ."""
    for to, values in zip(jax.tree.leaves(target), jax.tree.leaves(source), strict=True):
        common = tuple(map(slice, map(min, to.shape[1:], values.shape[1:])))
        to[rows, *common] = values[..., *common]


def expanded(batch: Batch, engine: Engine) -> Model:
    """With a row of every array for each fight."""
    fill(model := zeros(Model, batch.shape, engine), batch.unshared(), slice(None))
    return model.replace(definition=batch.model.definition)


def pack(names: tuple[str, ...], tree: Any, shape: Shape) -> np.ndarray:
    """A block of those fields of the tree, padded with zeros."""
    spare = np.zeros(4 * words(names, shape) + _ALIGNMENT, np.uint8)
    block = spare[-spare.ctypes.data % _ALIGNMENT :][: len(spare) - _ALIGNMENT].view(INT)
    if tree is not None:
        source = [getattr(tree, name) for name in names]
        fill(unpack(names, block, shape), source, slice(len(jax.tree.leaves(source)[0])))
    return block


def unpack(names: tuple[str, ...], block: np.ndarray, shape: Shape) -> list[Any]:
    """Those fields, as views of their block. Several blocks give each array a first axis more."""
    places, tree, _ = _layout(names, shape)
    views = [np.ndarray(own, dtype, block, at) for own, dtype, at in places]
    if block.ndim > 1:
        count, step = len(block), block.strides[0]
        views = [as_strided(x, (count, *x.shape), (step, *x.strides)) for x in views]
    return tree.unflatten(views)


def words(names: tuple[str, ...], shape: Shape) -> int:
    return _layout(names, shape)[2]


@functools.cache
def _layout(names: tuple[str, ...], shape: Shape) -> tuple[list[tuple], Any, int]:
    fields = vars(specs(Data)) | vars(specs(Model)) | {"body": specs(Body), "brain": specs(Brain)}
    wanted, tree = jax.tree.flatten([fields[name] for name in names])
    places, size, rows = [], 0, shape.creatures if names == CREATURES else shape.fights
    for spec in wanted:
        own = (rows, *spec.sized(shape.spheres, shape.neurons))
        places.append((own, spec.dtype, 4 * size))
        size += math.ceil(math.prod(own) * spec.dtype.itemsize / 4)
    return places, tree, size
