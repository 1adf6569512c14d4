"""From the referee's statistics to outcomes, in any game."""

from typing import Any

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.combat import COMBAT
from jaxgene.games.game import End, Game
from jaxgene.games.measures import COLUMNS, TOLD, Stats
from jaxgene.games.outcomes import OUTCOME, PLACES

_WITH_PLACES = np.dtype(OUTCOME.descr + [(name, "<f4", 2) for name in PLACES])


def outcome_type(game: Game) -> np.dtype:
    return OUTCOME if game is COMBAT else _WITH_PLACES


def judged(
    game: Game, stats: Stats, seconds: Any, rules: dict[str, Any], done: Any = True, xp: Any = np
) -> dict[str, Any]:
    """Who won and what each side scores, after `seconds`. `rules` are the other fields of `End`, by
    name. Nobody wins a fight that is invalid or not `done`. `xp` is NumPy, or JAX's."""
    broken, conceded, plays = stats.broken, stats.conceded, np.array([True, not game.solo])
    # Copies, which a user's function may change.
    told = {name: xp.array(getattr(stats, name)) for name in TOLD}
    end = End(**told, seconds=seconds[..., None].repeat(2, axis=-1), **rules, xp=xp)
    with np.errstate(invalid="ignore", divide="ignore"):
        fitness = game.call("score", game.score, end, broken.shape, xp).astype(np.float32)
        if game.winner:
            won = game.call("winner", game.winner, end, broken.shape, xp) != 0
        else:
            won = (fitness > end.other(fitness)) & (not game.solo)
    valid = ~_either(broken)
    won = xp.where(_either(conceded)[..., None], end.other(conceded) & plays[1], won)
    # An invalid fight may have no statistics to score.
    scores = plays & ~broken & ~conceded & (valid[..., None] | xp.isfinite(fitness))
    decided = (won[..., 0] != won[..., 1]) & valid & done
    measures = {name: getattr(stats, name) for name in COLUMNS}
    if game is not COMBAT:
        measures |= {name: stats.root[..., k] for k, name in enumerate(PLACES)}
    if game.solo:
        measures = {k: xp.where(plays & (k != "closest"), v, 0) for k, v in measures.items()}
    return {
        "winner": xp.where(decided, won[..., 1].astype(np.int32), -1),
        "broken": broken,
        "fitness": xp.where(scores, fitness, 0),
        "seconds": seconds,
        "overflow": stats.overflow[..., 0] + stats.overflow[..., 1],
        **measures,
    }


def _either(flags: Any) -> Any:
    """NumPy takes ten times as long over `any` of so short an axis."""
    return flags[..., 0] | flags[..., 1]


def score(game: Game, stats: Stats, seconds: np.ndarray, rules: dict[str, Any]) -> np.ndarray:
    """`judged`, as outcomes [F]."""
    outcomes = np.zeros(len(seconds), outcome_type(game))
    for name, values in judged(game, stats, seconds.astype(np.float32), rules).items():
        outcomes[name] = values
    if not np.isfinite(outcomes["fitness"]).all():
        raise JaxgeneError(
            f"the score of the game {game.name} gave NaN or infinity. Look for a division by 0."
        )
    return outcomes
