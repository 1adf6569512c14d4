"""Reading files as people save them, and writing them whole or not at all."""

import codecs
import contextlib
import io
import json
import os
import threading
import tomllib
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.core.errors import JaxgeneError

MAX_TEXT_BYTES = 4 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a mark, and with any kind of line ending."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise JaxgeneError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise JaxgeneError(
            f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB. Check the path."
        )
    unmarked = {(True, False): "utf-16-le", (False, True): "utf-16-be"}
    encoding = unmarked.get(tuple(map(bool, data[:2])), "utf-8")  # type: ignore[arg-type]
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise JaxgeneError(
            f"{path} is not UTF-8 or UTF-16 text (at byte {error.start}). Save it as UTF-8."
        ) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if key in table:
                raise ValueError(f"the key {key[:100]!r} is given twice")
            table[key] = value
        return table

    with _parsing(path, "JSON"):
        return json.loads(read_text(path), object_pairs_hook=unique)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if len(text) > 1 << 16:  # tomllib takes quadratic time over long dotted keys
        raise JaxgeneError(f"{path} is over the limit of 64 KB for settings. Check the path.")
    if any(line.count(".") > 1000 for line in text.splitlines()):
        raise JaxgeneError(f"{path} is nested too deeply. Settings need two levels.")
    with _parsing(path, "TOML"):
        return tomllib.loads(text)


@contextlib.contextmanager
def _parsing(path: Path, language: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise JaxgeneError(
            f"{path} is nested too deeply. No valid file needs ten levels."
        ) from None
    except ValueError as error:
        raise JaxgeneError(f"{path} is not valid {language}: {error}. Mend it there.") from None


def check_version(found: Any, known: int, origin: object) -> None:
    if isinstance(found, int | float) and found > known:
        raise JaxgeneError(
            f"{origin} has format version {found}, from a newer jaxgene; this one reads up to "
            f"version {known}. Upgrade jaxgene."
        )


def ending(path: Path, choices: Sequence[str]) -> str:
    if path.suffix.lower() not in choices:
        raise JaxgeneError(f"cannot write {path}: end the name in {', '.join(choices)}.")
    return path.suffix.lower()


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into the project's error."""
    try:
        yield
    except OSError as error:
        raise JaxgeneError(
            f"cannot write {path}: {error.strerror or error}. Free some space, or check the path "
            "and its permissions."
        ) from None


def flush(path: Path) -> None:
    """Make a file's contents, or a folder's list of names, survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which takes the place of `path` once it is whole."""
    draft = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            flush(draft)
            draft.replace(path)
            flush(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def write(path: Path, data: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    """As `np.savez_compressed`, whose fixed level of compression takes three times as long. Tables
    of records are mostly floats, which would shrink little, and slowly."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            array = np.asanyarray(array)
            entry = zipfile.ZipInfo(f"{name}.npy") if array.dtype.names else f"{name}.npy"
            with archive.open(entry, "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
    write(path, buffer.getvalue())


def read_arrays(path: Path, version: int, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
    """All arrays of an `.npz` file, or those named. Pickles are refused."""
    try:
        with np.lib.npyio.NpzFile(path, allow_pickle=False) as archive:  # type: ignore[arg-type]
            check_version(archive["version"].item(), version, path)
            return {name: archive[name] for name in names or archive.files}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise JaxgeneError(f"cannot read {path}: {error}. Restore it from a copy.") from None
