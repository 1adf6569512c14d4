"""The user's own Python, named in a command as `FILE.py:NAME` or `module:name`.

Nothing else in jaxgene imports by a name that it was given. So code runs only when a command's own
words name it, and never because a file or a request does.
"""

import atexit
import functools
import gc
import importlib
import re
import sys
import types
from argparse import Namespace
from pathlib import Path
from typing import Any

from jaxgene import games
from jaxgene.cli.flags import GAME, Parser, add_flag
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError, suggest

FORM = "FILE.py:NAME"
_ROLES = {
    "strategy": "Your own strategy, which decides who fights and who breeds.",
    "fitness": "Your own function that scores fights.",
    "mutate": "Your own mutation.",
}


def add_games(parser: Parser) -> None:
    """For a command that plays each run's own game."""
    text = "A game of your own that the runs play. Repeat it for several."
    add_flag(parser, "--game", text, [], action="append", dest="own_games", metavar=FORM)


def add_methods(parser: Parser) -> None:
    group = parser.add_argument_group("your own Python (module:name works too)")
    for role, text in _ROLES.items():
        add_flag(group, f"--{role}", text, metavar=FORM)


def methods(arguments: Namespace) -> dict[str, Any]:
    """By role. A strategy may be named by its class."""
    found = {role: load(text) for role in _ROLES if (text := getattr(arguments, role)) is not None}
    if isinstance(kind := found.get("strategy"), type):
        try:
            found["strategy"] = kind()
        except Exception as error:
            raise JaxgeneError(
                f"{kind.__name__}() failed: {error}. Make one in your file, and name that."
            ) from None
    return found


def take_games(arguments: Namespace) -> None:
    """Makes those that the flags name known, and puts a `Game` in place of the setting's text."""
    for text in getattr(arguments, "own_games", ()):
        games.register(own_game(text))
    if GAME in arguments:
        setattr(arguments, GAME, game := game_or_name(text := getattr(arguments, GAME)))
        arguments.own_game = None if game is text else text


def game_or_name(text: str) -> games.Game | str:
    """`custom:NAME` is what a file calls a game, and is never a module."""
    code = re.search(r":|\.py$", text) and not text.startswith("custom:")
    return own_game(text) if code else text


def own_game(text: str) -> games.Game:
    if not isinstance(found := load(text), games.Game):
        raise JaxgeneError(f"{text} is a {type(found).__name__}. Name a jaxgene.Game.")
    return found


def in_full(text: str) -> str:
    """As a command would take it from any folder."""
    place, _, name = text.rpartition(":")
    module = _module(place)
    return text if module.__package__ or not module.__file__ else f"{module.__file__}:{name}"


def load(text: str) -> Any:
    place, _, name = text.rpartition(":")
    if not (place and name.isidentifier()):
        raise JaxgeneError(f"name your code as {FORM} or module:name, not {text!r:.100}.")
    known = vars(_module(place))
    if name not in known:
        public = [each for each in known if not each.startswith("_")]
        raise JaxgeneError(f"{place} has no {name}. {suggest(name, public)}")
    return known[name]


def _module(place: str) -> types.ModuleType:
    """As under `python FILE.py`, its neighbours can be imported."""
    atexit.unregister(gc.freeze)  # `main`'s quick exit would not close a file that it leaves open
    path = files.resolved(place) if place.lower().endswith(".py") else None
    source = files.read_bytes(path) if path else b""
    if (folder := str(path.parent if path else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return _executed(path, source) if path else importlib.import_module(place)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".removesuffix(".")
        raise JaxgeneError(f"{place} could not be run. {cause}.") from None


@functools.cache
def _executed(path: Path, source: bytes) -> types.ModuleType:
    module = types.ModuleType(f"jaxgene_own_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(source, path, "exec"), vars(module))
    return module
