"""The exception for mistakes that the user can mend."""

import difflib
import numbers
import re
from collections.abc import Iterable

_UNPRINTABLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class JaxgeneError(Exception):
    """Bad input, or a machine that cannot do what was asked. The message names the cause, and
    says what to change.

        try:
            jaxgene.load("bugy")
        except jaxgene.JaxgeneError as error:
            print(error)
    """

    exit_code = 2

    def __str__(self) -> str:
        return printable(super().__str__())


class DamageError(JaxgeneError):
    """A file is missing, or is not what it should be. Trying again would not help."""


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
    """A user's text must not drive the terminal, turn a line around or break XML."""
    return _UNPRINTABLE.sub("?", text)


def one_line(text: str) -> str:
    """A name, which must not pass for another line of a table or a message either."""
    return printable(" ".join(text.splitlines()))
