"""`.npz` files, whose size is bounded before anything is inflated. Pickles are refused."""

import errno
import io
import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.core import checksums, files
from jaxgene.core.errors import DamageError, JaxgeneError

# A file may inflate to the larger of these.
MAX_INFLATED_BYTES, MAX_INFLATION = 100 << 20, 30


def to_npz(arrays: dict[str, Any], begun: bytes = b"") -> bytes:
    """As `np.savez_compressed`, whose fixed level of compression takes three times as long. Tables
    of records are mostly floats, which would shrink little, and slowly. The archive's comment is
    the checksum of all before it. They are added to an archive that was `begun` here."""
    buffer = io.BytesIO(begun)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = bytes(checksums.LENGTH)
        for name, array in arrays.items():
            array = np.asanyarray(array)
            entry = zipfile.ZipInfo(f"{name}.npy") if array.dtype.names else f"{name}.npy"
            with archive.open(entry, "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
    data = buffer.getvalue()[: -checksums.LENGTH]
    return data + checksums.of(data).encode()


def is_as_written(data: bytes) -> bool:
    return data[-checksums.LENGTH :] == checksums.of(data[: -checksums.LENGTH]).encode()


def read_arrays(
    path: Path, version: int, names: Sequence[str] = (), foreign: bool = False
) -> dict[str, np.ndarray]:
    """All the arrays, or those of the `names` that it has. One that may be `foreign` to a run has
    its shapes checked first, since NumPy reserves whatever memory they claim."""
    with files.reading(path), path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:  # type: ignore[arg-type]
                _check_size(archive.zip, path)
                for entry in archive.zip.infolist() if foreign else ():  # type: ignore[union-attr]
                    _check_shape(archive.zip, entry)
                files.check_version(archive["version"].item(), version, path)
                wanted = (name for name in names or archive.files if name in archive.files)
                return {name: np.asarray(archive[name]) for name in wanted}
        except JaxgeneError:
            raise
        except Exception as error:  # damage surfaces as anything, from zipfile, zlib and NumPy
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise
            raise DamageError(
                f"{path} is damaged ({error!s:.120}). Restore it from a copy."
            ) from None


def _check_size(archive: Any, path: Path) -> None:
    entries = archive.infolist()
    if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in entries):
        raise ValueError("NumPy does not compress in this way")  # which would inflate unbounded
    size = sum(entry.file_size for entry in entries)
    if size > max(MAX_INFLATED_BYTES, MAX_INFLATION * path.stat().st_size):
        raise DamageError(
            f"{path} inflates to {size >> 20:,} MB, over the limit of {MAX_INFLATED_BYTES >> 20} "
            f"MB or {MAX_INFLATION} times its size. It is not jaxgene's, or it is damaged."
        )


def _check_shape(archive: Any, entry: zipfile.ZipInfo) -> None:
    npy = np.lib.format
    with archive.open(entry) as file:
        first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
    if math.prod(shape) * dtype.itemsize > entry.file_size:
        raise ValueError(f"{entry.filename} claims more than it holds")
