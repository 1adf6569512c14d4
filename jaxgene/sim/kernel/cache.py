"""Getting the kernel for this machine: from the cache, or by building and checking it.

An entry is named by all that went into it and by its own checksum, and takes that name only when
it is whole and has passed its check. So builds need no lock, and may be killed at any moment.
"""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.sim.kernel import check, compiler, header, nvrtc
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.kernel.library import Library
from jaxgene.sim.machine import devices
from jaxgene.sim.run import Worker

_ABANDONED = 3600  # seconds after which a build's folder is taken for that of a killed one


def load(platform: str = "cpu") -> Library:
    """The kernel for the "cpu", or the handler for a "gpu", which `cards.py` checks on each card.
    Raises `KernelError` if it cannot be built, or does not give the right bits."""
    name = key(platform)
    for path in _entries(name):
        with contextlib.suppress(OSError):
            return _open(path, platform)
    try:
        return _build(platform, name)
    except OSError as error:
        raise KernelError(f"it could not be built or loaded: {error}") from None


def key(*kind: object) -> str:
    """For a build of that kind. The cache's folder already names the processor and jaxlib."""
    zig = [found.version for found in metadata.distributions(name="ziglang")]
    scripts = (Path(str(module.__file__)) for module in (compiler, nvrtc, check))
    sources = (path.read_bytes() for path in (*sorted(compiler.SOURCE.iterdir()), *scripts))
    return _digest(b"".join([f"{kind} {zig} {header.text()}".encode(), *sources]))


def read(name: str) -> bytes | None:
    with contextlib.suppress(OSError):
        for path in _entries(name):
            return path.read_bytes()
    return None


def keep(name: str, code: bytes, ending: str) -> None:
    if folder := devices.cache_folder():
        with contextlib.suppress(JaxgeneError):  # a full disk costs only time
            files.write(folder / f"kernel-{name}-{_digest(code)}{ending}", code)


def _entries(name: str) -> Iterator[Path]:
    """Those that are whole. Others are deleted."""
    folder = devices.cache_folder()
    for path in folder.glob(f"kernel-{name}-*") if folder else ():
        with contextlib.suppress(OSError):
            if path.stem.endswith(_digest(path.read_bytes())):
                yield path
            else:
                path.unlink()


def _build(platform: str, name: str) -> Library:
    folder = devices.cache_folder()
    for old in folder.glob("building-*") if folder else ():
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED:
                shutil.rmtree(old)
    try:
        library, code, ending = _compile(platform, folder)
    except (OSError, KernelError):
        if not folder:
            raise
        library, code, ending = _compile(platform, None)  # the cache may be read-only, or full
    if platform == "cpu":
        check.verify(Worker(devices.cpu(), library))
    keep(name, code, ending)
    return library


def _compile(platform: str, folder: Path | None) -> tuple[Library, bytes, str]:
    """Works in `folder`, or else among temporary files. Also gives the file, and its ending."""
    with tempfile.TemporaryDirectory("", "building-", folder, ignore_cleanup_errors=True) as name:
        work = Path(name).resolve()
        if platform == "cpu":
            built = compiler.build_for_cpu(work, compiler.native_flags())
        else:
            built = compiler.build_for_gpu(work)
        return _open(built, platform), built.read_bytes(), built.suffix


def _open(path: Path, platform: str) -> Library:
    """A `noexec` mount lets code be read but not run, so there a copy is loaded."""
    with contextlib.suppress(OSError):
        return Library(path, platform)
    with (
        contextlib.suppress(OSError),
        tempfile.TemporaryDirectory(prefix="jaxgene-", ignore_cleanup_errors=True) as name,
    ):
        return Library(Path(shutil.copyfile(path, Path(name, path.name))), platform)
    if not hasattr(os, "memfd_create"):
        raise OSError(f"neither {path.parent} nor the temporary folder lets code run")
    # It stays open, since the loader would take another file of the same name for this one.
    in_memory = Path(f"/proc/self/fd/{os.memfd_create(path.name)}")
    in_memory.write_bytes(path.read_bytes())
    return Library(in_memory, platform)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
