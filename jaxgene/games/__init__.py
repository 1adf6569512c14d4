"""What the games are: how their fights start, end and are scored. Imports no JAX.

Settings and files hold a game by its name. That of a user's own game begins with `custom:`, and an
ID tells those of one name apart. No file ever holds a game's code.
"""

import re
from typing import Any

from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.core.schema import spelling
from jaxgene.games import identity
from jaxgene.games.boxing import BOXING
from jaxgene.games.chase import CHASE
from jaxgene.games.combat import COMBAT
from jaxgene.games.football import FOOTBALL
from jaxgene.games.game import NAME, Game
from jaxgene.games.hill import HILL
from jaxgene.games.sumo import SUMO
from jaxgene.games.walk import WALK

__all__ = ["BUILT_IN", "COMBAT", "Game", "compiled_as", "find", "is_known", "name_for", "register"]

BUILT_IN = {game.name: game for game in (COMBAT, SUMO, HILL, CHASE, WALK, BOXING, FOOTBALL)}
_CUSTOM = "custom:"
# By name and ID. Each is also the latest under the first part of its ID, and under none.
_known = {(name, ""): game for name, game in BUILT_IN.items()}
_given: dict[tuple[str, str], Game] = {}  # before their values were pinned


def register(game: Game) -> str:
    """Makes it known to this process. Gives its ID, of which a built-in one has none."""
    if (name := name_for(game)) in BUILT_IN:
        return ""
    own = identity.id_of(game)
    if _given.get((name, own)) != game:
        _given[name, own], _known[name, own] = game, identity.pinned(game)
    _known[name, own[:8]] = _known[name, ""] = _known[name, own]
    return own


def name_for(game: Any) -> str:
    """What the settings hold for a `Game`, or for a name in any spelling. Raises `ValueError`."""
    if isinstance(game, Game):
        return _CUSTOM * (BUILT_IN.get(game.name) != game) + game.name
    if not isinstance(game, str):
        raise ValueError(f"give a game's name or a jaxgene.Game, not {game!r:.60}.")
    if re.fullmatch(_CUSTOM + NAME, game):
        return game
    if spelling(game) not in BUILT_IN:
        raise ValueError(f"there is no game {game[:100]!r}. {suggest(game.lower(), BUILT_IN)}")
    return spelling(game)


def compiled_as(game: Game) -> Game:
    """Games share what is compiled: an engine needs to know only whether there is a ball."""
    return FOOTBALL if game.ball else COMBAT


def is_known(name: str, game_id: str = "") -> bool:
    return (name, game_id[:8]) in _known


def find(name: str, game_id: str = "") -> Game:
    """Without an ID, the last of that name."""
    if found := _known.get((name, game_id)) or _known.get((name, game_id[:8])):
        return found
    if is_known(name):
        raise JaxgeneError(
            f"the game {name} that was given is not the one that was played: its rules or its "
            "results differ. Give that one, or name this one as the game to play."
        )
    raise JaxgeneError(
        f"the game {name} is defined in Python, and files hold only its name. Add --game "
        "FILE.py:NAME, or pass the jaxgene.Game as game= in Python. Its creatures can also fight "
        "in a built-in game."
    )
