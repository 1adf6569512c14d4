"""What the games are: how their fights start, end and are scored. Imports no JAX.

Settings and files hold a game by its name. That of a user's own game begins with `custom:`, and
means whichever game of that name this process was given last. No file ever holds its code.
"""

import re
from typing import Any

from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.core.schema import spelling
from jaxgene.games.chase import CHASE
from jaxgene.games.combat import COMBAT
from jaxgene.games.game import NAME, Game
from jaxgene.games.hill import HILL
from jaxgene.games.sumo import SUMO
from jaxgene.games.walk import WALK

__all__ = ["BUILT_IN", "COMBAT", "Game", "find", "is_known", "name_for"]

BUILT_IN = {game.name: game for game in (COMBAT, SUMO, HILL, CHASE, WALK)}
_CUSTOM = "custom:"
_known = dict(BUILT_IN)


def name_for(game: Any) -> str:
    """What the settings hold for a `Game`, or for a name in any spelling. Raises `ValueError`."""
    if isinstance(game, Game):
        if BUILT_IN.get(game.name) == game:
            return game.name
        _known[_CUSTOM + game.name] = game
        return _CUSTOM + game.name
    if not isinstance(game, str):
        raise ValueError(f"give a game's name or a jaxgene.Game, not {game!r:.60}.")
    if re.fullmatch(_CUSTOM + NAME, game):
        return game
    if spelling(game) not in BUILT_IN:
        raise ValueError(f"there is no game {game[:100]!r}. {suggest(game.lower(), BUILT_IN)}")
    return spelling(game)


def is_known(name: str) -> bool:
    return name in _known


def find(name: str) -> Game:
    if name not in _known:
        raise JaxgeneError(
            f"the game {name} is defined in Python, and files hold only its name. Pass the "
            "jaxgene.Game as game= in Python, or fight its creatures in a built-in game. See "
            "docs/own-game.md."
        )
    return _known[name]
