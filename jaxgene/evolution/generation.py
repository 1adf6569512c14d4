"""One generation: plan its fights, have them fought, select and breed."""

import dataclasses
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from jaxgene.arena import starts
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.breed import ELITE, Member, breed
from jaxgene.evolution.schemes import SCHEMES, Contest, Fitness, Scheme
from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings import Settings

_PRIOR_FIGHTS = 6  # a mean fitness is shrunk as if by this many fights at the population's mean
Fighter = Callable[[Sequence[Phenotype], np.ndarray, np.ndarray], np.ndarray]


@dataclasses.dataclass(frozen=True)
class Population:
    """All that a run needs to go on: a generation that has been bred, but has not fought."""

    generation: int
    members: list[Member]
    champions: list[Member]  # oldest first; all of them only where a scheme may ask for them


class Lineage(NamedTuple):
    """One independent evolution."""

    settings: Settings
    population: Population
    scheme: Scheme | None = None
    fitness: Fitness | None = None


class Result(NamedTuple):
    fought: Population
    outcomes: np.ndarray  # [F] `OUTCOME`; creature P + g is generation g's champion
    fitness: np.ndarray  # [P] mean a fight; NaN where a creature had none
    champion: int
    offspring: Population


def run_generation(lineages: Sequence[Lineage], fight: Fighter) -> list[Result]:
    """Advance each lineage by a generation, with all their fights in one batch."""
    plans = [_Plan(lineage) for lineage in lineages]
    offsets = np.cumsum([0, *(len(plan.everyone) for plan in plans)])
    outcomes = fight(
        [member.phenotype for plan in plans for member in plan.everyone],
        np.concatenate([plan.seats + offset for plan, offset in zip(plans, offsets, strict=False)]),
        np.concatenate([plan.starts for plan in plans]),
    )
    parts = np.split(outcomes, np.cumsum([len(plan.seats) for plan in plans])[:-1])
    return [plan.finish(part) for plan, part in zip(plans, parts, strict=True)]


class _Plan:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage, settings, population = lineage, lineage.settings, lineage.population
        self.everyone = population.members + population.champions
        rng = np.random.default_rng([settings.seed, population.generation])
        genotypes = [member.genotype for member in self.everyone]
        self._contest = Contest(population.generation, settings, genotypes, rng)
        pairs, self._select = (lineage.scheme or SCHEMES[settings.selection.scheme])(self._contest)
        self._pairs = _indices(pairs, (None, 2), len(genotypes), "pairs, as [fights, 2] indices")
        self.seats, self.starts = starts.seat_pairs(
            self._pairs,
            np.array([member.phenotype.digest for member in self.everyone], np.uint64),
            starts.key_of(settings.seed, population.generation),
            settings.arena.jitter,
            settings.selection.any_bearing_share,
        )

    def finish(self, outcomes: np.ndarray) -> Result:
        settings, population = self._lineage.settings, self._lineage.population
        size = settings.population
        outcomes["creatures"] = self.seats
        scores = self._score(outcomes)
        fitness, rank = rank_members(outcomes, scores, size, self._contest.rng)
        if settings.selection.fitness_sharing:
            scores = scores * sharing_weights(outcomes)
        scores = np.where(outcomes["broken"], -np.inf, scores)
        swapped = self.seats[:, :1] != self._pairs[:, :1]
        chosen = self._select(np.where(swapped, scores[:, ::-1], scores))
        parents = _indices(chosen, (size,), size, f"{size} parents, as indices")
        members = self._breed(parents, rank)
        champions = [*population.champions, population.members[rank[0]]]
        if not (settings.selection.hall_of_fame or self._lineage.scheme):
            champions = champions[-1:]
        forgotten = population.generation - len(population.champions)
        outcomes["creatures"] += np.where(self.seats >= size, forgotten, 0)
        offspring = Population(population.generation + 1, members, champions)
        return Result(population, outcomes, fitness, int(rank[0]), offspring)

    def _score(self, outcomes: np.ndarray) -> np.ndarray:
        if self._lineage.fitness is None:
            return outcomes["fitness"].astype(float)
        scores = np.asarray(self._lineage.fitness(outcomes.copy(), self._contest), float)
        if scores.shape != (len(outcomes), 2) or not np.isfinite(scores).all():
            raise JaxgeneError(
                f"a fitness function must give finite numbers of shape {(len(outcomes), 2)}: one "
                "for each seat of each fight."
            )
        return scores

    def _breed(self, parents: np.ndarray, rank: np.ndarray) -> list[Member]:
        settings, population = self._lineage.settings, self._lineage.population
        selection, members, groups = settings.selection, population.members, self._contest.groups
        rng = Random(f"{settings.seed}/{population.generation}/breed")
        best = [rank[np.isin(rank, group)].tolist() for group in groups]
        due = (population.generation + 1) % selection.migration_interval == 0
        migrants = selection.migrants if due and selection.islands > 1 else 0
        offspring = []
        for i, group in enumerate(groups):
            for index in best[i][: selection.elite]:
                kept = members[index]
                offspring.append(Member(kept.genotype, kept.phenotype, ELITE, (index, -1), True))
            breeding = best[i - 1][:migrants] + parents[group].tolist()
            offspring += breed(members, breeding[: len(group) - selection.elite], settings, rng)
        return offspring


def rank_members(
    outcomes: np.ndarray, scores: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's mean score, and the members from the champion down."""

    def tally(values: np.ndarray) -> np.ndarray:
        return np.bincount(outcomes["creatures"].ravel(), values.ravel(), size)[:size]

    total, count = tally(scores), tally(np.ones_like(scores))
    prior = total.sum() / max(count.sum(), 1)
    shrunk = (total + _PRIOR_FIGHTS * prior) / (count + _PRIOR_FIGHTS)
    rank = np.lexsort((rng.random(size), -shrunk, count == 0, tally(outcomes["broken"]) > 0))
    return np.where(count > 0, total / np.maximum(count, 1), np.nan), rank


def sharing_weights(outcomes: np.ndarray) -> np.ndarray:
    """[F, 2] Competitive fitness sharing, after Rosin and Belew: an opponent is worth one prize,
    split among those who beat it. Opponents fight unequally often, so its rate of loss counts."""
    who = outcomes["creatures"]
    lost = outcomes["winner"][:, None] == (1, 0)
    fights, losses = np.bincount(who.ravel()), np.bincount(who.ravel(), lost.ravel())
    return ((fights + 1) / (losses + 1))[who[:, ::-1]]


def _indices(given: object, shape: tuple[int | None, ...], limit: int, what: str) -> np.ndarray:
    array = np.asarray(given)
    fits = array.ndim == len(shape) and array.shape[-1] == shape[-1] and array.size
    if not (fits and array.dtype.kind in "iu" and array.min() >= 0 and array.max() < limit):
        raise JaxgeneError(f"a selection scheme must give {what} from 0 to {limit - 1}.")
    return array.astype(int)
