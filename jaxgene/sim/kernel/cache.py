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
from importlib import metadata
from pathlib import Path
from typing import Any

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.sim import devices
from jaxgene.sim.kernel import check, compiler, layout
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.kernel.library import Library

_ABANDONED = 3600  # seconds after which a build's folder is taken for that of a killed one


def load(device: Any) -> Library:
    """Raises `KernelError` if it cannot be built, or does not give the right bits."""
    folder, key = devices.cache_folder(), _key(device)
    for path in folder.glob(f"kernel-{key}-*") if folder else ():
        with contextlib.suppress(OSError):
            if path.stem.endswith(_digest(path.read_bytes())):
                return _open(path, device)
            path.unlink()
    try:
        return _build(device, folder, key)
    except OSError as error:
        raise KernelError(f"it could not be built or loaded: {error}") from None


def _build(device: Any, folder: Path | None, key: str) -> Library:
    for old in folder.glob("building-*") if folder else ():
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED:
                shutil.rmtree(old)
    try:
        library, code, ending = _compile(device, folder)
    except (OSError, KernelError):
        if not folder:
            raise
        library, code, ending = _compile(device, None)  # the cache may be read-only, or full
    check.verify(library)
    if folder:
        with contextlib.suppress(JaxgeneError):  # a full disk costs only time
            files.write(folder / f"kernel-{key}-{_digest(code)}{ending}", code)
    return library


def _compile(device: Any, folder: Path | None) -> tuple[Library, bytes, str]:
    """Works in `folder`, or else among temporary files. Also gives the file, and its ending."""
    with tempfile.TemporaryDirectory("", "building-", folder, ignore_cleanup_errors=True) as name:
        work = Path(name).resolve()
        if device.platform == "cpu":
            built = compiler.build_for_cpu(work, compiler.native_flags())
        else:
            built, _ = compiler.build_for_cuda(work, device.compute_capability)
        return _open(built, device), built.read_bytes(), built.suffix


def _open(path: Path, device: Any) -> Library:
    """A `noexec` mount lets code be read but not run, so there a copy is loaded."""
    with contextlib.suppress(OSError):
        return Library(path, device.platform)
    with (
        contextlib.suppress(OSError),
        tempfile.TemporaryDirectory(prefix="jaxgene-", ignore_cleanup_errors=True) as name,
    ):
        return Library(Path(shutil.copyfile(path, Path(name, path.name))), device.platform)
    if not hasattr(os, "memfd_create"):
        raise OSError(f"neither {path.parent} nor the temporary folder lets code run")
    # It stays open, since the loader would take another file of the same name for this one.
    in_memory = Path(f"/proc/self/fd/{os.memfd_create(path.name)}")
    in_memory.write_bytes(path.read_bytes())
    return Library(in_memory, device.platform)


def _key(device: Any) -> str:
    """The cache's folder already names the processor and jaxlib."""
    compilers = [d.version for name in ("ziglang", "nvidia-cuda-nvcc") for d in _installed(name)]
    inputs = [*sorted(compiler.SOURCE.iterdir()), Path(compiler.__file__), Path(check.__file__)]
    text = f"{device.platform} {device.device_kind} {compilers} {layout.header()}"
    return _digest(b"".join([text.encode(), *(path.read_bytes() for path in inputs)]))


def _installed(name: str) -> list[metadata.Distribution]:
    return list(metadata.distributions(name=name))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
