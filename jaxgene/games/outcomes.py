"""How fights ended: the records that a run stores, and the columns that users read."""

from collections.abc import Mapping, Sequence

import numpy as np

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


# Every game but combat adds where each root ended, in m. A fight whose physics was drawn or given
# adds a field for each of these that was. NaN there stands for the value in the rules.
PLACES = ("x", "y")
VARIABLE = (
    *("gravity", "density", "friction"),
    *("motor_speed", "motor_strength", "motor_slip", "motor_spin_up"),
)


_LEVEL = 0.001  # scores that differ by less make a race a draw


def extended(outcomes: np.ndarray, fields: Mapping[str, np.ndarray]) -> np.ndarray:
    """With more fields of floats, each [F] or [F, 2]."""
    if not fields:
        return outcomes
    added = [(name, "<f4", values.shape[1:]) for name, values in fields.items()]
    wider = np.zeros(len(outcomes), outcomes.dtype.descr + added)
    for name in wider.dtype.names or ():
        wider[name] = fields[name] if name in fields else outcomes[name]
    return wider


def joined(several: Sequence[np.ndarray]) -> np.ndarray:
    """As `np.concatenate`, for outcomes of one game, of which only some may have varied physics."""
    if all(part.dtype == several[0].dtype for part in several):
        return np.concatenate(several)
    given = [physics_of(part) for part in several]
    common = [name for name in several[0].dtype.names or () if name not in VARIABLE]
    plain = np.dtype([field for field in several[0].dtype.descr if field[0] in common])
    physics = {
        name: np.concatenate(
            [
                own.get(name, np.full(len(part), np.nan))
                for own, part in zip(given, several, strict=True)
            ]
        )
        for name in VARIABLE
        if any(name in own for own in given)
    }
    return extended(np.concatenate([part[common].astype(plain) for part in several]), physics)


def side_by_side(alone: np.ndarray) -> np.ndarray:
    """Outcomes [F] of races, from those [F, 2] of two creatures that each played alone."""
    race = alone[:, 0].copy()
    for name in alone.dtype.names or ():
        if alone.dtype[name].shape == (2,):
            race[name] = alone[name][..., 0]
    race["seconds"], race["overflow"] = alone["seconds"].max(1), alone["overflow"].sum(1)
    decided = (np.ptp(race["fitness"], axis=1) > _LEVEL) & ~race["broken"].any(axis=1)
    race["winner"] = np.where(decided, race["fitness"].argmax(axis=1), -1)
    return race


def physics_of(outcomes: np.ndarray) -> Table:
    """[F] for each setting of the world that was drawn or given for these fights."""
    own = outcomes.dtype.names or ()
    return {name: np.atleast_1d(outcomes[name]) for name in VARIABLE if name in own}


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
    own = outcomes.dtype.names or ()
    for name in MEASURES + PLACES * (PLACES[0] in own):
        values = outcomes[name] if name in own else unmeasured
        table |= {f"{name}_a": values[:, 0], f"{name}_b": values[:, 1]}
    return {name: column.copy() for name, column in (table | physics_of(outcomes)).items()}


def both(table: Table, name: str = "") -> np.ndarray:
    """[F, 2] the columns `name_a` and `name_b`. With no name, the fighters `a` and `b`."""
    return np.column_stack([table[f"{name}_{side}" if name else side] for side in "ab"])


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
