"""A built kernel, loaded and called through `jax.ffi`."""

import ctypes
import itertools
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgene.core.trees import INT
from jaxgene.sim import blocks
from jaxgene.sim.kernel.header import SCRATCH_WORDS
from jaxgene.sim.types import Control, Data, Model, Shape

UNCANCELLED = -1  # a ticket that `new_ticket` never gives
_names, _tickets = itertools.count(), itertools.count(1)


def new_ticket() -> int:
    return next(_tickets)


class Library:
    def __init__(self, path: Path, platform: str) -> None:
        self.code, self._on_cpu = ctypes.CDLL(str(path)), platform == "cpu"
        self._serves_cpu = self._on_cpu
        self._target = f"jaxgene_advance_{next(_names)}"
        handler = jax.ffi.pycapsule(self.code.handler)
        jax.ffi.register_ffi_target(self._target, handler, "cpu" if self._on_cpu else "CUDA")
        self.advance_packed = jax.jit(self._advance_packed, static_argnums=(0, 6), donate_argnums=5)

    def serve_cpu_by(self, other: "Library") -> None:
        """Has the CPU's library take those calls of this one whose arrays are on the CPU."""
        if not self._serves_cpu:
            jax.ffi.register_ffi_target(self._target, jax.ffi.pycapsule(other.code.handler), "cpu")
            self._serves_cpu = True

    def advance(self, model: Model, data: Data | None, control: Control, threads: int) -> Data:
        """For use under `jax.jit`. Without `data`, the fights begin from their start poses."""
        sizes = model.body.radius.shape[-1], model.brain.opcode.shape[-1]
        wanted, tree = jax.tree.flatten(blocks.specs(Data))
        shapes = [(control.ticks.shape + spec.sized(*sizes), spec.dtype) for spec in wanted]
        given = (np.array([threads, UNCANCELLED], INT), np.zeros(0, INT), control, model)
        return jax.tree.unflatten(tree, self._call((0, *sizes), given, data, shapes))

    def _advance_packed(
        self,
        shape: Shape,
        schedule: Any,
        roster: Any,
        control: Control,
        model: Any,
        data: Any,
        kept: tuple = blocks.DATA,
    ) -> Any:
        """The same from the host, for a `Batch`. Its model and the data are in blocks. The data is
        used up: unless NumPy arrays still view it, the call then writes in the same memory, which
        saves a fifth of its time. Only the `kept` blocks come back."""
        results = [((blocks.words(names, shape),), INT) for names in kept]
        return self._call(shape[1:], (schedule, roster, control, model), data, results)

    def _call(self, sizes: tuple[int, ...], given: Any, data: Any, shapes: list) -> list:
        given, data = jax.tree.leaves(given), jax.tree.leaves(data)
        _, *results = jax.ffi.ffi_call(
            self._target,
            [jax.ShapeDtypeStruct(*each) for each in (((SCRATCH_WORDS,), INT), *shapes)],
            input_output_aliases={len(given) + k: 1 + k for k in range(len(data))},
            vmap_method="broadcast_all",
        )(*given, *data, sizes=np.array(sizes, INT))
        return results

    def cancel(self, ticket: int) -> None:
        """A GPU finishes the launch that it has begun."""
        if self._on_cpu:
            self.code.cancel(ticket)
