"""The one exception for mistakes that the user can mend."""

import difflib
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
