"""A population in equal parts, each of which plays its generations by itself. So one cohort can
breed while a device fights another's batch. The run's history and checkpoints hold them as one."""

import numpy as np

from jaxgene.evolution.births import ELITE
from jaxgene.evolution.generation import Result, RunState
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.evolution.strategies.paper import Paper
from jaxgene.genome.creature import Creature


class Cohorts:
    """One run, whose `parts` end each generation in their order."""

    def __init__(self, state: RunState) -> None:
        self.state = state  # as far as it has been played
        self.parts, self._ended = split(state), list[Result]()

    def goes_on(self, k: int) -> bool:
        """Under a budget of fights, a cohort may begin a generation that the run will not need."""
        ahead = self.parts[k].snapshot.generation
        return not self.state.complete and ahead < self.state.settings.generations

    def take(self, k: int, result: Result) -> Result | None:
        """Cohort k's result. Gives the run's, if that ends a generation."""
        if several := len(self.parts) > 1:
            self._ended.append(result := numbered(result, self.parts, k, self._ended))
        self.parts[k] = self.parts[k]._replace(snapshot=result.snapshot)
        if k + 1 < len(self.parts):
            return None
        result, self._ended = merged(self._ended) if several else result, []
        spent = self.state.simulated + result.simulated
        self.state = self.state._replace(snapshot=result.snapshot, simulated=spent)
        return result


def split(run: RunState) -> list[RunState]:
    """A strategy of the user's own is one cohort, since only it knows what its state holds."""
    settings, whole, count = run.settings, run.snapshot, run.settings.selection.cohorts
    if count == 1 or not isinstance(run.strategy, Paper):
        return [run]
    size, islands = settings.population // count, max(settings.selection.islands // count, 1)
    selection = settings.selection.model_copy(update={"islands": islands, "cohorts": 1})
    own = settings.model_copy(update={"population": size, "selection": selection})
    parts = (slice(k * size, (k + 1) * size) for k in range(count))
    snapshots = (_of(whole.generation, whole.creatures[at], whole.pedigree[at]) for at in parts)
    return [run._replace(settings=own, snapshot=s, cohort=k) for k, s in enumerate(snapshots)]


def numbered(result: Result, cohorts: list[RunState], k: int, earlier: list[Result]) -> Result:
    """Cohort k's, with its members numbered as in the whole population. At a migration, the first
    members of the cohort before it take its last places. `earlier` are the results of those before
    it in this generation."""
    size, selection = len(result.members), cohorts[k].settings.selection
    creatures, pedigree = result.snapshot.creatures[:size], result.snapshot.pedigree[:size]
    for numbers in (pedigree["primary"], pedigree["secondary"], result.outcomes["creatures"]):
        numbers += k * size * (numbers >= 0)
    neighbours = earlier[-1].members if earlier else cohorts[-1].snapshot.creatures
    due = result.snapshot.generation % selection.migration_interval == 0
    for i in range(selection.migrants * due):
        creatures[-1 - i] = neighbours[i].copy()
        pedigree[-1 - i] = ELITE, True, (k - 1) % len(cohorts) * size + i, -1, -1, True
    following = _of(result.snapshot.generation, creatures, pedigree)
    return result._replace(champion=k * size + result.champion, snapshot=following)


def merged(results: list[Result]) -> Result:
    """The champion is the fittest of the cohorts' own."""
    fitness, outcomes, pedigree = (
        np.concatenate([getattr(result, name) for result in results])
        for name in ("fitness", "outcomes", "pedigree")
    )
    following = [result.snapshot for result in results]
    scores = [r.outcomes["fitness"] if r.scores is None else r.scores for r in results]
    return results[0]._replace(
        members=[member for result in results for member in result.members],
        pedigree=pedigree,
        outcomes=outcomes,
        simulated=sum(result.simulated for result in results),
        fitness=fitness,
        champion=max((result.champion for result in results), key=fitness.__getitem__),
        snapshot=_of(
            following[0].generation,
            [creature for part in following for creature in part.creatures],
            np.concatenate([part.pedigree for part in following]),
        ),
        scores=None
        if all(r.scores is None for r in results)
        else np.concatenate(scores, dtype=float),
    )


def _of(generation: int, members: list[Creature], pedigree: np.ndarray) -> Snapshot:
    return Snapshot.of(generation, {"members": members, "champions": []})._replace(
        pedigree=pedigree
    )
