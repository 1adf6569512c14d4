"""Writing the files that users ask for, without replacing their own work.

An output ends in the checksum of all that comes before, in a form that readers of its format pass
over. A file that still ends so was made by jaxgene and not edited since, so it may be replaced.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxgene.core import checksums, files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import destination

_WORD = b"jaxgene "
_COMMENT = (b"<!-- " + _WORD, b" -->\n")
# What goes before and after the checksum. An .npz has one already.
_MARKS = {
    **dict.fromkeys((".html", ".svg", ".xml"), _COMMENT),
    **dict.fromkeys((".png", ".gif"), (_WORD, b"")),
    ".json": (b',\n  "checksum": "', b'"\n}\n'),
    ".toml": (b"\n# " + _WORD, b"\n"),
    ".pdf": (b"%" + _WORD, b"\n"),
    ".mp4": ((8 + len(_WORD) + checksums.LENGTH).to_bytes(4) + b"free" + _WORD, b""),
}
_UNMARKED = (".csv", ".nwk")  # whose readers allow no place for one
_CLOSINGS = b"|".join(re.escape(closing) for _, closing in _MARKS.values())
_SEAL = re.compile(rb"([0-9a-f]{%d})(?:%s)\Z" % (checksums.LENGTH, _CLOSINGS))
_TAIL = 2 * checksums.LENGTH  # bytes, in which a seal lies
_BLOCK = 1 << 20
_ATTRIBUTE = "user.jaxgene"  # holds a table's checksum, where files have extended attributes


def check(path: str | Path, overwrite: bool, endings: Sequence[str] = ()) -> Path:
    """Where to write. Call it before any long work, so that a refusal wastes none."""
    if endings:
        files.ending(path, endings)
    path = destination(path)
    if not (overwrite or _is_replaceable(path)):
        raise _refusal(path)
    return path


@contextlib.contextmanager
def creating(path: str | Path, kind: str, overwrite: bool) -> Iterator[Path]:
    """A temporary name to write a file of this `kind`, such as ".png", to. It is then sealed, and
    takes the place of `path`. A table also takes the place of one with which it begins."""
    path = destination(path) if kind in _UNMARKED else check(path, overwrite)
    with files.replacing(path) as draft:
        yield draft
        if kind in _MARKS:
            opening, closing = _MARKS[kind]
            data = draft.read_bytes()
            data = (data.removesuffix(b"\n}\n") if kind == ".json" else data) + opening
            draft.write_bytes(data + checksums.of(data).encode() + closing)
        elif kind in _UNMARKED:
            with contextlib.suppress(OSError, AttributeError):  # only Linux has the function
                os.setxattr(draft, _ATTRIBUTE, _digest(draft))
        if not (overwrite or _is_replaceable(path) or _begins_with(draft, path)):
            raise _refusal(path)


def write(path: str | Path, data: str | bytes, kind: str, overwrite: bool) -> None:
    with creating(path, kind, overwrite) as draft:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)


def _is_replaceable(path: Path) -> bool:
    if not path.exists():
        return True
    with files.reading(path), path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - _TAIL, 0))
        if seal := _SEAL.search(file.read()):
            file.seek(0)
            return checksums.of(file.read(size - len(seal[0]))).encode() == seal[1]
    with contextlib.suppress(OSError, AttributeError):
        if os.getxattr(path, _ATTRIBUTE) == _digest(path):
            return True
    return not size


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _begins_with(path: Path, other: Path) -> bool:
    with path.open("rb") as whole, other.open("rb") as part:
        return all(
            block == whole.read(len(block)) for block in iter(lambda: part.read(_BLOCK), b"")
        )


def _refusal(path: Path) -> JaxgeneError:
    return JaxgeneError(
        f"{path} exists, and may hold your own work. Choose another name, or replace it with "
        "--overwrite (in Python, overwrite=True)."
    )
