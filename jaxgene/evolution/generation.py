"""One generation of any strategy: ask, have it fought and tell, until the strategy ends it."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.own_code import name_of
from jaxgene.evolution import validation
from jaxgene.evolution.births import (
    ELITE,
    FOUNDER,
    OTHER,
    PEDIGREE,
    Birth,
    aged,
    identity,
    place_of,
)
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.scores import rank_members
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.evolution.strategies.built_in import BUILT_IN
from jaxgene.evolution.strategy import Fights, Generation, Strategy, Turn
from jaxgene.evolution.workers import WorkerLostError
from jaxgene.games import outcomes as outcome
from jaxgene.games import starts
from jaxgene.games.unplaced import Unplaced
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_FIGHTS, Settings

MAX_ROUNDS = 10_000  # a generation


class RunState(NamedTuple):
    """One independent evolution, between two generations."""

    settings: Settings
    strategy: Strategy
    snapshot: Snapshot
    opponents: Sequence[Creature] = ()
    simulated: int = 0  # fights so far
    name: str | None = None  # of its folder
    cohort: int = 0  # its number, if it is only one cohort of a run

    @property
    def complete(self) -> bool:
        return self.settings.ends_at(self.snapshot.generation, self.simulated)

    @property
    def last(self) -> int:
        return self.settings.last_generation(self.snapshot.generation, self.simulated)


class Result(NamedTuple):
    generation: int
    members: list[Creature]
    pedigree: np.ndarray  # [P] `PEDIGREE`
    guests: list[Creature]  # fighters that are neither members nor past champions
    outcomes: np.ndarray  # [F] `OUTCOME`; creature P + g is champion g, and -1 - k is guest k
    simulated: int  # the distinct fights among them
    fitness: np.ndarray  # [P]; NaN where a creature has none
    champion: int
    snapshot: Snapshot  # for the next generation
    scores: np.ndarray | None = None  # [F, 2] by seat, where they are not the paper's fitness
    cells: Sequence[str] | None = None  # [P] the place that each holds in an archive
    species: Sequence[str] | None = None  # [P] each one's role, in a game that has roles
    champions: Mapping[str, int] = {}  # by role; the first is `champion`
    columns: Mapping[str, Any] = {}  # the strategy's own, [P] each
    metrics: Mapping[str, Any] = {}


def begin(
    settings: Settings,
    strategy: Strategy,
    founders: Sequence[Creature],
    opponents: Sequence[Creature] = (),
    breeder: Breeder | None = None,
    name: str | None = None,
) -> Snapshot:
    with _running(strategy, "init", 0):
        state = strategy.init(turn := Turn(settings, 0, opponents, founders, breeder, run=name))
    with _checking(strategy, 0):
        return _enrolled(Snapshot.of(0, state), turn)


def play(run: RunState, breeder: Breeder | None = None) -> Generator[Unplaced, np.ndarray, Result]:
    """Yields each batch that is to be fought, and is sent its outcomes. Those and the history are
    by seat, and the strategy sees everything by pair; this alone converts between the two."""
    settings, strategy, snapshot, opponents, _, name, cohort = run
    generation, state = snapshot.generation, snapshot.state()
    turn = Turn(settings, generation, opponents, None, breeder, snapshot.hall, name, cohort)
    turn.assign_origin(itertools.compress(snapshot.creatures, snapshot.pedigree["native"].tolist()))
    rounds: list[tuple[Fights, np.ndarray]] = []
    scores, fought, simulated = [], 0, 0
    while not isinstance(state, Generation):
        turn.round = len(rounds)
        with _running(strategy, "ask", generation):
            wanted = strategy.ask(state, turn)
        with _checking(strategy, generation):
            if len(rounds) == MAX_ROUNDS:
                raise ValueError(f"it asked {MAX_ROUNDS:,} times. Have tell give a Generation")
            asked = validation.fights(wanted, MAX_FIGHTS - fought, settings.rules)
            unplaced = _seat(asked, turn)
        outcomes = yield unplaced
        rounds.append((asked, outcomes))
        fought, simulated = fought + len(outcomes), simulated + len(unplaced.distinct[0])
        turn.asked, turn.scores = asked, None
        swapped = unplaced.seats[:, 0] != np.asarray(asked.pairs)[:, 0].repeat(asked.starts)
        results = _for_scoring(outcome.pair_columns(outcomes, asked.starts, swapped), settings)
        del results["swapped"]
        with _running(strategy, "tell", generation):
            state = strategy.tell(state, results, turn)
        with _checking(strategy, generation):
            if state is None:
                raise ValueError("tell gave None. Give the new state, or a Generation")
            if turn.scores is None:
                scores.append(outcomes["fitness"].astype(float))
            else:
                own = validation.scores(turn.scores, len(outcomes))
                scores.append(np.where(swapped[:, None], own[:, ::-1], own))
    with _checking(strategy, generation):
        ended = validation.generation(state, settings, _weighed(snapshot, turn))
        result = _conclude(ended, turn, snapshot, rounds, simulated)
    turn.notes.clear()  # which may refer to the turn, and so keep the whole generation alive
    own = np.concatenate(scores)
    return result if (own == result.outcomes["fitness"]).all() else result._replace(scores=own)


def _for_scoring(results: outcome.Table, settings: Settings) -> outcome.Table:
    """A creature that is alone fills both seats of its record, but must count once."""
    return results | {"b": np.full_like(results["b"], -1)} if settings.rules.game.solo else results


def _seat(asked: Fights, turn: Turn) -> Unplaced:
    settings, phenotypes = turn.settings, [packed(creature) for creature in asked.creatures]
    digests = np.array([phenotype.digest for phenotype in phenotypes], np.uint64)
    each = [
        starts.seat_pairs(
            np.asarray(asked.pairs),
            digests,
            turn.start_key(k),
            settings.arena.spread,
            settings.selection.any_bearing_share,
            settings.rules.game.alternates,
        )
        for k in range(asked.starts)
    ]
    seats, drawn = (np.stack(parts, axis=1) for parts in zip(*each, strict=True))
    physics = {name: np.repeat(own, asked.starts) for name, own in (asked.physics or {}).items()}
    return Unplaced(phenotypes, seats.reshape(-1, 2), drawn.reshape(-1, 3), physics)


def _weighed(before: Snapshot, turn: Turn) -> set[int]:
    bred = ~np.isin(before.pedigree["operator"], (FOUNDER, OTHER))
    return {*map(identity, itertools.compress(before.creatures, bred.tolist())), *turn.births}


def _conclude(
    ended: Generation,
    turn: Turn,
    before: Snapshot,
    rounds: list[tuple[Fights, np.ndarray]],
    simulated: int,
) -> Result:
    population = list(ended.population)
    places = dict(zip(map(identity, population[::-1]), range(len(population))[::-1], strict=True))
    known = dict(zip(map(identity, before.creatures), itertools.count()))

    def crowned(creature: Creature) -> int:
        if identity(creature) in known:
            return before.pedigree["crowned"][known[identity(creature)]]
        return turn.births.get(identity(creature), Birth(creature)).crowned

    def described(creatures: Sequence[Creature], parents: dict[int, int]) -> np.ndarray:
        """`parents` are the places, by `identity`, that those of a creature born now are given."""
        rows = _rows(creatures, known)
        found, new = np.empty(len(rows), PEDIGREE), np.flatnonzero(rows < 0)
        found[rows >= 0] = before.pedigree[rows[rows >= 0]]
        found[new] = [_described(creatures[i], parents, turn) for i in new.tolist()]
        return found

    outcomes, guests = _renumber(rounds, population, places, crowned)
    fitness, roles = ended.fitness, turn.settings.rules.game.roles
    if fitness is None:
        table = _for_scoring(outcome.columns(outcomes), turn.settings)
        fitness, rank = rank_members(table, outcomes["fitness"], len(population), turn.rng)
    else:
        rank = np.argsort(-np.asarray(fitness), kind="stable")  # NaN comes last
    preferred = np.r_[ended.champion, rank].astype(int).tolist()
    species = (ended.species or _played(outcomes, len(population), roles)) if roles else None
    champions = {
        role: next(k for k in preferred if species and species[k] == role) for role in roles
    }
    following = Snapshot.of(turn.generation + 1, ended.state)
    away = np.flatnonzero(_rows(before.creatures, places) < 0)  # as those in an archive are
    keys = (identity(before.creatures[i]) for i in away.tolist())
    parents = dict(zip(keys, aged(before.pedigree["primary"][away]).tolist(), strict=True))
    later = described(following.creatures, parents | places)
    kept = _rows(following.creatures, places)
    outside = _rows(following.creatures, known) >= 0  # from earlier, unless it is kept
    for name in ("primary", "secondary"):
        later[name][outside] = aged(later[name][outside])
    for name, value in {"operator": ELITE, "unchanged": True, "secondary": -1}.items():
        later[name][kept >= 0] = value
    later["primary"][kept >= 0] = kept[kept >= 0]
    earlier = dict(zip(known, before.pedigree["primary"].tolist(), strict=True))
    return Result(
        turn.generation,
        population,
        described(population, earlier),
        [guest.copy(origin=None) if guest.origin is turn.origin else guest for guest in guests],
        outcomes,
        simulated,
        np.asarray(fitness),
        champions[roles[0]] if roles else preferred[0],
        _enrolled(following._replace(pedigree=later, hall=turn.hall), turn),
        cells=ended.cells,
        species=species,
        champions=champions,
        columns=ended.columns or {},
        metrics=ended.metrics or {},
    )


def _rows(creatures: Sequence[Creature], places: dict[int, int]) -> np.ndarray:
    """Their places, by `identity`, or -1."""
    return np.fromiter(map(places.get, map(identity, creatures), itertools.repeat(-1)), int)


def _described(creature: Creature, places: dict[int, int], turn: Turn) -> tuple:
    """The `PEDIGREE` of one that no snapshot has held."""
    births = turn.births
    if not (birth := births.get(identity(creature))):
        return OTHER if turn.generation else FOUNDER, False, -1, -1, -1, False
    _, operator, unchanged, parents, crowned = birth
    primary = place_of(parents[0], places, births) if parents else -1
    secondary = place_of(parents[1], places, births) if parents[1:] else -1
    return operator, unchanged, primary, secondary, crowned, False


def _enrolled(snapshot: Snapshot, turn: Turn) -> Snapshot:
    """The run gives its origin to those that have none from elsewhere. A user's own is copied."""
    creatures = [c if c.origin else c.copy(origin=turn.origin) for c in snapshot.creatures]
    snapshot.pedigree["native"] = [creature.origin is turn.origin for creature in creatures]
    return snapshot._replace(creatures=creatures)


