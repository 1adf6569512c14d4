"""Compiling the kernel for an NVIDIA GPU with NVRTC, which comes with both of JAX's CUDA extras
and needs no compiler on the host."""

import contextlib
import ctypes
import functools
import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jaxgene.sim.kernel import header
from jaxgene.sim.kernel.compiler import SOURCE, KernelError

# A build for each size class, by the most spheres of a body, with the flags that it alone takes.
CLASSES: dict[int, tuple[str, ...]] = {16: (), 32: ()}
# No fused multiply-add but those that are written. CUDA 12 takes lambdas for host code otherwise.
_FLAGS = ("-std=c++20", "-fmad=false", "-default-device", "--ptxas-options=-v")


class Compiled(NamedTuple):
    cubin: bytes  # machine code, since a driver refuses PTX that is newer than itself
    ptx: str
    log: str


def build(capability: str, lanes: int, *flags: str, nvrtc: ctypes.CDLL | None = None) -> Compiled:
    """`source/cuda.cu` for cards of a compute capability such as "9.0", and one of the CLASSES."""
    nvrtc, program = nvrtc or find(), ctypes.c_void_p()
    # As text, since NVRTC cannot read from a folder whose name is not ASCII.
    headers = {path.name: path.read_bytes() for path in SOURCE.glob("*.h")}
    headers["layout.h"] = header.text().encode()
    target = f"-arch=sm_{capability.replace('.', '')}", f"-DLANES={lanes}"
    options = [*_FLAGS, *target, *CLASSES[lanes], *flags]

    def strings(*values: bytes) -> ctypes.Array:
        return (ctypes.c_char_p * len(values))(*values)

    def output(name: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{name}Size")(program, ctypes.byref(size))
        getattr(nvrtc, f"nvrtcGet{name}")(program, data := ctypes.create_string_buffer(size.value))
        return data.raw

    source, names = (SOURCE / "cuda.cu").read_bytes(), strings(*map(str.encode, headers))
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source, b"cuda.cu", len(names), strings(*headers.values()), names
    )
    try:
        failed = nvrtc.nvrtcCompileProgram(
            program, len(options), strings(*map(str.encode, options))
        )
        log = output("ProgramLog").decode(errors="replace").strip("\0\n")
        if failed:
            raise KernelError(
                f"NVRTC {version(nvrtc)} failed for compute capability {capability}:\n"
                f"{log[-2000:]}\n"
            )
        return Compiled(output("CUBIN"), output("PTX").decode().rstrip("\0"), log)
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


@functools.cache
def find(*majors: int) -> ctypes.CDLL:
    """The NVRTC of the first of those major versions of CUDA that is there: pip's, or else the
    system's."""
    majors = majors or (13, 12)
    for wanted in majors:
        for path in _candidates(f"libnvrtc.so.{wanted}"):
            with contextlib.suppress(OSError):
                for builtins in path.parent.glob(f"libnvrtc-builtins.so.{wanted}.*"):
                    ctypes.CDLL(str(builtins))  # which NVRTC would look for by name alone
                return ctypes.CDLL(str(path))
    package = "nvidia-cuda-nvrtc-cu12" if majors[0] == 12 else "nvidia-cuda-nvrtc"
    raise KernelError(f"NVRTC, its compiler, is missing. Install it with `pip install {package}`")


def version(nvrtc: ctypes.CDLL) -> str:
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return f"{major.value}.{minor.value}"


def _candidates(name: str) -> Iterator[Path]:
    spec = importlib.util.find_spec("nvidia")
    for folder in (spec and spec.submodule_search_locations) or ():
        yield from Path(folder).glob(f"*/lib/{name}")
    yield Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda", "lib64", name)
    yield Path(name)
