"""Getting the kernel for this machine: from the cache, or by building and checking it.

An entry is named by all that went into it and by its own checksum, and takes that name only when
it is whole and has passed its check. So builds need no lock, and may be killed at any moment.
"""

import contextlib
import hashlib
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
                return Library(path, device.platform)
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
    with tempfile.TemporaryDirectory("", "building-", folder, ignore_cleanup_errors=True) as name:
        work = Path(name).resolve()
        if device.platform == "cpu":
            built = compiler.build_for_cpu(work, compiler.native_flags())
        else:
            built, _ = compiler.build_for_cuda(work, device.compute_capability)
        library, code = Library(built, device.platform), built.read_bytes()
    check.verify(library)
    if folder:
        with contextlib.suppress(JaxgeneError):  # a full disk costs only time
            files.write(folder / f"kernel-{key}-{_digest(code)}{built.suffix}", code)
    return library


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
