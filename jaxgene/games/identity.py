"""Telling two games of one name apart: by what they make of some made-up fights, and by the values
that they were made with."""

import contextlib
import dataclasses
from typing import Any

import numpy as np

from jaxgene.core import checksums, own_code
from jaxgene.core.errors import JaxgeneError
from jaxgene.games.ball import Ball
from jaxgene.games.game import End, Game
from jaxgene.games.measures import Measures
from jaxgene.games.starts import uniform

_FIGHTS = 512
_FUNCTIONS = ("score", "winner", "start")
_SHOWN_ONLY = ("name", "spot", "wins", "unit")
_STARTS = np.arange(3 * _FIGHTS, dtype=np.float32).reshape(-1, 3) / (30 * _FIGHTS)


def values_of(game: Game) -> dict[str, Any]:
    """Its arguments that bear on results and are not at their defaults, and those of its
    functions."""
    found: dict[str, Any] = {}
    for field in dataclasses.fields(game):
        value = getattr(game, field.name)
        if field.name in _FUNCTIONS:
            found |= own_code.values_of(value) if value else {}
        elif field.name not in _SHOWN_ONLY and value != field.default:
            found[field.name] = _as_json(value)
    return found


def _as_json(value: Any) -> Any:
    if isinstance(value, Ball):
        return dataclasses.asdict(value)
    if isinstance(value, tuple):
        return list(value)
    return value if isinstance(value, bool | str) else float(value)


def id_of(game: Game) -> str:
    """A checksum of its rules and results, a hyphen, and one of its functions' values. Its
    `added_senses` follow, for the processes that breed, which have only the ID."""
    values = values_of(game)
    rules = {name: value for name, value in values.items() if hasattr(game, name)}
    results = checksums.of(repr([rules, *_results(game)]).encode())
    return "+".join(
        [f"{results[:8]}-{checksums.of(repr(values).encode())[:4]}", *game.added_senses]
    )


def agree(one: str, other: str) -> bool:
    """Whether two IDs are of games that give the same results. Older files have no ID."""
    return not (one and other) or one[:8] == other[:8]


def pinned(game: Game) -> Game:
    return dataclasses.replace(game, **{k: own_code.pinned(getattr(game, k)) for k in _FUNCTIONS})


def _results(game: Game) -> list[bytes]:
    """In double precision and then rounded, so that every machine has the same. A function that
    fails here is reported when it is used."""
    found, shape = [], (_FIGHTS, 2)
    with np.errstate(all="ignore"):
        for part in _FUNCTIONS:
            with contextlib.suppress(JaxgeneError):
                if part == "start":
                    values = game.places(0.2 + _drawn("extent", 2), _STARTS, 2.0)
                elif function := getattr(game, part):
                    values = game.call(part, function, _made_up_end(), shape)
                else:
                    continue
                mantissa, exponent = np.frexp(np.nan_to_num(values.astype(float)).round(9))
                found.append((np.ldexp(np.round(mantissa * 2**16), exponent) + 0.0).tobytes())
    return found


def _made_up_end() -> End:
    told: dict[str, Any] = {}
    for field in dataclasses.fields(Measures):  # type: ignore[arg-type]
        shape = (2, *field.metadata["shape"])
        drawn = _drawn(field.name, int(np.prod(shape))).reshape(-1, *shape)
        if field.metadata["dtype"].kind == "b":
            told[field.name] = drawn < 0.3
        else:  # mostly small, where thresholds tend to be
            drawn = 2 * drawn - 1 if shape[1:] else drawn
            told[field.name] = 8 * drawn * drawn * drawn
    seconds = 20 * _drawn("seconds", 1).repeat(2, axis=1)
    return End(**told, seconds=seconds, fight_seconds=20.0, ring=3.0, consolation=True, xp=np)


def _drawn(name: str, columns: int) -> np.ndarray:
    return np.column_stack([uniform(_STARTS, f"{name}/{k}") for k in range(columns)])
