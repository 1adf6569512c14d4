"""Compiling the rollout, once for each engine, shape and device."""

import abc
import math
import time
from typing import Any, NamedTuple, TypeVar, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, export

from jaxgene.games.poses import ANGLES
from jaxgene.phenotype import pack
from jaxgene.settings.rules import Physics
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.jax import config, rollout, traces
from jaxgene.sim.jax.engine import World, load_engine
from jaxgene.sim.jax.referee import Verdict
from jaxgene.sim.jax.rollout import Lineup, Parameters, Tile


class Shape(NamedTuple):
    physics: str
    spheres: int  # a side
    neurons: int
    width: int  # fights

    def blank_lineup(self) -> Lineup:
        lanes = (2, self.width)
        return Lineup(
            np.zeros((self.spheres, pack.SPHERE_COLUMNS, *lanes), np.float32),
            np.zeros((self.neurons, pack.NEURON_COLUMNS, *lanes), np.float32),
            np.zeros((ANGLES.start + self.spheres, *lanes), np.float32),
            np.zeros((4, *lanes), np.int32),
        )


class Program(abc.ABC):
    """A function of a lineup and of other arrays, for one shape."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self._engine = shape, load_engine(shape.physics)
        world = World.of(WorldSettings())
        self._tile = jax.eval_shape(
            lambda lineup: rollout.begin(self._engine, lineup, world)[1], shape.blank_lineup()
        )
        self._verdict = jax.tree.flatten(self._tile.verdict)
        self._compiled: dict[Any, Any] = {}
        self.compile_seconds = 0.0

    @abc.abstractmethod
    def _function(self, lineup: Lineup, *arrays: Array) -> tuple[Array, Array]: ...

    def blank_arguments(self) -> tuple:
        parameters = np.zeros(len(World._fields) + len(Parameters._fields) - 1, np.float32)
        return self.shape.blank_lineup(), parameters

    def verdict(self, report: Array) -> Verdict:
        """The report of a call, on the host."""
        leaves, tree = self._verdict
        return jax.tree.unflatten(tree, map(_typed, np.asarray(report), leaves))

    def trace(self, *platforms: str) -> export.Exported:
        """Traced and lowered, over the lineup's arrays one by one."""
        function = jax.jit(lambda lineup, *rest: self._function(Lineup(*lineup), *rest))
        lineup, *rest = self.blank_arguments()
        return export.export(function, platforms=platforms or None)(tuple(lineup), *rest)

    def on(self, device: Any) -> Any:
        if device not in self._compiled:
            started = time.perf_counter()
            # The cache knows the source of our own engines only.
            ours = self.shape.physics in get_args(Physics)
            name = f"{type(self).__name__} {self.shape}"
            exported = traces.cached(name, self.trace) if ours else self.trace()
            self._compiled[device] = self.compile(exported, device)
            self.compile_seconds += time.perf_counter() - started
        return self._compiled[device]

    def compile(self, exported: export.Exported, device: Any, **options: Any) -> Any:
        function = jax.jit(lambda lineup, *rest: exported.call(tuple(lineup), *rest))
        there = jax.NamedSharding(jax.sharding.Mesh([device], "device"), jax.P())
        shapes = jax.tree.map(
            lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=there), self.blank_arguments()
        )
        return function.lower(*shapes).compile(config.compiler_options(device) | options)


class WholeProgram(Program):
    """`rollout.finish`: (lineup, packed parameters) -> (report, last poses)."""

    def _function(self, lineup: Lineup, *arrays: Array) -> tuple[Array, Array]:
        verdict, poses = rollout.finish(self._engine, lineup, Parameters.unpack(*arrays))
        return _pack(verdict), poses


class TileProgram(Program):
    """`rollout.advance`: (lineup, packed tile, packed parameters) -> (packed tile, report).

    Between calls a tile is one int32 array `[rows, 2, B]`. Handing over its sixty arrays one by
    one would double the cost of a call.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._leaves, self._tree = jax.tree.flatten(self._tile)
        self._edges = np.cumsum([0, *(math.prod(leaf.shape[:-2]) for leaf in self._leaves)])

    def blank_tile(self) -> np.ndarray:
        return np.zeros((self._edges[-1], 2, self.shape.width), np.int32)

    def blank_arguments(self) -> tuple:
        lineup, parameters = super().blank_arguments()
        return lineup, self.blank_tile(), parameters

    def unpack(self, packed: Any) -> Tile:
        """Works on the device, and on a NumPy array without copying."""
        parts = [
            packed[start:stop].reshape(leaf.shape)
            for leaf, start, stop in zip(self._leaves, self._edges, self._edges[1:], strict=False)
        ]
        return jax.tree.unflatten(self._tree, map(_typed, parts, self._leaves))

    def _function(self, lineup: Lineup, *arrays: Array) -> tuple[Array, Array]:
        tile, parameters = self.unpack(arrays[0]), Parameters.unpack(arrays[1])
        tile = rollout.advance(self._engine, lineup, tile, parameters)
        return _pack(tile), _pack(tile.verdict)


def _typed(part: Any, leaf: Any) -> Any:
    return part != 0 if leaf.dtype == bool else part.view(leaf.dtype)


def _pack(values: Any) -> Array:
    parts = [
        leaf.astype(jnp.int32) if leaf.dtype == bool else leaf.view(jnp.int32)
        for leaf in jax.tree.leaves(values)
    ]
    return jnp.concatenate([part.reshape(-1, *part.shape[-2:]) for part in parts])


P = TypeVar("P", bound=Program)
_programs: dict[tuple[type, Shape], Any] = {}


def program_for(kind: type[P], shape: Shape) -> P:
    if (kind, shape) not in _programs:
        _programs[kind, shape] = kind(shape)
    return _programs[kind, shape]


def compile_seconds() -> float:
    """Spent so far on tracing and compiling, or on loading from the cache, summed over threads."""
    return sum(program.compile_seconds for program in _programs.values())
