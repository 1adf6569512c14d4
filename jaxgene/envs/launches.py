"""Fights that are stepped from Python, and whose rows can be replaced as episodes end."""

from typing import Any

import jax
import numpy as np

from jaxgene.core.cores import core_count
from jaxgene.sim import engines
from jaxgene.sim.backend import Launch, stacked
from jaxgene.sim.build import Room
from jaxgene.sim.kernel import packing
from jaxgene.sim.kernel.library import UNCANCELLED
from jaxgene.sim.stepping import advance
from jaxgene.sim.types import INT, Control, Data, Drive, Model


class _JaxLaunch(Launch):
    def with_rows(self, held: Any, rows: np.ndarray, fresh: Data) -> Any:
        data = jax.tree.map(np.array, held)
        set_rows(data, rows, fresh)
        return data


class _PackedLaunch(Launch):
    """`advance` uses up the data that it is given. Unless NumPy arrays from `read` are still alive,
    it can then write in the same memory, which saves a fifth of a call."""

    def read(self, held: Any) -> Data:
        return packing.unpack(np.asarray(held), self.room)

    def with_rows(self, held: Any, rows: np.ndarray, fresh: Data) -> Any:
        words = np.array(held)
        set_rows(self.read(words), rows, fresh)
        return words


def launch_of(model: Model) -> _JaxLaunch | _PackedLaunch:
    """For the kernel its arrays are packed, so that a call is cheap and needs no compiling."""
    fights, _, spheres = model.body.radius.shape
    room = Room(fights, 2 * fights, spheres, model.brain.opcode.shape[-1])
    if model.engine != "kernel":
        model = jax.device_put(jax.tree.map(np.copy, model))

        def in_jax(held: Any, control: Control) -> Any:
            think = control.drive == Drive.brain
            return advance(model, held, control.ticks, control.actions, think=think)

        return _JaxLaunch(
            in_jax, lambda several: jax.tree.map(stacked, *several), lambda x: x, room
        )
    schedule, roster = np.array([core_count(), UNCANCELLED], INT), np.zeros(0, INT)
    library, words = engines.stepping_kernel(), jax.device_put(packing.pack(model))
    return _PackedLaunch(
        lambda held, control: library.advance_in_place(
            room, schedule, roster, control, words, held
        ),
        lambda several: packing.unpack(stacked(*several), room),
        packing.pack,
        room,
    )


def set_rows(tree: Any, rows: np.ndarray, values: Any) -> None:
    for old, new in zip(jax.tree.leaves(tree), jax.tree.leaves(values), strict=True):
        old[rows] = new
