"""One generation of any strategy: ask, have it fought and tell, until the strategy ends it."""

import contextlib
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution import validation
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.member import ELITE, FOUNDER, OTHER, Member, naturalise
from jaxgene.evolution.own_mutation import name_of
from jaxgene.evolution.scores import rank_members
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.evolution.strategies.built_in import BUILT_IN
from jaxgene.evolution.strategy import Fights, Generation, Strategy, Turn
from jaxgene.evolution.workers import WorkerLostError
from jaxgene.games import outcomes as outcome
from jaxgene.games import starts
from jaxgene.games.bouts import Bouts
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_FIGHTS, Settings

MAX_ROUNDS = 10_000  # a generation


class Lineage(NamedTuple):
    """One independent evolution, between two generations."""

    settings: Settings
    strategy: Strategy
    snapshot: Snapshot
    opponents: Sequence[Creature] = ()
    simulated: int = 0  # fights so far
    name: str | None = None  # of its folder

    @property
    def complete(self) -> bool:
        return self.settings.ends_at(self.snapshot.generation, self.simulated)

    @property
    def last(self) -> int:
        return self.settings.last_generation(self.snapshot.generation, self.simulated)


class Result(NamedTuple):
    generation: int
    members: list[Member]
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


def begin(
    settings: Settings,
    strategy: Strategy,
    founders: Sequence[Creature],
    opponents: Sequence[Creature] = (),
    breeder: Breeder | None = None,
    name: str | None = None,
) -> Snapshot:
    def enrol(creature: Creature) -> Member:
        return Member.of(creature, operator=FOUNDER, unchanged=False, sources=(), crowned=-1)

    with _running(strategy, "init", 0):
        state = strategy.init(Turn(settings, 0, opponents, founders, breeder, run=name))
    with _checking(strategy, 0):
        return Snapshot.of(0, state, enrol)


def play(lineage: Lineage, breeder: Breeder | None = None) -> Generator[Bouts, np.ndarray, Result]:
    """Yields each batch that is to be fought, and is sent its outcomes. Those and the history are
    by seat, and the strategy sees everything by pair; this alone converts between the two."""
    settings, strategy, snapshot = lineage[:3]
    generation, state = snapshot.generation, snapshot.state()
    turn = Turn(settings, generation, lineage.opponents, None, breeder, snapshot.hall, lineage.name)
    naturalise(snapshot.creatures, turn.origin)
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
            bouts = _seat(asked, turn)
        naturalise(asked.creatures, turn.origin)
        outcomes = yield bouts
        rounds.append((asked, outcomes))
        fought, simulated = fought + len(outcomes), simulated + len(bouts.distinct[0])
        turn.asked, turn.scores = asked, None
        swapped = bouts.seats[:, 0] != np.asarray(asked.pairs)[:, 0].repeat(asked.starts)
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
        ended = validation.generation(state, settings)
        result = _conclude(ended, turn, snapshot, rounds, simulated)
    own = np.concatenate(scores)
    return result if (own == result.outcomes["fitness"]).all() else result._replace(scores=own)


def _for_scoring(results: outcome.Table, settings: Settings) -> outcome.Table:
    """A creature that is alone fills both seats of its record, but must count once."""
    return results | {"b": np.full_like(results["b"], -1)} if settings.rules.game.solo else results


def _seat(asked: Fights, turn: Turn) -> Bouts:
    settings, phenotypes = turn.settings, [packed(creature) for creature in asked.creatures]
    digests = np.array([phenotype.digest for phenotype in phenotypes], np.uint64)
    each = [
        starts.seat_pairs(
            np.asarray(asked.pairs),
            digests,
            # The key of a generation's first start is as it was before there could be more.
            starts.key_of(settings.seed, turn.generation, *(turn.round, k) * bool(turn.round or k)),
            settings.arena.spread,
            settings.selection.any_bearing_share,
            settings.rules.game.alternates,
        )
        for k in range(asked.starts)
    ]
    seats, drawn = (np.stack(parts, axis=1) for parts in zip(*each, strict=True))
    physics = {name: np.repeat(own, asked.starts) for name, own in (asked.physics or {}).items()}
    return Bouts(phenotypes, seats.reshape(-1, 2), drawn.reshape(-1, 3), physics)


def _conclude(
    ended: Generation,
    turn: Turn,
    before: Snapshot,
    rounds: list[tuple[Fights, np.ndarray]],
    simulated: int,
) -> Result:
    population = ended.population
    places = {id(creature): i for i, creature in reversed(list(enumerate(population)))}
    outcomes, guests = _renumber(rounds, population, places)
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
    earlier = {id(member): member.parents[0] for member in before.creatures}

    def describe(creature: Creature, known: dict[int, int]) -> Member:
        if isinstance(creature, Member):
            return Member.of(creature, parents=creature.places(known), sources=())
        return Member.of(creature, operator=OTHER if turn.generation else FOUNDER)

    def enrol(creature: Creature) -> Member:
        if id(creature) not in places:
            return describe(creature, places)
        kept = (places[id(creature)], -1)
        return Member.of(creature, operator=ELITE, unchanged=True, parents=kept, sources=())

    members: list[Any] = [c if id(c) in earlier else describe(c, earlier) for c in population]
    return Result(
        *(turn.generation, members, guests, outcomes, simulated),
        *(np.asarray(fitness), champions[roles[0]] if roles else preferred[0]),
        Snapshot.of(turn.generation + 1, ended.state, enrol)._replace(hall=turn.hall),
        cells=ended.cells,
        species=species,
        champions=champions,
    )


def _played(outcomes: np.ndarray, size: int, roles: tuple[str, ...]) -> list[str]:
    """The role that each member had more often."""
    seats = outcomes["creatures"]
    counts = [np.bincount(own[(own >= 0) & (own < size)], minlength=size) for own in seats.T]
    found = [roles[k] for k in np.argmax(counts, axis=0)]
    for role in set(roles) - set(found):
        raise ValueError(f"its population has no {role}. Include one, or name it in species")
    return found


def _renumber(
    rounds: list[tuple[Fights, np.ndarray]], population: Sequence[Creature], places: dict[int, int]
) -> tuple[np.ndarray, list[Creature]]:
    """All the outcomes, with creatures numbered as the history does, and the guests."""
    guests: list[Creature] = []
    alike: dict[int, int] = {}

    def number(creature: Creature) -> int:
        if id(creature) in places:
            return places[id(creature)]
        if isinstance(creature, Member) and creature.crowned >= 0:
            return len(population) + creature.crowned
        digest = packed(creature).digest
        if digest not in alike:
            guests.append(creature)
            alike[digest] = -len(guests)
        return alike[digest]

    # A member that was built anew in `tell` is the fighter that behaves just like it.
    present = {id(creature) for asked, _ in rounds for creature in asked.creatures}
    for i, creature in enumerate(population):
        if id(creature) not in present:
            alike.setdefault(packed(creature).digest, i)
    for asked, outcomes in rounds:
        numbers = np.zeros(len(asked.creatures), int)
        used = np.unique(asked.pairs).tolist()
        numbers[used] = [number(asked.creatures[i]) for i in used]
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
            f"{type(error).__name__}: {error}{validation.upgrade_for(error)}"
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
