"""The one exception for mistakes that the user can mend."""

import difflib
import numbers
import re
from collections.abc import Iterable


class JaxgeneError(Exception):
    """Bad input or an unusable environment. The message names the cause and the mend."""

    exit_code = 2


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them all if none is near."""
    choices = list(choices)
    near = difflib.get_close_matches(word[:100], choices, n=1, cutoff=0.5)
    if near:
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(choices)}."


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise JaxgeneError(f"{name} must be a whole number, not {value!r:.60}.")
    if not least <= int(value) <= most:
        raise JaxgeneError(f"{name} must be from {least:,} to {most:,}, not {value}.")
    return int(value)


def printable(text: str) -> str:
    """A file's text must not be able to drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
