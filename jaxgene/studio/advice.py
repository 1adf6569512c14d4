"""Errors as the studio words them. The library's advise flags and settings that no screen has."""

import re

from jaxgene.settings import Settings

_ON_SCREEN = {"game", "generations", "fights", "population", "seed", "founders", "opponents"}
_ELSEWHERE = "|".join(name for name in Settings().flat() if name not in _ON_SCREEN)
_OFF_SCREEN = re.compile(rf"(?<![\w-])--[a-z]|\w=|`jaxgene |\bin Python\b|\b(?:{_ELSEWHERE})\b")
_CHOOSE = "Choose another creature or game."
_MENDS = {
    **dict.fromkeys(("series", "fight", "export", "mutants", "brain"), _CHOOSE),
    **dict.fromkeys(("plan", "start"), "Change one of the choices above."),
    "resume": "It can be resumed only from a terminal.",
}


def on_screen(text: str, route: str) -> str:
    """The first sentence is the cause, and stays."""
    cause, *advice = re.split(r"(?<=[.?]) (?=[A-Z])", text)
    if any("--game" in sentence for sentence in advice):
        return f"{cause} Start the studio again with --game FILE.py:NAME."
    if not any(map(_OFF_SCREEN.search, advice)):
        return text
    kept = [sentence for sentence in advice if not _OFF_SCREEN.search(sentence)]
    return " ".join([cause, *kept, _MENDS.get(route, "")]).strip()
