"""Compiling the kernel, with compilers that pip brings."""

import importlib.util
import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax

from jaxgene.core.errors import JaxgeneError
from jaxgene.sim.kernel import header

SOURCE = Path(__file__).with_name("source")
WIDTHS = (8, 16, 24, 32)
# No fused multiply-add but those that are written, or the bits would follow the compiler.
EXACT = ("-std=c++20", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing")
# The vectors are written out. Those that Clang would add only stall on stores.
_SPEED = ("-O3", "-fno-slp-vectorize", "-fno-vectorize", "-fno-exceptions", "-fno-rtti")
_CLANG = (*EXACT, *_SPEED, "-g0", "-Wall", "-Wextra", "-Wno-psabi")
_LIBRARY = ("-fPIC", "-fvisibility=hidden", "-fno-stack-protector")
# A DLL may leave no symbol undefined, so Zig links in the few that the kernel needs, as `memcpy`.
_BARE_DLL = ("-dynamic", "-target", "x86_64-windows-gnu", "-OReleaseFast", "-fno-entry", "-fstrip")
_ENDINGS = {"windows": ".dll", "macos": ".dylib", "linux": ".so"}


class KernelError(JaxgeneError):
    """The kernel cannot be used here."""


def native_flags() -> list[str]:
    """Every Arm processor has the same vectors, so only x86 is asked what it can do."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return ["-march=native", "-mprefer-vector-width=512"] if x86 else []


def clang(folder: Path, *arguments: object) -> str:
    """Zig's Clang, with the kernel's flags and headers."""
    return _zig(folder, "cc", *_CLANG, *includes(folder), *arguments)


def includes(folder: Path) -> list[str]:
    return [f"-I{path}" for path in (folder, SOURCE, jax.ffi.include_dir())]


def write_header(folder: Path) -> None:
    (folder / "layout.h").write_text(header.text())


def build_for_cpu(folder: Path, flags: Sequence[str], system: str | None = None) -> Path:
    """A library with a fight for each width. `flags` choose the processor, or another `system`."""
    system = system or {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    write_header(folder)
    units = {
        f"width{lanes}.o": [f"-DLANES={lanes}", SOURCE / "width.cpp"] for lanes in WIDTHS[::-1]
    }
    units["cpu.o"] = [SOURCE / "cpu.cpp"]

    def compile_unit(name: str) -> None:
        clang(folder, *flags, *_LIBRARY, "-c", *units[name], "-o", name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_unit, units))
    library = folder / f"kernel{_ENDINGS[system]}"
    # The process already has a C library, and Zig would spend minutes on building its own.
    if system == "windows":
        _zig(folder, "build-lib", *_BARE_DLL, *units, f"-femit-bin={library}")
    else:
        clang(
            folder, *flags, *["-nostdlib"] * (system == "linux"), "-shared", *units, "-o", library
        )
    return library


def build_for_gpu(folder: Path) -> Path:
    """The handler that launches what `nvrtc.py` builds. JAX has CUDA on Linux alone."""
    write_header(folder)
    library = folder / "handler.so"
    clang(folder, *_LIBRARY, "-c", SOURCE / "gpu.cpp", "-o", "gpu.o")
    clang(folder, "-nostdlib", "-shared", "gpu.o", "-o", library)
    return library


def _zig(folder: Path, *arguments: object) -> str:
    """All that it writes stays in `folder`."""
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(folder / "zig"))
    package = importlib.util.find_spec("ziglang")
    if not (package and package.origin):
        raise KernelError("its compiler is missing. Install it with `pip install ziglang`")
    # Not by `python -m ziglang`, since a new Python would lack what was added to `sys.path`.
    zig = Path(package.origin).resolve().with_name("zig")
    done = subprocess.run(
        list(map(str, (zig, *arguments))),
        cwd=folder,
        env=os.environ | caches,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise KernelError(f"its compiler failed:\n{done.stdout.strip()[-2000:]}\n")
    return done.stdout
