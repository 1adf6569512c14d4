"""Racing: fights are spent on those who still have a chance to breed."""

import dataclasses
import itertools

import numpy as np

from jaxgene.evolution import species
from jaxgene.evolution.scores import duel_scores, tally
from jaxgene.evolution.strategies import schemes
from jaxgene.evolution.strategies.paper import Paper, State, conclude
from jaxgene.evolution.strategy import Fights, Generation, Turn
from jaxgene.games.outcomes import Table, both
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.develop import grow, root_exposure
from jaxgene.settings import Settings

# The play-off has about 30 fights in every game.
_FINALISTS, _FINAL_STARTS = 6, 2
_FINALISTS_A_SPECIES, _FINAL_WALKS = 4, 5


@dataclasses.dataclass
class _Race:
    ranks: list[np.ndarray]  # the members of each species, best first
    running: list[int]  # how many of the first of those go on
    points: np.ndarray
    fights: np.ndarray
    broken: np.ndarray
    handicap: np.ndarray  # points that each of its fights costs it

    @property
    def mean(self) -> np.ndarray:
        return np.where(self.fights > 0, self.points / np.maximum(self.fights, 1), np.nan)

    @property
    def fields(self) -> list[np.ndarray]:
        return [rank[:count] for rank, count in zip(self.ranks, self.running, strict=True)]

    def sort(self, merit: np.ndarray, rng: np.random.Generator) -> None:
        """Reorder those who are running. Ties break at random, and those who broke the physics go
        last."""
        for field in self.fields:
            field[:] = field[np.lexsort((rng.random(len(field)), -merit[field]))]
        self.ranks = [r[np.argsort(self.broken[r] > 0, kind="stable")] for r in self.ranks]


class Racing(Paper):
    """A batch for each heat, and one for the play-off that picks the champion."""

    def ask(self, state: State, turn: Turn) -> Fights:
        members, settings = state["members"], turn.settings
        if turn.round == 0:
            groups = species.groups(settings)
            points, fights, broken = np.zeros((3, len(members)))
            running, handicap = list(map(len, groups)), _handicaps(members, settings)
            turn.notes["race"] = _Race(groups, running, points, fights, broken, handicap)
        race, rounds = turn.notes["race"], settings.selection.heat_rounds
        final = _heat(turn) == settings.selection.heats
        if final:
            paired = len(race.ranks) == 2
            race.running = [_FINALISTS_A_SPECIES if paired else _FINALISTS] * len(race.ranks)
        fields = race.fields
        if settings.rules.game.solo:  # as many walks as two by two would have fights
            return Fights(members, fields[0], _FINAL_WALKS if final else max(rounds // 2, 1))
        if opponents := [dummy()] if _heat(turn) < 0 else turn.opponents:
            rivals = len(members) + np.arange(len(opponents))
            seated = [(own, rivals)[:: -1 if seat else 1] for seat, own in enumerate(fields)]
            against = np.array([pair for sides in seated for pair in itertools.product(*sides)])
            starts = -(-_FINAL_WALKS // len(rivals)) if final else rounds
            return Fights([*members, *opponents], against, 1 if _heat(turn) < 0 else starts)
        if final:
            pairs = itertools.product(*fields) if paired else itertools.combinations(fields[0], 2)
            return Fights(members, list(pairs), _FINAL_STARTS)
        return Fights(members, np.vstack([_pairing(fields, turn.rng) for _ in range(rounds)]))

    def tell(self, state: State, results: Table, turn: Turn) -> State | Generation:  # type: ignore[override]
        members, race, selection = state["members"], turn.notes["race"], turn.settings.selection
        turn.scores = duel_scores(self.fitness, results, turn)
        points, fights, broken = (
            tally(results, values, len(members))
            for values in (turn.scores, np.ones_like(turn.scores), both(results, "broken"))
        )
        race.broken += broken
        points = points - fights * race.handicap
        if _heat(turn) < selection.heats:
            race.points += points
            race.fights += fights
            race.sort(race.mean, turn.rng)
            race.running = [max(-(-count // 2), 2) for count in race.running]
            return state
        race.sort(points, turn.rng)
        following = []
        for rank, role in itertools.zip_longest(race.ranks, turn.settings.rules.game.roles):
            count, size = len(rank) - selection.elite, selection.tournament_size
            places = schemes.draw(turn.rng, np.arange(len(rank)), count, size).min(axis=1)
            following += [members[i] for i in rank[: selection.elite]]
            following += turn.breed([members[i] for i in rank[places]], role)
        return conclude(members, following, [rank[0] for rank in race.ranks], race.mean, turn)


def _handicaps(members: list[Creature], settings: Settings) -> np.ndarray:
    """Kin seldom find the gaps in each other's guard, but strangers do. A body's shape shows them
    without a fight."""
    cost = settings.selection.exposure_cost * (settings.arena.game == "combat")
    return np.array([cost and cost * root_exposure(grow(c), settings.body) for c in members])


def _heat(turn: Turn) -> int:
    """-1 for that against `dummy`."""
    return turn.round - (turn.settings.selection.dummy_heat and not turn.settings.rules.game.solo)


def _pairing(fields: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """[F, 2] at random, within one field or across two. Where one is left over, the first of the
    round fights twice."""
    drawn = [rng.permutation(field) for field in fields]
    if len(drawn) == 2:
        return np.column_stack([np.resize(own, len(drawn[0])) for own in drawn])
    return np.resize(drawn[0], (-(-len(drawn[0]) // 2), 2))
