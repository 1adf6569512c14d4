"""Finding a font that has a user's letters, since a picture cannot leave that to its reader."""

import contextlib
import functools
import string
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from jaxgene.core.errors import one_line

_OURS = Path(matplotlib.get_data_path(), "fonts/ttf")
BOLD, REGULAR = str(_OURS / "DejaVuSans-Bold.ttf"), str(_OURS / "DejaVuSans.ttf")


def legible(*choices: str, first: str = BOLD) -> str:
    """The first of these whose letters and digits one font has, less any symbols that it lacks."""
    for text in (" ".join(one_line(choice).split()) for choice in choices):
        letters = {char for char in text if unicodedata.category(char)[0] in "LN"}
        if path := _covering(frozenset(text), first) or _covering(frozenset(letters), first):
            kept = "".join(char for char in text if ord(char) in _characters(path))
            if kept.strip():
                return " ".join(kept.split())
    return ""


def font_for(text: str, first: str = BOLD) -> str:
    """The file of a font that has all of it: `first`, if that does."""
    return _covering(frozenset(text) - {"\n"}, first) or first


@functools.lru_cache(256)
def _covering(characters: frozenset[str], first: str) -> str | None:
    """It must have Latin letters too, since a caption mixes a name with English."""
    needed = set(map(ord, {*characters, *string.ascii_letters, *string.digits}))
    return next((path for path in _candidates(first) if needed <= _characters(path)), None)


def _candidates(first: str) -> Iterator[str]:
    yield first
    yield from _installed()


@functools.cache
def _installed() -> list[str]:
    # A last-resort font claims every character, and draws a box for each.
    return sorted(path for path in font_manager.findSystemFonts() if "LastResort" not in path)


@functools.lru_cache(8)
def _characters(path: str) -> frozenset[int]:
    with contextlib.suppress(OSError, RuntimeError):
        if (face := FT2Font(path)).scalable:
            return frozenset(face.get_charmap())
    return frozenset()
