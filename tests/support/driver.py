"""A machine with NVIDIA cards, on a CPU: a stand-in `libcuda`, behind the project's real handler.

It holds its callers to the driver's rules, and any of its calls can be made to fail. Given an
interpreter, it runs the PTX of each launch. Otherwise the CPU's kernel does the work, and NVRTC
is not called.
"""

import collections
import ctypes
import functools
import re
import threading
import traceback
from ctypes import c_int, c_uint64
from pathlib import Path

import jax
import numpy as np

from jaxgene.sim import engines
from jaxgene.sim.kernel import cards, compiler, driver, nvrtc
from jaxgene.sim.kernel.nvrtc import Compiled
from jaxgene.sim.machine import devices, placement
from tests.support import ptx

ERRORS = {"OUT_OF_MEMORY": 2, "NO_DEVICE": 100, "NO_BINARY_FOR_GPU": 209, "LAUNCH_TIMEOUT": 702}
MULTIPROCESSORS, BLOCKS = 2, {16: 3, 32: 1}  # the blocks that each holds, by size class
_CAPABILITIES = {"H100": "9.0", "T4": "7.5", "P100": "6.0"}
_NAMES = {n: ctypes.create_string_buffer(f"CUDA_ERROR_{k}".encode()) for k, n in ERRORS.items()}
_ANSWER = ctypes.CFUNCTYPE(c_int, ctypes.c_char_p, ctypes.POINTER(c_uint64))
# Handles are wider than an int, so that one which was cut short is not recognised.
_CONTEXT, _STREAM, _MODULE = (k << 36 for k in (1, 2, 3))
_scratch = re.search(
    r"BLOCK_SCRATCH_BYTES = (\d+) << 10", (compiler.SOURCE / "launch.h").read_text()
)
_SCRATCH_BYTES = int(_scratch[1]) << 10


def build(folder):
    """The stand-in's library, and the project's handler."""
    handler, library = compiler.build_for_gpu(folder), folder / driver.LIBRARY
    compiler.clang(folder, "-fPIC", "-c", Path(__file__).with_suffix(".cpp"), "-o", "driver.o")
    compiler.clang(folder, "-nostdlib", "-shared", "driver.o", "-o", library)
    return library, handler


def _at(address, size, dtype=np.uint8):
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype)


def _put(address, value, kind=c_uint64):
    kind.from_address(address).value = value


