"""Fighting and watching named creatures."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxgene.analysis.matches import distinct_starts
from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.games import starts as seeded
from jaxgene.games.outcomes import Table, pair_columns
from jaxgene.games.roles import seat_of, warn_of_roles
from jaxgene.sim import replays
from jaxgene.sim.arena import Arena
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.series import MAX_STARTS, Series
from jaxgene.store import names
from jaxgene.store.match_setup import ArenaUsed, arena_of_run, resolve_match
from jaxgene.store.names import Named, SettingsLike
from jaxgene.store.run import Run
from jaxgene.view.trajectory import Trajectory
from jaxgene.view.wiring import wiring_of

if TYPE_CHECKING:
    from jaxgene.analysis.knockouts import Knockouts
    from jaxgene.sim.packed import Columns, PackedFights


@dataclasses.dataclass(frozen=True)
class Score:
    """What `fight` gives: the counts of a series of fights, and their means. All are from the side
    of the first creature.

        print(jaxgene.fight("buggy", "worm", starts=4).wins)
    """

    wins: int  # fights that it won
    losses: int  # fights that it lost
    draws: int  # fights that nobody won
    invalid: int  # fights in which the physics broke
    starts: int  # all the fights
    mean_fitness: float  # its mean score, in `unit`
    opponent_mean_fitness: float  # the other's
    mean_seconds: float  # the mean length of a fight, in simulated seconds
    results: tuple[str, ...] = dataclasses.field(repr=False)  # "win", "loss", "draw" or "invalid"
    arena: ArenaUsed = dataclasses.field(compare=False)  # which settings were used
    unit: str = dataclasses.field(default="points", repr=False)  # of the fitness; "m" in walk
    role: str = dataclasses.field(default="", repr=False)  # the one that it had, in a game of roles


class FightTable(Table):
    """NumPy columns by name, with a row a fight, and the `arena` that they were fought in."""

    def __init__(self, columns: Table, arena: ArenaUsed) -> None:
        super().__init__(columns)
        self.arena = arena


def fight(
    a: Named,
    b: Named | None = None,
    *,
    starts: int = 16,
    any_bearing: bool = False,
    seed: int = 0,
    role: str | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Score:
    """Fight two creatures from several random starts, and count the results.

        score = jaxgene.fight("buggy", "hedgehog", game="sumo")
        print(score.wins, score.draws, score.losses)

    Args:
        a, b: Each a built-in name, a file, a run or a `Creature`. In `walk`, leave out `b`, and
            `mean_fitness` is the metres covered; or give it, and whichever gets farther from the
            same start wins.
        starts: How many fights. A start that only repeats another is not fought or counted.
        any_bearing: Whether each begins facing a random way, and not its opponent.
        seed: Chooses the starts, and any sensor noise and random physics.
        role: That of `a` in `chase`: "predator" or "prey". Without it, each takes the one that it
            evolved for, and if neither did, `a` is the predator.
        settings: An experiment whose arena to use. Without it, the arena is the one that the first
            evolved creature carries, or else the paper's.
        backend: What runs the fights: "auto", "kernel" or "jax".
        changes: Single settings, such as `game="sumo"` or `friction=0.5`.
    """
    series = Series.of([(a, a if b is None else b)], starts, any_bearing, seed, settings, changes)
    series, rules = series.in_roles(role), series.settings.rules
    if b is None and not rules.game.solo:
        raise JaxgeneError(f"{rules.arena.game} takes two creatures. Name an opponent.")
    arena = open_arena(rules, backend)
    starts = distinct_starts(series.starts, rules.arena.spread, series.any_bearing)
    starts = starts if rules.game.alternates or rules.arena.spread or series.any_bearing else 1
    table = _fought(series._replace(starts=starts), arena, race=b is not None)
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
        unit=rules.game.unit,
        role=rules.game.roles[int(series.swapped[0])] if rules.game.roles else "",
    )


def knockouts(
    creature: Named,
    opponents: Sequence[Named] | None = None,
    *,
    starts: int = 4,
    role: str | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> "Knockouts":
    """Remove each sphere, live neuron and reflex in turn, and measure how many points that costs.
    The parts whose loss is beyond chance are the creature's working complexity.

        found = jaxgene.knockouts("hedgehog")
        print(len(found.working_spheres), len(found.working_neurons))

    Args:
        creature: A built-in name, a file, a run or a `Creature`.
        opponents: Whom it fights. The default is `dummy` and a fixed panel of champions.
        starts: Fights against each opponent, for each part.
        role: In `chase`, "predator" or "prey". The default is the one that it evolved for.
        settings, backend, changes: As in `fight`.
    """
    from jaxgene.analysis.knockouts import knock_out, usual_opponents

    starts = whole_number("starts", starts, 2, 256)
    opponents = [opponents] if isinstance(opponents, Named) else opponents
    if opponents is not None and not 1 <= len(opponents) <= 100:
        raise JaxgeneError("name from 1 to 100 opponents, or leave them out.")
    (whole, *others), chosen, used = resolve_match(
        [creature, *(opponents or ())], settings, changes
    )
    whole.with_genes("knock out")
    if opponents and chosen.rules.game.solo:
        raise JaxgeneError(f"{chosen.arena.game} has no opponent. Name only one creature.")
    seat = seat_of(whole, chosen.rules.game, role, *others)
    # What a draw is worth is read from the consolation, whatever it evolved under.
    arena = open_arena(chosen.changed(consolation=True).rules, backend)
    arena.admit([whole, *others])
    others = others or usual_opponents(arena)
    return knock_out(arena, whole, others, starts, seat)._replace(arena=used)


def fight_many(
    pairs: Iterable[Sequence[Named] | Named],
    starts: int = 1,
    *,
    any_bearing: bool = False,
    seed: int = 0,
    role: str | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> FightTable:
    """Fight many pairs in one batch, which is far faster than a loop over `fight`. Gives a dict of
    NumPy columns with a row for each fight, pair by pair, in which `a` is the first of its pair.

        table = jaxgene.fight_many([("buggy", "worm"), ("buggy", "flail")], starts=8)
        print(table["winner"], table["fitness_a"], table["seconds"])

    Args:
        pairs: A list of pairs of creatures. In `walk`, give creatures in place of pairs.
        starts: Fights for each pair. They are the starts of `fight`.
        any_bearing, seed, role, settings, backend, changes: As in `fight`.
    """
    series = Series.of(pairs, starts, any_bearing, seed, settings, changes)
    series = series.in_roles(role).without_races()
    return _fought(series, open_arena(series.settings.rules, backend))


def _fought(series: Series, arena: Arena, race: bool = False) -> FightTable:
    fights = series.unplaced(arena)
    outcomes = (arena.compare if race else arena.fight)(
        fights.creatures, fights.seats, fights.starts
    )
    return FightTable(pair_columns(outcomes, series.starts, series.swapped), series.arena)


def fight_function(
    pairs: Iterable[Sequence[Named] | Named],
    starts: int = 1,
    *,
    any_bearing: bool = False,
    seed: int = 0,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> "tuple[Callable[[PackedFights], Columns], PackedFights]":
    """`fight_many` in two halves: a pure JAX function, and these fights as its argument, a
    `PackedFights`. Your own JAX code can then change weights and fight again. The function's
    `arena` says whose arena it is.

        play, fights = jaxgene.fight_function([("buggy", "worm")], starts=4)
        table = play(fights._replace(motor_weight=fights.motor_weight / 2))

    Args:
        pairs, starts, any_bearing, seed, settings, backend, changes: As in `fight_many`.
    """
    from jaxgene.sim.making import model_of
    from jaxgene.sim.packed import as_function

    series = Series.of(pairs, starts, any_bearing, seed, settings, changes)
    function, fights = as_function(model_of(series, backend), series.settings.arena)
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
    role: str | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Trajectory:
    """Record one fight frame by frame, to watch, save or study.

        jaxgene.replay("buggy", "hedgehog", game="sumo").save("sumo.html")
        jaxgene.replay("runs/demo@25", fight=3)

    Args:
        a, b: The creatures, as in `fight`. In `walk`, leave out `b`.
        start: Which of the starts of `fight` to record, from 0.
        fight: The number of a fight that a run logged. Then `a` names the run and generation.
        any_bearing, seed, role, settings, backend, changes: As in `fight`.
    """
    start = whole_number("start", start, 0, MAX_STARTS - 1)
    seed, any_bearing = seeded.checked(seed, any_bearing)
    either = JaxgeneError("name either two creatures, or RUN@GENERATION and --fight K.")
    if b is not None and fight is not None:
        raise either
    if fight is not None:
        if settings is not None or changes or start or any_bearing or seed or role:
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
    pair, chosen, used = resolve_match([a, a if b is None else b], settings, changes)
    game = chosen.rules.game
    if game.solo != (b is None):
        raise (
            JaxgeneError(f"{chosen.arena.game} has no opponent. Name one creature.")
            if game.solo
            else either
        )
    seat = seat_of(pair[0], game, role, pair[1])
    warn_of_roles([] if role else [pair[:: 1 - 2 * seat]], game)
    arena = open_arena(chosen.rules, backend)
    arena.admit(pair)
    _, drawn = seeded.series(np.array([[0, 1]]), start + 1, seed, chosen.arena.spread, any_bearing)
    seen = replays.record_creatures(
        arena, pair, drawn[start], bool(start % 2 if game.alternates else seat)
    )
    spare = tuple(creature.file_name for creature in pair)
    return Trajectory(**vars(seen), arena=str(used), file_names=spare, wiring=wiring_of(pair, seen))
