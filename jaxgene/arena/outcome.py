"""How fights ended, and the fitness that they earn. Imports no JAX."""

from typing import Any

import numpy as np

from jaxgene.arena.settings import MAX_FITNESS

Table = dict[str, np.ndarray]  # columns of equal length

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


def columns(outcomes: np.ndarray) -> Table:
    """With seat 0 as `a`. Measures that the records lack, under physics version 1, are NaN."""
    table = {}
    for k, seat in enumerate("ab"):
        table[seat] = outcomes["creatures"][:, k]
        table[f"fitness_{seat}"] = outcomes["fitness"][:, k]
        table[f"broken_{seat}"] = outcomes["broken"][:, k]
        table[f"turn_{seat}"] = outcomes["start"][:, k]
    table["offset"] = outcomes["start"][:, 2]
    table |= {name: outcomes[name] for name in ("winner", "seconds", "overflow")}
    unmeasured = np.full((len(outcomes), 2), np.nan, np.float32)
    for name in MEASURES:
        values = outcomes[name] if name in (outcomes.dtype.names or ()) else unmeasured
        table |= {f"{name}_a": values[:, 0], f"{name}_b": values[:, 1]}
    return {name: column.copy() for name, column in table.items()}


def pair_columns(outcomes: np.ndarray, starts: int, swapped: np.ndarray) -> Table:
    """For `starts` fights of each pair in turn, with the first of the pair as `a`, also where it
    was `swapped` into seat 1."""
    pair, start = np.divmod(np.arange(len(outcomes)), starts)
    table = columns(outcomes)
    for a in [name for name in table if name == "a" or name.endswith("_a")]:
        b = a[:-1] + "b"
        table[a], table[b] = (np.where(swapped, table[x], table[y]) for x, y in ((b, a), (a, b)))
    table["winner"] = np.where(
        swapped & (table["winner"] >= 0), 1 - table["winner"], table["winner"]
    )
    return {"pair": pair, "start": start, "swapped": swapped, **table}