class Machine:
    """`failing[name]` is a function of a call's arguments that gives an error's name, or None."""

    def __init__(self, built, monkeypatch, interpreter=None):
        self.calls, self.failing, self.faults = collections.Counter(), {}, []
        self.launches, self.builds, self.driver_version = [], [], 13000
        self._interpreter, self._modules, self._memory = interpreter, [], {}
        self._stacks, self._answer = collections.defaultdict(list), _ANSWER(self._dispatch)
        self._code, self._cpu = ctypes.CDLL(str(built[0])), engines.need_kernel()
        self._monkeypatch = monkeypatch
        handlers = (
            ctypes.CDLL(str(built[1])).handler,
            None if interpreter else self._cpu.code.handler,
        )
        self._code.connect_to(self._answer, *handlers)
        self._handler = _library(built[1], self._code, monkeypatch)
        monkeypatch.setattr(cards, "handler", lambda: self._handler)
        monkeypatch.setattr(driver, "LIBRARY", str(built[0]))
        monkeypatch.setattr(nvrtc, "build", self._build)
        monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
        monkeypatch.setattr(devices, "is_nvidia", lambda device: True)
        self.boot("H100")

    def boot(self, *names):
        """As a new process on a machine with those cards. XLA has only one device to lend them, so
        they take turns."""
        driver._driver.cache_clear()
        self.cards = [
            cards.Card(devices.cpu(), name, k, _CAPABILITIES[name]) for k, name in enumerate(names)
        ]
        turn, self.ordinal = threading.Lock(), 0
        for ordinal, card in enumerate(self.cards):
            self._handler.code.install(ordinal, ctypes.byref(driver.Loaded()))
            card.finish = functools.partial(self._on, turn, ordinal, card.finish)
        self._monkeypatch.setattr(
            cards, "among", lambda found: self.cards * (placement.wanted() != "cpu")
        )

    def _on(self, turn, ordinal, work, *arguments):
        with turn:
            self.ordinal = ordinal
            return work(*arguments)

    def assert_tidy(self):
        assert not self.faults, "\n".join(self.faults)
        assert not self._memory, "scratch memory was not freed"

    def _build(self, capability, lanes, nvrtc):
        self.builds.append((capability, lanes))
        label = f"{capability} {lanes}\0".encode()
        return Compiled(label + (ptx.compiled(lanes).cubin if self._interpreter else b""), "", "")

    def _dispatch(self, name, words):
        name = name.decode()
        method = getattr(self, name)
        arguments = words[: method.__code__.co_argcount - 1]
        self.calls[name] += 1
        try:
            if name in self.failing and (error := self.failing[name](*arguments)):
                return ERRORS.get(error, 12345)
            return method(*arguments) or 0
        except Exception:
            self.faults.append(traceback.format_exc())
            return 999

    @property
    def _contexts(self):
        """Not in a `threading.local`, which one of XLA's threads would lose after each call."""
        return self._stacks[threading.get_ident()]

    def cuInit(self, flags):
        assert flags == 0

    def cuDriverGetVersion(self, version):
        _put(version, self.driver_version, c_int)

    def cuGetErrorName(self, error, name):
        _put(name, ctypes.addressof(_NAMES[error]) if error in _NAMES else 0)

    def cuDeviceGet(self, device, ordinal):
        assert self.calls["cuInit"] and ordinal < len(self.cards)
        _put(device, 10 + ordinal, c_int)

    def cuDeviceGetAttribute(self, value, attribute, device):
        assert attribute == 16 and device >= 10
        _put(value, MULTIPROCESSORS, c_int)

    def cuDevicePrimaryCtxRetain(self, context, device):
        _put(context, _CONTEXT + device - 10)

    def cuCtxPushCurrent_v2(self, context):
        assert not self._contexts, "the last context was not popped"
        assert 0 <= context - _CONTEXT < len(self.cards)
        self._contexts.append(context - _CONTEXT)

    def cuCtxPopCurrent_v2(self, context):
        _put(context, _CONTEXT + self._contexts.pop())

    def cuModuleLoadData(self, module, image):
        [ordinal], label, program = self._contexts, ctypes.string_at(image), None
        capability, lanes = label.decode().split()
        assert capability == self.cards[ordinal].details["compute_capability"]
        if self._interpreter:
            cubin, text, _ = ptx.compiled(int(lanes))
            assert ctypes.string_at(image + len(label) + 1, len(cubin)) == cubin
            program = ptx.Program(text, self._interpreter)
        _put(module, _MODULE + len(self._modules))
        self._modules.append((ordinal, int(lanes), program))

    def cuModuleGetFunction(self, function, module, name):
        assert ctypes.string_at(name) == b"advance_fights"
        _put(function, module)

    def cuOccupancyMaxActiveBlocksPerMultiprocessor(self, blocks, function, threads, shared):
        assert (threads, shared) == (32, 0) and self._contexts
        _put(blocks, BLOCKS[self._modules[function - _MODULE][1]], c_int)

    def cuMemsetD32Async(self, address, word, count, stream):
        assert self._contexts == [stream - _STREAM]
        _at(address, 4 * count, np.uint32)[:] = word

    def cuLaunchKernel(self, function, x, y, z, tx, ty, tz, shared, stream, parameters, extra):
        ordinal, lanes, program = self._modules[function - _MODULE]
        assert self._contexts == [ordinal] == [stream - _STREAM]
        assert (y, z, tx, ty, tz, shared, extra) == (1, 1, 32, 1, 1, 0, 0)
        assert 0 < x <= MULTIPROCESSORS * BLOCKS[lanes]
        batch, *others = _at(parameters, 24, np.uint64).tolist()
        counter, scratch = (c_uint64.from_address(at).value for at in others)
        end = scratch + x * _SCRATCH_BYTES
        assert any(at <= scratch and end <= at + size for at, (size, _) in self._memory.items())
        assert scratch % 256 == 0 and not _at(counter, 4).any()
        self.launches.append((ordinal, lanes))
        if not program:
            _at(counter, 4)[:] = 1
            return
        # The interpreter knows each array by its number, and so knows its bounds.
        words, sizes = _at(batch, self._code.batch_bytes(), np.uint64).copy(), (c_uint64 * 256)()
        count = self._code.array_sizes(ctypes.c_void_p(batch), sizes)
        arrays = [_at(int(at), size) for at, size in zip(words[:count], sizes, strict=False)]
        words[:count] = [ptx.address(k) if at else 0 for k, at in enumerate(words[:count])]
        own = np.array([ptx.address(count), ptx.address(count + 1)], np.uint64)
        regions = [*arrays, _at(counter, 4), _at(scratch, end - scratch)]
        program.launch(x, np.concatenate([words, own]), regions)

    def xlaOrdinal(self, ordinal):
        _put(ordinal, self.ordinal, c_int)

    def xlaStream(self, stream):
        _put(stream, _STREAM + self.ordinal)

    def xlaAllocate(self, data, size, alignment):
        assert alignment in (1, 2, 4, 8, 16), "XLA refuses any other"
        block = np.full(size + 512, 0xFF, np.uint8)
        address = block.ctypes.data + -block.ctypes.data % 256 + 16
        self._memory[address] = size, block
        _put(data, address)

    def xlaFree(self, data, size):
        assert self._memory.pop(data)[0] == size


def _library(path, stand_in, monkeypatch, loaded={}):  # noqa: B006
    """The handler's `Library`, whose calls XLA's CPU runtime makes. One is kept for all the tests,
    as is what JAX has compiled for it."""
    register = jax.ffi.register_ffi_target

    def on_cpu(name, _, platform):
        if platform == "CUDA":
            register(name, jax.ffi.pycapsule(stand_in.handler), "cpu")

    monkeypatch.setattr(jax.ffi, "register_ffi_target", on_cpu)
    if path not in loaded:
        loaded[path] = cards.Library(path, "gpu")
    return loaded[path]
