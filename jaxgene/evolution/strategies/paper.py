"""The paper's strategy: one batch of fights, a scheme that picks parents, and new offspring. Its
variations are elites, islands, a hall of fame, fitness sharing and fixed opponents."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.evolution import species
from jaxgene.evolution.scores import Fitness, rank_members, score_pairs, sharing_weights
from jaxgene.evolution.strategies import schemes
from jaxgene.evolution.strategy import Fights, Generation, Turn
from jaxgene.games.outcomes import Table, both
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings

State = dict[str, list[Any]]  # the members that are to fight, and the latest champions


@dataclasses.dataclass(frozen=True)
class Paper:
    fitness: Fitness | None = None

    def init(self, turn: Turn) -> State:
        return {"members": turn.founders(), "champions": []}

    def ask(self, state: State, turn: Turn) -> Fights:
        selection, size = turn.settings.selection, turn.settings.population
        champions = state["champions"]
        past = size + np.arange(turn.generation if selection.hall_of_fame else len(champions))
        pairs, turn.notes["select"] = schemes.SCHEMES[selection.scheme](turn, past)
        if selection.hall_of_fame:  # of which only those that were drawn are fetched
            drawn = np.unique(pairs[pairs >= size])
            pairs = np.where(pairs < size, pairs, size + np.searchsorted(drawn, pairs))
            famous, body = (drawn - size).tolist(), turn.settings.body
            champions = [turn.crown(turn.hall.champion(g, body), g) for g in famous]
        everyone = [*state["members"], *champions, *turn.opponents]
        return Fights(everyone, pairs, selection.opponent_starts if turn.opponents else 1)

    def tell(self, state: State, results: Table, turn: Turn) -> Generation:
        members, selection = state["members"], turn.settings.selection
        scores = turn.scores = score_pairs(self.fitness, results, turn)
        fitness, rank = rank_members(results, scores, len(members), turn.rng)
        if selection.fitness_sharing:
            scores = scores * sharing_weights(results)
        scores = np.where(both(results, "broken"), -np.inf, scores)
        parents = turn.notes["select"](scores.reshape(-1, turn.asked.starts, 2).mean(axis=1))
        if selection.hall_of_fame:
            turn.hall.keep(turn.generation, members[rank[0]])
        best = [
            rank[(group[0] <= rank) & (rank <= group[-1])].tolist()
            for group in species.groups(turn.settings)
        ]
        champions = [own[0] for own in best] if turn.settings.rules.game.roles else [rank[0]]
        return conclude(members, _offspring(members, parents, best, turn), champions, fitness, turn)


def conclude(
    members: list[Creature],
    following: list[Creature],
    champions: list[int],
    fitness: np.ndarray,
    turn: Turn,
) -> Generation:
    """There is one champion, or one for each role."""
    paired = len(champions) == 2
    kept = [turn.crown(members[k], -1 if paired else turn.generation) for k in champions]
    state, roles = {"members": following, "champions": kept}, species.labels(turn.settings)
    return Generation(state, members, champions if paired else champions[0], fitness, species=roles)


def has_hall(strategy: object, settings: Settings) -> bool:
    return isinstance(strategy, Paper) and settings.selection.hall_of_fame > 0


def _offspring(
    members: Sequence[Creature], parents: np.ndarray, best: list[list[int]], turn: Turn
) -> list[Creature]:
    """`best` ranks the members of each island or species."""
    selection, groups = turn.settings.selection, species.groups(turn.settings)
    due = (turn.generation + 1) % selection.migration_interval == 0
    migrants = selection.migrants if due and selection.islands > 1 else 0
    breeding = [
        (best[i - 1][:migrants] + parents[group].tolist())[: len(group) - selection.elite]
        for i, group in enumerate(groups)
    ]
    chosen, roles = [[members[k] for k in own] for own in breeding], turn.settings.rules.game.roles
    bred = list(map(turn.breed, chosen, roles)) if roles else turn.breed_apart(chosen)
    return [
        creature
        for own, offspring in zip(best, bred, strict=True)
        for creature in (*(members[k] for k in own[: selection.elite]), *offspring)
    ]
