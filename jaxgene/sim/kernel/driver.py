"""Loading the kernel's machine code on a card, through NVIDIA's driver."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from jaxgene.sim.kernel.compiler import KernelError

LIBRARY = "libcuda.so.1"
_MULTIPROCESSORS, _WARP = 16, 32  # the number of that attribute of a card; a block's threads
# What the handler calls, in the order of `Driver` in `source/gpu.cpp`.
_LENT = (
    "cuCtxPushCurrent_v2",
    "cuCtxPopCurrent_v2",
    "cuMemsetD32Async",
    "cuLaunchKernel",
    "cuGetErrorName",
)


class _Program(ctypes.Structure):
    _fields_ = (("function", c_void_p), ("blocks", c_uint64))


class Loaded(ctypes.Structure):
    """`Card` in `source/gpu.cpp`. An empty one says that the kernel is not loaded."""

    _fields_ = (("driver", c_void_p * len(_LENT)), ("context", c_void_p), ("sizes", _Program * 2))


def load(ordinal: int, cubins: Sequence[bytes]) -> Loaded:
    """The small class and then the large one, in the card's primary context, which is XLA's too."""
    card, context, multiprocessors = c_int(), c_void_p(), c_int()
    _call("cuInit", 0)
    _call("cuDeviceGet", byref(card), ordinal)
    _call("cuDeviceGetAttribute", byref(multiprocessors), _MULTIPROCESSORS, card)
    _call("cuDevicePrimaryCtxRetain", byref(context), card)
    _call("cuCtxPushCurrent_v2", context)
    try:
        programs = tuple(_program(cubin, multiprocessors.value) for cubin in cubins)
    finally:
        _call("cuCtxPopCurrent_v2", byref(c_void_p()))
    lent = tuple(ctypes.cast(getattr(_driver(), name), c_void_p) for name in _LENT)
    return Loaded(lent, context, programs)


def version() -> int:
    """The newest CUDA that the driver runs: 12040 for 12.4."""
    _call("cuDriverGetVersion", byref(found := c_int()))
    return found.value


def _program(cubin: bytes, multiprocessors: int) -> _Program:
    module, function, blocks = c_void_p(), c_void_p(), c_int()
    _call("cuModuleLoadData", byref(module), cubin)
    _call("cuModuleGetFunction", byref(function), module, b"advance_fights")
    occupancy = "cuOccupancyMaxActiveBlocksPerMultiprocessor"
    _call(occupancy, byref(blocks), function, _WARP, c_size_t(0))
    return _Program(function, blocks.value * multiprocessors)


def _call(name: str, *arguments: Any) -> None:
    if status := getattr(_driver(), name)(*arguments):
        _driver().cuGetErrorName(status, byref(error := c_char_p()))
        said = (error.value or b"an unknown error").decode()
        raise KernelError(f"the driver's {name} failed with {said} ({status})")


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(LIBRARY)
    except OSError as error:
        raise KernelError(f"NVIDIA's driver could not be loaded ({error})") from None
