"""The paper's game: the first to touch the other's root wins."""

from typing import Any

import numpy as np

from jaxgene.games.outcomes import MEASURES, OUTCOME
from jaxgene.settings.rules import MAX_FITNESS

# The referee's statistics of one fighter, as `Stats` in `sim/types.py` describes them.
FIGHTER = np.dtype(
    [
        ("steps", "<i4"),
        ("hit", "<i4"),
        ("broken", "<i4"),
        ("overflow", "<i4"),
        ("reach", "<f4"),
        ("apart", "<f4"),
        ("first_reach", "<f4"),
        ("first_apart", "<f4"),
        *((name, "<f4") for name in MEASURES),
    ]
)


def fighter_records(steps: np.ndarray, stats: Any) -> np.ndarray:
    """`FIGHTER` [..., 2], from `Data.steps` and `Data.stats` on the host."""
    records = np.zeros(stats.hit.shape, FIGHTER)
    for name in FIGHTER.names or ():
        records[name] = steps[..., None] if name == "steps" else getattr(stats, name)
    return records


def judged(stats: Any, consolation: Any, xp: Any = np) -> dict[str, Any]:
    """Who won and what each side scores, from the referee's `stats`, [..., 2] by name. `xp` is
    NumPy, or JAX's."""
    hit, broken = stats["hit"] > 0, stats["broken"] > 0
    won = hit & ~hit[..., ::-1]
    lost = won[..., ::-1]
    before = xp.where(lost, stats["first_reach"], stats["first_apart"])
    after = xp.where(lost, stats["reach"], stats["apart"])
    with np.errstate(invalid="ignore", divide="ignore"):
        closed = xp.nan_to_num(xp.maximum((before - after) / before, 0.0))
    return {
        "winner": xp.where(won.any(axis=-1), won.argmax(axis=-1), -1),
        "broken": broken,
        "fitness": MAX_FITNESS * xp.where(won, 1.0, closed / 2 * consolation * ~broken),
        "overflow": stats["overflow"].sum(axis=-1),
        **{name: stats[name] for name in MEASURES},
    }


def score(fighters: np.ndarray, time_step: float, consolation: bool) -> np.ndarray:
    """`judged`, from `FIGHTER` [F, 2] to `OUTCOME` [F]."""
    outcomes = np.zeros(len(fighters), OUTCOME)
    outcomes["seconds"] = fighters["steps"][:, 0] * time_step
    for name, values in judged(fighters, consolation).items():
        outcomes[name] = values
    return outcomes
