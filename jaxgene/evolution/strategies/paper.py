"""The paper's strategy: one batch of fights, a scheme that picks parents, and new offspring. Its
variations are elites, islands, a hall of fame, fitness sharing and fixed opponents."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution import answers
from jaxgene.evolution.member import Genotypes, Member
from jaxgene.evolution.scores import rank_members, score_seats, sharing_weights
from jaxgene.evolution.strategies import schemes
from jaxgene.evolution.strategies.schemes import Contest, Fitness, Scheme
from jaxgene.evolution.strategy import Fights, Generation, Turn
from jaxgene.games.outcomes import Table
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings

State = dict[str, list[Any]]  # the members that are to fight, and past champions, oldest first


@dataclasses.dataclass(frozen=True)
class Paper:
    scheme: Scheme | None = None  # the user's own, in place of the one that the settings name
    fitness: Fitness | None = None

    def init(self, turn: Turn) -> State:
        return {"members": turn.founders(), "champions": []}

    def remembers(self, settings: Settings) -> bool:
        """Whether the state holds every past champion, or the last alone."""
        return bool(settings.selection.hall_of_fame or self.scheme)

    def ask(self, state: State, turn: Turn) -> Fights:
        selection = turn.settings.selection
        everyone = [*state["members"], *state["champions"], *turn.opponents]
        genotypes = Genotypes(everyone)
        contest = Contest(turn.generation, turn.settings, genotypes, turn.rng, len(turn.opponents))
        match (self.scheme or schemes.SCHEMES[selection.scheme])(contest):
            case (pairs, select) if callable(select):
                turn.notes.update(contest=contest, select=select)
            case _:
                raise JaxgeneError("a selection scheme must give its pairs, and a function.")
        pairs = _indices(pairs, (None, 2), len(everyone), "pairs, as [fights, 2] indices")
        return Fights(everyone, pairs, selection.opponent_starts if turn.opponents else 1)

    def tell(self, state: State, results: Table, turn: Turn) -> Generation:
        settings, contest, outcomes = turn.settings, turn.notes["contest"], turn.outcomes
        members, size = state["members"], settings.population
        scores = turn.scores = score_seats(self.fitness, outcomes, contest)
        fitness, rank = rank_members(outcomes, scores, size, turn.rng)
        if settings.selection.fitness_sharing:
            scores = scores * sharing_weights(outcomes)
        scores = np.where(outcomes["broken"], -np.inf, scores)
        scores = np.where(results["swapped"][:, None], scores[:, ::-1], scores)
        chosen = turn.notes["select"](scores.reshape(-1, turn.asked.starts, 2).mean(axis=1))
        parents = _indices(chosen, (size,), size, f"{size} parents, as indices")
        champions = [*state["champions"], crown(members[rank[0]], turn.generation)]
        state = {
            "members": _offspring(members, parents, rank, contest.groups, turn),
            "champions": champions if self.remembers(settings) else champions[-1:],
        }
        return Generation(state, members, rank[0], fitness)


def crown(champion: Creature, generation: int) -> Member:
    """A copy that the history of later generations knows as that generation's champion."""
    return Member.of(champion, crowned=generation, sources=())


def _offspring(
    members: Sequence[Creature],
    parents: np.ndarray,
    rank: np.ndarray,
    groups: list[np.ndarray],
    turn: Turn,
) -> list[Creature]:
    selection = turn.settings.selection
    best = [rank[np.isin(rank, group)].tolist() for group in groups]
    due = (turn.generation + 1) % selection.migration_interval == 0
    migrants = selection.migrants if due and selection.islands > 1 else 0
    breeding = [
        (best[i - 1][:migrants] + parents[group].tolist())[: len(group) - selection.elite]
        for i, group in enumerate(groups)
    ]
    broods = turn.breed_apart([[members[k] for k in group] for group in breeding])
    return [
        creature
        for own, brood in zip(best, broods, strict=True)
        for creature in (*(members[k] for k in own[: selection.elite]), *brood)
    ]


def _indices(given: object, shape: tuple[int | None, ...], limit: int, what: str) -> np.ndarray:
    array = answers.array_of(given)
    fits = array.ndim == len(shape) and array.shape[-1] == shape[-1] and array.size
    if not (fits and array.dtype.kind in "iu" and array.min() >= 0 and array.max() < limit):
        raise JaxgeneError(f"a selection scheme must give {what} from 0 to {limit - 1}.")
    return array.astype(int)
