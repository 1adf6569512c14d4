"""Fighting and watching named creatures."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxgene.analysis.distinct import distinct_starts
from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.games import starts as seeded
from jaxgene.games.outcomes import Table, pair_columns
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store import names, replays
from jaxgene.store.agents import refuse_agent
from jaxgene.store.meeting import ArenaUsed, arena_of_run, gather
from jaxgene.store.names import Named, SettingsLike
from jaxgene.store.run import Run
from jaxgene.store.series import MAX_STARTS, Series
from jaxgene.view.trajectory import Trajectory
from jaxgene.view.wiring import wiring_of

if TYPE_CHECKING:
    from jaxgene.analysis.knockouts import Knockouts
    from jaxgene.sim.packed import Columns, PackedFights


@dataclasses.dataclass(frozen=True)
class Score:
    """A series of fights, from the first creature's side."""

    wins: int
    losses: int
    draws: int
    invalid: int
    starts: int
    mean_fitness: float
    opponent_mean_fitness: float
    mean_seconds: float
    results: tuple[str, ...] = dataclasses.field(repr=False)  # "win", "loss", "draw" or "invalid"
    arena: ArenaUsed = dataclasses.field(compare=False)


class FightTable(Table):
    """NumPy columns by name, with a row a fight, and the `arena` that they were fought in."""

    def __init__(self, columns: Table, arena: ArenaUsed) -> None:
        super().__init__(columns)
        self.arena = arena


def fight(
    a: Named,
    b: Named,
    *,
    starts: int = 16,
    any_bearing: bool = False,
    seed: int = 0,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Score:
    """Play seeded starts with the seats alternating, and count each distinct one once. `changes`
    override single settings."""
    series = Series.of([(a, b)], starts, any_bearing, seed, settings, changes)
    starts = distinct_starts(series.starts, series.settings.arena.jitter, series.any_bearing)
    table = _fought(series._replace(starts=starts), backend)
    results = np.select(
        [table["broken_a"] | table["broken_b"], table["winner"] < 0, table["winner"] == 0],
        ["invalid", "draw", "win"],
        "loss",
    ).tolist()
    return Score(
        wins=results.count("win"),
        losses=results.count("loss"),
        draws=results.count("draw"),
        invalid=results.count("invalid"),
        starts=len(results),
        mean_fitness=float(table["fitness_a"].mean()),
        opponent_mean_fitness=float(table["fitness_b"].mean()),
        mean_seconds=float(table["seconds"].mean()),
        results=tuple(results),
        arena=table.arena,
    )


def knockouts(
    creature: Named,
    opponents: Sequence[Named] | None = None,
    *,
    starts: int = 4,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> "Knockouts":
    """What each sphere and live neuron is worth, against `dummy` and panel 2 unless others are
    named. Those without which it does worse, beyond chance, are its working complexity."""
    from jaxgene.analysis.knockouts import knock_out, usual_opponents

    starts = whole_number("starts", starts, 2, 256)
    opponents = [opponents] if isinstance(opponents, Named) else opponents
    if opponents is not None and not 1 <= len(opponents) <= 100:
        raise JaxgeneError("name from 1 to 100 opponents, or leave them out.")
    (whole, *others), chosen, used = gather([creature, *(opponents or ())], settings, changes)
    refuse_agent(whole, "knock out")
    # What a draw is worth is read from the consolation, whatever it evolved under.
    arena = open_arena(chosen.changed(consolation=True).rules, backend)
    return knock_out(arena, whole, others or usual_opponents(), starts)._replace(arena=used)


def fight_many(
    pairs: Iterable[Sequence[Named]],
    starts: int = 1,
    *,
    any_bearing: bool = False,
    seed: int = 0,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> FightTable:
    """Fight each pair from the starts of `fight`, all in one batch. Gives NumPy columns with a row
    a fight, pair by pair, in which `a` is the first of its pair."""
    return _fought(Series.of(pairs, starts, any_bearing, seed, settings, changes), backend)


def _fought(series: Series, backend: Choice) -> FightTable:
    bouts, rules = series.bouts(series.settings.arena.jitter), series.settings.rules
    outcomes = open_arena(rules, backend).fight(bouts.creatures, bouts.seats, bouts.starts)
    return FightTable(pair_columns(outcomes, series.starts, series.swapped), series.arena)


def fight_function(
    pairs: Iterable[Sequence[Named]],
    starts: int = 1,
    *,
    any_bearing: bool = False,
    seed: int = 0,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> "tuple[Callable[[PackedFights], Columns], PackedFights]":
    """`fight_many` in two halves: a pure JAX function, and these fights packed as its argument.
    The function's `arena` says whose arena that is."""
    from jaxgene.sim.making import model_of
    from jaxgene.sim.packed import as_function

    series = Series.of(pairs, starts, any_bearing, seed, settings, changes)
    function, fights = as_function(model_of(series, backend))
    vars(function)["arena"] = series.arena
    return function, fights


def replay(
    a: Named,
    b: Named | None = None,
    *,
    start: int = 0,
    any_bearing: bool = False,
    seed: int = 0,
    fight: int | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Trajectory:
    """Record start number `start` of `jaxgene.fight(a, b)`, or with `replay("RUN@25", fight=K)`,
    a fight that a run logged."""
    start = whole_number("start", start, 0, MAX_STARTS - 1)
    seed, any_bearing = seeded.checked(seed, any_bearing)
    if (b is None) == (fight is None):
        raise JaxgeneError("name either two creatures, or RUN@GENERATION and --fight K.")
    if fight is not None:
        if settings is not None or changes or start or any_bearing or seed:
            raise JaxgeneError(
                "a logged fight keeps its own start and settings. To change them, name its two "
                "creatures, as RUN@25:17."
            )
        run, generation = names.find_generation(str(a.path if isinstance(a, Run) else a))
        seen = replays.replay_logged(run, generation, fight, backend)
        logged = run.read(generation, "outcomes")["outcomes"]["creatures"][fight]
        wiring = wiring_of(run.fighters(generation, logged), seen)
        where = str(arena_of_run(run.name, run.settings))
        return Trajectory(**vars(seen), arena=where, wiring=wiring)
    assert b is not None
    pair, chosen, used = gather([a, b], settings, changes)
    _, drawn = seeded.series(np.array([[0, 1]]), start + 1, seed, chosen.arena.jitter, any_bearing)
    seen = replays.record_creatures(
        open_arena(chosen.rules, backend), pair, drawn[start], start % 2 == 1
    )
    spare = tuple(creature.file_name for creature in pair)
    return Trajectory(**vars(seen), arena=str(used), file_names=spare, wiring=wiring_of(pair, seen))
