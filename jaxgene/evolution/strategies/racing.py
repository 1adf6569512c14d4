"""Racing: fights are spent on those who still have a chance to breed."""

import dataclasses
import itertools

import numpy as np

from jaxgene.evolution.scores import duel_scores, tally
from jaxgene.evolution.strategies import schemes
from jaxgene.evolution.strategies.paper import Paper, State, crown
from jaxgene.evolution.strategy import Fights, Generation, Turn
from jaxgene.games.outcomes import Table, both

_FINALISTS, _FINAL_STARTS = 6, 2


@dataclasses.dataclass
class _Race:
    rank: np.ndarray  # members, best first
    running: int  # how many of the first of those go on
    points: np.ndarray
    fights: np.ndarray
    broken: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return np.where(self.fights > 0, self.points / np.maximum(self.fights, 1), np.nan)


class Racing(Paper):
    """A batch for each heat, and one for the play-off that picks the champion."""

    def ask(self, state: State, turn: Turn) -> Fights:
        members, selection = state["members"], turn.settings.selection
        if turn.round == 0:
            size = len(members)
            turn.notes["race"] = _Race(np.arange(size), size, *np.zeros((3, size)))
        race = turn.notes["race"]
        if turn.round == selection.heats:
            final = itertools.combinations(race.rank[:_FINALISTS], 2)
            return Fights(members, list(final), _FINAL_STARTS)
        # With an odd number, the first of a round fights twice.
        field, seats = race.rank[: race.running], race.running + race.running % 2
        rounds = [
            np.resize(turn.rng.permutation(field), seats) for _ in range(selection.heat_rounds)
        ]
        return Fights(members, np.reshape(rounds, (-1, 2)))

    def tell(self, state: State, results: Table, turn: Turn) -> State | Generation:  # type: ignore[override]
        members, race, settings = state["members"], turn.notes["race"], turn.settings
        turn.scores = duel_scores(self.fitness, results, turn)
        points, fights, broken = (
            tally(results, values, len(members))
            for values in (turn.scores, np.ones_like(turn.scores), both(results, "broken"))
        )
        race.broken += broken
        if turn.round < settings.selection.heats:
            race.points += points
            race.fights += fights
            _sort(race, race.running, race.mean, turn.rng)
            race.running = max(-(-race.running // 2), 2)
            return state
        _sort(race, _FINALISTS, points, turn.rng)
        elite, size = settings.selection.elite, settings.selection.tournament_size
        places = schemes.draw(turn.rng, np.arange(len(members)), len(members) - elite, size)
        offspring = turn.breed([members[i] for i in race.rank[places.min(axis=1)]])
        state = {
            "members": [*(members[i] for i in race.rank[:elite]), *offspring],
            "champions": [crown(members[race.rank[0]], turn.generation)],
        }
        return Generation(state, members, race.rank[0], race.mean)


def _sort(race: _Race, count: int, merit: np.ndarray, rng: np.random.Generator) -> None:
    """Reorder the first `count`. Ties break at random, and those who broke the physics go last."""
    head = race.rank[:count]
    head[:] = head[np.lexsort((rng.random(len(head)), -merit[head]))]
    race.rank = race.rank[np.argsort(race.broken[race.rank] > 0, kind="stable")]
