"""The zoo: each cell of a map keeps its best fighter, against rivals drawn from that map."""

import dataclasses
import itertools
from typing import Any, NamedTuple

import numpy as np

from jaxgene.evolution.scores import Fitness, duel_scores, tally
from jaxgene.evolution.strategies import cells
from jaxgene.evolution.strategy import Fights, Generation, Turn
from jaxgene.games.outcomes import Table, both
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.pack import packed
from jaxgene.settings.rules import MAX_FITNESS

State = dict[str, Any]
_RECORD = np.dtype(
    [
        ("cell", "<i4"),
        ("trial", "<f8"),  # its least fitness against `dummy`
        ("score", "<f8"),  # its mean, when it last met the rivals; NaN if it never has
    ]
)
_FINAL_STARTS = 2


class _Field(NamedTuple):
    """A generation's creatures: those that were kept, and then the offspring."""

    creatures: list[Creature]
    records: np.ndarray

    @property
    def hunters(self) -> np.ndarray:
        return self.records["trial"] == MAX_FITNESS

    def ranked(self) -> np.ndarray:
        """Best first. Ties go to the older."""
        score = np.nan_to_num(self.records["score"], nan=-np.inf)
        return np.lexsort((-score, -self.records["trial"]))

    def apart(self, ranked: np.ndarray, count: int) -> np.ndarray:
        """The first of each kind of body."""
        return _firsts(ranked, self.records["cell"] // cells.COLUMNS)[:count]


@dataclasses.dataclass(frozen=True)
class Zoo:
    """Three batches a generation. The offspring's trial finds their cells; those that hit `dummy`,
    and the keepers that they challenge, meet the rivals; and a play-off picks the next rivals.

    Until a cell has a hunter it holds whoever came closest, who breeds but is not on the map.
    """

    fitness: Fitness | None = None

    def init(self, turn: Turn) -> State:
        none = {"kept": [], "records": np.zeros(0, _RECORD), "rivals": np.zeros(0, int)}
        return none | {"offspring": turn.founders()}

    def ask(self, state: State, turn: Turn) -> Fights:
        if turn.round:
            return turn.notes["next"]
        count = len(state["offspring"])
        pairs = [(i, count) for i in range(count)]
        return Fights([*state["offspring"], dummy()], pairs, cells.TRIAL_STARTS)

    def tell(self, state: State, results: Table, turn: Turn) -> State | Generation:
        count = turn.settings.selection.rivals
        if turn.round == 0:
            field = turn.notes["field"] = _join(state, results)
            # Until there are enough kinds of body, there are fewer rivals.
            rivals = state["rivals"] = field.apart(np.r_[state["rivals"], field.ranked()], count)
            cell = field.records["cell"]
            challenged = np.isin(
                cell, cell[len(state["kept"]) :][field.hunters[len(state["kept"]) :]]
            )
            contenders = turn.notes["contenders"] = np.flatnonzero(challenged & field.hunters)
            if not len(contenders):
                return _conclude(field, rivals, turn)
            turn.notes["next"] = Fights(
                field.creatures, list(itertools.product(contenders, rivals))
            )
            return state
        field = turn.notes["field"]
        turn.scores = duel_scores(self.fitness, results, turn)
        scores = np.where(both(results, "broken"), -MAX_FITNESS, turn.scores)
        if turn.round == 1:
            contenders = turn.notes["contenders"]
            own = scores[:, 0].reshape(len(contenders), -1)
            field.records["score"][contenders] = own.mean(axis=1)
            fresh = [i for i in field.ranked() if i in contenders and i not in state["rivals"]]
            final = turn.notes["final"] = np.r_[state["rivals"], fresh[:count]].astype(int)
            if len(final) == 1:
                return _conclude(field, final, turn)
            pairs = list(itertools.combinations(final, 2))
            turn.notes["next"] = Fights(field.creatures, pairs, _FINAL_STARTS)
            return state
        final, points = turn.notes["final"], tally(results, scores, len(field.creatures))
        return _conclude(
            field, field.apart(final[np.argsort(-points[final], kind="stable")], count), turn
        )


def _join(state: State, results: Table) -> _Field:
    new = np.zeros(len(state["offspring"]), _RECORD)
    new["cell"], new["trial"] = cells.trial(list(map(packed, state["offspring"])), results)
    new["score"] = np.nan
    return _Field([*state["kept"], *state["offspring"]], np.concatenate([state["records"], new]))


def _conclude(field: _Field, rivals: np.ndarray, turn: Turn) -> Generation:
    """The best rival is the champion. One that has lost its cell stays while it is a rival."""
    settings, creatures = turn.settings, field.creatures
    keepers = _firsts(field.ranked(), field.records["cell"])
    size = settings.selection.tournament_size
    drawn = turn.rng.integers(len(keepers), size=(settings.population, size)).min(axis=1)
    kept = np.union1d(keepers, rivals)
    state = {
        "kept": [creatures[i] for i in kept],
        "records": field.records[kept],
        "rivals": np.searchsorted(kept, rivals),
        "offspring": turn.breed([creatures[i] for i in keepers[drawn]]),
    }
    names = [""] * len(creatures)
    for i in keepers[field.hunters[keepers]]:
        names[i] = cells.NAMES[field.records["cell"][i]]
    return Generation(state, creatures, rivals[0], field.records["score"], names)


def _firsts(order: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Those in `order` that are the first of their kind."""
    return order[np.sort(np.unique(kinds[order], return_index=True)[1])]
