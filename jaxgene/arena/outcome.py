"""How fights ended, and the fitness that they earn. Imports no JAX."""

import numpy as np

from jaxgene.arena.settings import MAX_FITNESS

# Of each seat, up to the last good step.
MEASURES = (
    "work",  # J, done by the motors; braking counts for nothing
    "path",  # m, travelled by the centre of mass
    "displacement",  # m, of that from where it woke
    "closest",  # m, that any of its surfaces came to that of the enemy's root
    "contact_seconds",  # touching the opponent
    "airborne_seconds",  # with no sphere touching the floor
    "mean_height",  # m, of the centre of mass
)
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
# One record a fight. Fields of two are by seat.
OUTCOME = np.dtype(
    [
        ("creatures", "<i4", 2),
        ("start", "<f4", 3),
        ("winner", "i1"),  # the seat; -1 for a draw or an invalid fight
        ("broken", "?", 2),  # this creature broke the physics, so the fight is invalid
        ("fitness", "<f4", 2),
        ("seconds", "<f4"),
        ("overflow", "<i4"),  # contacts that found no slot
        *((name, "<f4", 2) for name in MEASURES),
    ]
)


def score(verdict: np.ndarray, time_step: float, consolation: bool) -> np.ndarray:
    """Outcomes, less their creatures and starts, from each seat's `VERDICT` [F, 2]."""
    hit, broken = verdict["hit"] > 0, verdict["broken"] > 0
    won = hit & ~hit[:, ::-1]
    lost = won[:, ::-1]
    before = np.where(lost, verdict["first_reach"], verdict["first_apart"])
    after = np.where(lost, verdict["reach"], verdict["apart"])
    with np.errstate(invalid="ignore", divide="ignore"):
        closed = np.nan_to_num(np.maximum((before - after) / before, 0.0))
    outcomes = np.zeros(len(hit), OUTCOME)
    outcomes["winner"] = np.where(won.any(axis=1), won.argmax(axis=1), -1)
    outcomes["broken"] = broken
    outcomes["fitness"] = MAX_FITNESS * np.where(won, 1.0, closed / 2 * consolation * ~broken)
    outcomes["seconds"] = verdict["steps"][:, 0] * time_step
    outcomes["overflow"] = verdict["overflow"].sum(axis=1)
    for name in MEASURES:
        outcomes[name] = verdict[name]
    return outcomes
