"""How fights ended: the records that a run stores, and the columns that users read."""

from collections.abc import Mapping, Sequence

import numpy as np

from jaxgene.games.measures import COLUMNS

Table = dict[str, np.ndarray]  # columns of equal length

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
        *((name, "<f4", 2) for name in COLUMNS),
    ]
)


# Every game but combat adds where each root ended, in m. A fight whose physics was drawn or given
# adds a field for each of these that was. NaN there stands for the value in the rules.
PLACES = ("x", "y")
VARIABLE = (
    *("gravity", "density", "friction"),
    *("motor_speed", "motor_strength", "motor_slip", "motor_spin_up"),
)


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
    physics = joined_physics(list(map(physics_of, several)), list(map(len, several)))
    plain = np.dtype([field for field in several[0].dtype.descr if field[0] not in VARIABLE])
    common = [part[list(plain.names or ())].astype(plain) for part in several]
    return extended(np.concatenate(common), physics)


def joined_physics(several: Sequence[Mapping[str, np.ndarray]], counts: Sequence[int]) -> Table:
    """Of batches of so many fights, with NaN where only others vary a setting."""
    parts = list(zip(several, counts, strict=True))
    return {
        name: np.concatenate([own.get(name, np.full(count, np.nan)) for own, count in parts])
        for name in VARIABLE
        if any(name in own for own in several)
    }


def by_pair(outcomes: np.ndarray, swapped: np.ndarray) -> np.ndarray:
    """With the two seats exchanged in the fights that are `swapped`, or back again."""
    turned = outcomes.copy()
    for name in outcomes.dtype.names or ():
        if outcomes.dtype[name].shape:  # `start` begins with each seat's turn
            first, second = outcomes[name][..., 0], outcomes[name][..., 1]
            turned[name][..., 0] = np.where(swapped, second, first)
            turned[name][..., 1] = np.where(swapped, first, second)
    turned["winner"] ^= swapped & (outcomes["winner"] >= 0)
    return turned


def side_by_side(alone: np.ndarray, level: float) -> np.ndarray:
    """Outcomes [F] of races, from those [F, 2] of two creatures that each played alone. Scores
    that differ by no more than `level` make a draw."""
    race = alone[:, 0].copy()
    for name in alone.dtype.names or ():
        if alone.dtype[name].shape == (2,):
            race[name] = alone[name][..., 0]
    race["seconds"], race["overflow"] = alone["seconds"].max(1), alone["overflow"].sum(1)
    decided = (np.ptp(race["fitness"], axis=1) > level) & ~race["broken"].any(axis=1)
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
    for name in COLUMNS + PLACES * (PLACES[0] in own):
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
    return {"pair": pair, "start": start, "swapped": swapped, **columns(by_pair(outcomes, swapped))}
