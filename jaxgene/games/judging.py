"""From the referee's statistics to outcomes, in any game."""

import dataclasses
from typing import Any

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.combat import COMBAT
from jaxgene.games.game import End, Game
from jaxgene.games.outcomes import MEASURES, OUTCOME, PLACES

# The referee's statistics of one fighter, as `Stats` in `sim/types.py` describes them. The digests
# of a physics version cover those that are `COUNTED`.
COUNTED = np.dtype(
    [(name, "<i4") for name in ("steps", "hit", "broken", "overflow")]
    + [(name, "<f4") for name in ("reach", "apart", "first_reach", "first_apart", *MEASURES)]
)
FIGHTER = np.dtype(
    COUNTED.descr
    + [(name, "<i4") for name in ("out", "arrived", "conceded")]
    + [(name, "<f4", 3) for name in ("root", "first_root", "centre", "first_centre")]
)
_WITH_PLACES = np.dtype(OUTCOME.descr + [(name, "<f4", 2) for name in PLACES])
_FLAGS = ("hit", "out", "arrived")


def outcome_type(game: Game) -> np.dtype:
    return OUTCOME if game is COMBAT else _WITH_PLACES


def fighter_records(steps: np.ndarray, stats: Any) -> np.ndarray:
    """`FIGHTER` [..., 2], from `Data.steps` and `Data.stats` on the host."""
    records = np.zeros(stats.hit.shape, FIGHTER)
    for name in FIGHTER.names or ():
        records[name] = steps[..., None] if name == "steps" else getattr(stats, name)
    return records


def judged(
    game: Game, stats: dict[str, Any], rules: dict[str, Any], done: Any = True, xp: Any = np
) -> dict[str, Any]:
    """Who won and what each side scores. `stats` [..., 2] and `rules` are the fields of `End`, by
    name. Nobody wins a fight that is invalid or not `done`. `xp` is NumPy, or JAX's."""
    broken, plays = stats["broken"] > 0, np.array([True, not game.solo])
    told = {f.name: stats[f.name] for f in dataclasses.fields(End) if f.name in stats}
    # Copies, which a user's function may change.
    told = {name: values > 0 if name in _FLAGS else values + 0 for name, values in told.items()}
    end = End(**told, **rules, xp=xp)
    with np.errstate(invalid="ignore", divide="ignore"):
        fitness = game.call("score", game.score, end, broken.shape, xp).astype(np.float32)
        if game.winner:
            won = game.call("winner", game.winner, end, broken.shape, xp) != 0
        else:
            won = (fitness > end.other(fitness)) & (not game.solo)
    valid, conceded = ~broken.any(axis=-1), stats["conceded"] > 0
    won = xp.where(conceded.any(axis=-1, keepdims=True), end.other(conceded) & plays[1], won)
    # An invalid fight may have no statistics to score.
    scores = plays & ~broken & ~conceded & (valid[..., None] | xp.isfinite(fitness))
    fitness = xp.where(scores, fitness, 0)
    decided = (won[..., 0] != won[..., 1]) & valid & done
    measures = {name: stats[name] for name in MEASURES}
    if game is not COMBAT:
        measures |= {name: stats["root"][..., k] for k, name in enumerate(PLACES)}
    if game.solo:
        measures = {k: xp.where(plays & (k != "closest"), v, 0) for k, v in measures.items()}
    return {
        "winner": xp.where(decided, won.argmax(axis=-1), -1),
        "broken": broken,
        "fitness": fitness,
        "overflow": stats["overflow"].sum(axis=-1),
        **measures,
    }


def score(game: Game, fighters: np.ndarray, time_step: float, rules: dict[str, Any]) -> np.ndarray:
    """`judged`, from `FIGHTER` [F, 2] to outcomes [F]."""
    stats = {name: fighters[name] for name in FIGHTER.names or ()}
    stats["seconds"] = (fighters["steps"] * time_step).astype(np.float32)
    outcomes = np.zeros(len(fighters), outcome_type(game))
    outcomes["seconds"] = stats["seconds"][:, 0]
    for name, values in judged(game, stats, rules).items():
        outcomes[name] = values
    if not np.isfinite(outcomes["fitness"]).all():
        raise JaxgeneError(
            f"the score of the game {game.name} gave NaN or infinity. Look for a division by 0."
        )
    return outcomes
