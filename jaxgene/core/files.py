"""Reading files as people save them, and writing them whole or not at all."""

import contextlib
import errno
import json
import os
import re
import threading
import time
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jaxgene.core.errors import DamageError, JaxgeneError

MAX_TEXT_BYTES = 4 << 20
DRAFT = re.compile(r"\.\d+-\d+\.partial\.\w+")  # the name of a file that `replacing` is writing
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR)
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES, errno.EPERM)
# How mounts of buckets, and overlays, refuse to rename. EMFILE is gcsfuse's way.
_NO_RENAME = (errno.ENOTSUP, errno.ENOSYS, errno.EXDEV, errno.EINVAL, errno.EMFILE, errno.EPERM)
_IN_USE = (5, 32)  # Windows' codes
_PAUSES = tuple(0.01 * 2**k for k in range(11))  # s
_URL = re.compile(r"([a-z][a-z0-9+.-]+:)(//?)", re.IGNORECASE)
_MENDS = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "You are over your quota of bytes or of files there. Delete some of your own, "
    "or use another disk",
    errno.EFBIG: "Raise the limit on a file's size (`ulimit -f`), or use another disk",
    errno.EROFS: "Use a disk that can be written",
    errno.EMFILE: "Raise the limit on open files (`ulimit -n`)",
    **dict.fromkeys((errno.EACCES, errno.EPERM), "Check the path and its permissions"),
    **dict.fromkeys((*_ABSENT, errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP), "Check the path"),
}


def resolved(path: str | Path) -> Path:
    """A user's path as a shell would take it now, whatever the working folder is later."""
    if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
        raise JaxgeneError(f"{path!r:.60} is no path. Name a file or a folder.")
    # A `Path` has dropped the second slash, and is a URL unless there is a folder of that name.
    if (url := _URL.match(str(path))) and (url[2] == "//" or not Path(url[1]).is_dir()):
        raise JaxgeneError(
            f"{path} is a URL, and only files and folders can be used. Mount the bucket, as with "
            "gcsfuse or s3fs, and name a path in it; or use a local folder, and copy it to or from "
            "the bucket, as with `gcloud storage rsync` or `aws s3 sync`."
        )
    # `Path`'s own methods raise at an unknown `~name` and at a loop of links.
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """A file that is gone is damage. Any other failure may pass, so nothing is mended for it."""
    try:
        yield
    except OSError as error:
        if error.errno in _ABSENT:
            raise DamageError(f"cannot read {path}: {error.strerror}. Check the path.") from None
        raise JaxgeneError(
            f"cannot read {path}: {error.strerror}. Check the disk and the file's permissions, "
            "and try again."
        ) from None


def read_bytes(path: Path, most: int = -1) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(most)


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a mark, and with any kind of line ending."""
    data = read_bytes(path, MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise DamageError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB. Check the path.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise DamageError(
            f"{path} is not UTF-8 or UTF-16 text (at byte {error.start}). Save it as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
        raise DamageError(f"{path} is nested too deeply. No valid file needs ten levels.") from None
    except ValueError as error:
        raise DamageError(f"{path} is not valid {language}: {error}. Mend it there.") from None


def check_version(found: Any, known: int, origin: object) -> None:
    if isinstance(found, int | float) and found > known:
        raise JaxgeneError(
            f"{origin} has format version {found}, from a newer jaxgene; this one reads up to "
            f"version {known}. Upgrade jaxgene."
        )


def ending(path: str | Path, choices: Sequence[str]) -> str:
    suffix = Path(str(path)).suffix.lower()
    if suffix not in choices:
        raise JaxgeneError(f"cannot write {path}: end the name in {', '.join(choices)}.")
    return suffix


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into the project's error."""
    try:
        yield
    except OSError as error:
        mend = _MENDS.get(error.errno or 0, "Check the disk, and that it has space")
        if error.filename2 and error.errno in _NO_RENAME:
            mend = "This mount does not let it be renamed into place. Use another disk"
        raise JaxgeneError(f"cannot write {path}: {error.strerror or error}. {mend}.") from None


def flush(path: Path) -> None:
    """Make a file's contents, or a folder's list of names, survive a power cut. Windows and some
    mounts cannot do so for a folder."""
    try:
        # Windows needs it open for writing, and as text it would cut off a last byte of Ctrl-Z.
        mode = os.O_RDONLY if path.is_dir() else os.O_RDWR | getattr(os, "O_BINARY", 0)
        descriptor = os.open(path, mode)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def make_folder(path: Path) -> None:
    if not path.is_dir():
        if path.parent != path:  # as a missing drive's is
            make_folder(path.parent)
        path.mkdir(exist_ok=True)
        flush(path.parent)


def patiently(action: Callable[..., object], *arguments: Any) -> None:
    """Windows cannot rename, replace or delete a file while a reader or a virus scanner has it
    open, so there it is tried again for some seconds."""
    for pause in _PAUSES:
        try:
            action(*arguments)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE or pause == _PAUSES[-1]:
                raise
            time.sleep(pause)


def rename_folder(path: Path, target: Path) -> bool:
    """False on a mount that cannot."""
    try:
        patiently(path.rename, target)
    except OSError as error:
        if error.errno not in (*_NO_RENAME, errno.EACCES):
            raise
        return False
    return True


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which takes the place of `path` once it is whole."""
    draft = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial{path.suffix[:9]}")
    with writing(path):
        make_folder(path.parent)
        try:
            yield draft
            flush(draft)
            patiently(draft.replace, path)
            flush(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def write(path: Path, data: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)
