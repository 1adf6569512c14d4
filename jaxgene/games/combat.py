"""The paper's game: the first to touch the other's root wins."""

from typing import Any

import numpy as np

from jaxgene.games.outcomes import MEASURES, OUTCOME
from jaxgene.settings.rules import MAX_FITNESS

# The referee's findings for one seat. Distances are those of the last good step.
VERDICT = np.dtype(
    [
        ("steps", "<i4"),
        ("hit", "<i4"),  # it touches the enemy's root
        ("broken", "<i4"),  # its state is not finite, or is past the speed limit
        ("overflow", "<i4"),  # contacts that found no slot
        ("reach", "<f4"),  # m, from its nearest surface to that of the enemy's root
        ("apart", "<f4"),  # m, between the centres of mass
        ("first_reach", "<f4"),  # the same two at waking
        ("first_apart", "<f4"),
        *((name, "<f4") for name in MEASURES),
    ]
)


def judged(verdict: Any, time_step: float, consolation: bool, xp: Any = np) -> dict[str, Any]:
    """An outcome's fields, less its creatures and start, from those of each seat's `VERDICT`
    [F, 2]. `xp` is NumPy, or JAX's."""
    hit, broken = verdict["hit"] > 0, verdict["broken"] > 0
    won = hit & ~hit[:, ::-1]
    lost = won[:, ::-1]
    before = xp.where(lost, verdict["first_reach"], verdict["first_apart"])
    after = xp.where(lost, verdict["reach"], verdict["apart"])
    with np.errstate(invalid="ignore", divide="ignore"):
        closed = xp.nan_to_num(xp.maximum((before - after) / before, 0.0))
    return {
        "winner": xp.where(won.any(axis=1), won.argmax(axis=1), -1),
        "broken": broken,
        "fitness": MAX_FITNESS * xp.where(won, 1.0, closed / 2 * consolation * ~broken),
        "seconds": verdict["steps"][:, 0] * time_step,
        "overflow": verdict["overflow"].sum(axis=1),
        **{name: verdict[name] for name in MEASURES},
    }


def score(verdict: np.ndarray, time_step: float, consolation: bool) -> np.ndarray:
    """`judged`, as `OUTCOME` records."""
    outcomes = np.zeros(len(verdict), OUTCOME)
    for name, values in judged(verdict, time_step, consolation).items():
        outcomes[name] = values
    return outcomes
