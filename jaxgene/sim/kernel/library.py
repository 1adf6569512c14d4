"""A built kernel, loaded and called through `jax.ffi`."""

import ctypes
import itertools
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgene.sim.build import Room
from jaxgene.sim.kernel import packing
from jaxgene.sim.kernel.layout import SCRATCH_WORDS
from jaxgene.sim.types import INT, Control, Data, Model, specs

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
        self.advance_packed = jax.jit(self._advance_packed, static_argnums=0)
        self.advance_in_place = jax.jit(self._advance_packed, static_argnums=0, donate_argnums=5)

    def serve_cpu_by(self, other: "Library") -> None:
        """Has the CPU's library take those calls of this one whose arrays are on the CPU."""
        if not self._serves_cpu:
            jax.ffi.register_ffi_target(self._target, jax.ffi.pycapsule(other.code.handler), "cpu")
            self._serves_cpu = True

    def advance(self, model: Model, data: Data | None, control: Control, threads: int) -> Data:
        """For use under `jax.jit`. Without `data`, the fights begin from their start poses."""
        sizes = model.body.radius.shape[-1], model.brain.opcode.shape[-1]
        wanted, tree = jax.tree.flatten(specs(Data))
        shapes = [(control.ticks.shape + spec.sized(*sizes), spec.dtype) for spec in wanted]
        given = (np.array([threads, UNCANCELLED], INT), np.zeros(0, INT), control, model)
        return jax.tree.unflatten(tree, self._call((0, *sizes), given, data, shapes))

    def _advance_packed(
        self, room: Room, schedule: Any, roster: Any, control: Control, model: Any, data: Any
    ) -> Any:
        """The same from the host, for a model that `build_shared` gave. It and the data are packed.
        `schedule` holds how many threads a CPU is to use, and a ticket for `cancel`."""
        shape = ((packing.data_words(room),), INT)
        return self._call(room[1:], (schedule, roster, control, model), data, [shape])[0]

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
