"""A built kernel, loaded and called through `jax.ffi`."""

import ctypes
import functools
import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgene.sim.kernel.layout import REPORT, SCRATCH_WORDS
from jaxgene.sim.kernel.request import Request

Call = Callable[[], tuple[np.ndarray, np.ndarray]]  # gives each `REPORT`, and the frames
UNCANCELLED = 2**32 - 1  # a ticket that no batch of our own gets
_names, _tickets = itertools.count(), itertools.count(1)


def new_ticket() -> int:
    return next(_tickets)


class Library:
    def __init__(self, path: Path, platform: str) -> None:
        self._code, self._on_cpu = ctypes.CDLL(str(path)), platform == "cpu"
        self._target = f"jaxgene_fight_{next(_names)}"
        handler = jax.ffi.pycapsule(self._code.handler)
        jax.ffi.register_ffi_target(self._target, handler, "cpu" if self._on_cpu else "CUDA")

    def load(self, request: Request, device: Any) -> Call:
        """Send the input to the device."""
        fights, floats = request.frame_shape[0], math.prod(request.frame_shape)
        words = np.zeros(_room(len(request.words), 1 << 16), np.uint32)
        words[: len(request.words)] = request.words
        program = _program(self._target, _room(fights, 256), _room(floats, 1 << 14))
        loaded, shape = jax.device_put(words, device), request.frame_shape

        def call() -> tuple[np.ndarray, np.ndarray]:
            reports, frames, _ = jax.device_get(program(loaded))
            return reports.view(REPORT)[:fights], frames[:floats].view(np.float32).reshape(shape)

        return call

    def trace(self, words: jax.Array, fights: int) -> jax.Array:
        """The words of each fight's `REPORT`, under the caller's `jax.jit`."""
        return _program(self._target, fights, 1)(words)[0].reshape(fights, -1)

    def cancel(self, ticket: int) -> None:
        """A GPU finishes the launch that it has begun."""
        if self._on_cpu:
            self._code.cancel(ticket)


def _room(size: int, least: int) -> int:
    """A power of two, since XLA compiles a call for each shape."""
    return max(1 << (size - 1).bit_length(), least)


@functools.cache
def _program(target: str, rows: int, floats: int) -> Any:
    sizes = (rows * REPORT.itemsize // 4, floats, SCRATCH_WORDS)
    return jax.jit(jax.ffi.ffi_call(target, [jax.ShapeDtypeStruct((n,), np.uint32) for n in sizes]))
