"""Traced programs, kept on disk as StableHLO.

JAX's own cache spares the compiling, but finds its entry only by tracing the program again. That
takes seconds a shape, on one core.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import jax
from jax import export

import jaxgene
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.sim import devices

_TRACED_PACKAGES = ("sim/jax", "genome", "phenotype")
_CONFIG = ("jax_enable_x64", "jax_default_matmul_precision", "jax_use_shardy_partitioner")


def cached(name: str, trace: Callable[[], export.Exported]) -> export.Exported:
    """What `trace` gives, which must follow from `name` and from this package's source."""
    folder = devices.cache_folder()
    if folder is None:
        return trace()
    config = [getattr(jax.config, option, None) for option in _CONFIG]
    key = f"{name} {config} {jax.default_backend()} {_source_digest()}".encode()
    path = folder / "traces" / hashlib.sha256(key).hexdigest()[:32]
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(key + stored[32:]).digest():
            return export.deserialize(bytearray(stored[32:]))
    exported = trace()
    with contextlib.suppress(JaxgeneError):  # a full disk costs only time
        data = bytes(exported.serialize())
        files.write(path, hashlib.sha256(key + data).digest() + data)
    return exported


@functools.cache
def _source_digest() -> str:
    digest = hashlib.sha256(f"{jax.__version__} {metadata.version('brax')}".encode())
    for package in _TRACED_PACKAGES:
        for path in sorted(Path(jaxgene.__file__).parent.joinpath(package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