def _played(outcomes: np.ndarray, size: int, roles: tuple[str, ...]) -> list[str]:
    """The role that each member had more often."""
    seats = outcomes["creatures"]
    counts = [np.bincount(own[(own >= 0) & (own < size)], minlength=size) for own in seats.T]
    found = [roles[k] for k in np.argmax(counts, axis=0)]
    for role in set(roles) - set(found):
        raise ValueError(f"its population has no {role}. Include one, or name it in species")
    return found


def _renumber(
    rounds: list[tuple[Fights, np.ndarray]],
    population: Sequence[Creature],
    places: dict[int, int],
    crowned: Callable[[Creature], int],
) -> tuple[np.ndarray, list[Creature]]:
    """All the outcomes, with creatures numbered as the history does, and the guests."""
    guests: list[Creature] = []
    alike: dict[int, int] = {}

    def number(creature: Creature) -> int:
        """Of one that is no member."""
        if crowned(creature) >= 0:
            return len(population) + crowned(creature)
        digest = packed(creature).digest
        if digest not in alike:
            guests.append(creature)
            alike[digest] = -len(guests)
        return alike[digest]

    # A member that was built anew in `tell` is the fighter that behaves just like it.
    absent = set(places).difference(*(map(identity, asked.creatures) for asked, _ in rounds))
    for i in sorted(places[key] for key in absent):
        alike.setdefault(packed(population[i]).digest, i)
    for asked, outcomes in rounds:
        numbers, used = _rows(asked.creatures, places), np.unique(asked.pairs)
        others = used[numbers[used] < 0].tolist()
        numbers[others] = [number(asked.creatures[i]) for i in others]
        outcomes["creatures"] = numbers[outcomes["creatures"]]
    return outcome.joined([outcomes for _, outcomes in rounds]), guests


@contextlib.contextmanager
def _running(strategy: Strategy, method: str, generation: int) -> Iterator[None]:
    """Name a user's strategy in what it raises. The built-in ones raise their own errors."""
    try:
        yield
    except Exception as error:
        if isinstance(strategy, BUILT_IN) or isinstance(error, WorkerLostError):
            raise
        raise JaxgeneError(
            f"the strategy {name_of(strategy)} failed in {method}, in generation {generation}: "
            f"{type(error).__name__}: {error}"
        ) from error


@contextlib.contextmanager
def _checking(strategy: Strategy, generation: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, JaxgeneError) as error:
        cause = str(error).removesuffix(".")
        raise JaxgeneError(
            f"the strategy {name_of(strategy)} cannot go on in generation {generation}: {cause}."
        ) from None
