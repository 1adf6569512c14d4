"""Evolve with a selection scheme and a fitness function of your own."""

import sys

import numpy as np

import jaxgene
from jaxgene.evolution.strategies.schemes import Select


def truncation(contest: jaxgene.Contest) -> tuple[np.ndarray, Select]:
    """Everyone fights four others, and the better half breed."""
    ring = contest.rng.permutation(contest.population)
    pairs = np.vstack([np.column_stack([ring, np.roll(ring, step)]) for step in (1, 2)])

    def select(scores: np.ndarray) -> np.ndarray:
        best_first = np.argsort(-np.bincount(pairs.ravel(), scores.ravel()))
        return np.resize(best_first[: contest.population // 2], contest.population)

    return pairs, select


def quick_wins(outcomes: np.ndarray, contest: jaxgene.Contest) -> np.ndarray:
    """The paper's fitness, plus two points for each second that the winner had to spare."""
    spare = contest.settings.arena.fight_seconds - outcomes["seconds"]
    return outcomes["fitness"] + 2 * spare[:, None] * (outcomes["winner"][:, None] == (0, 1))


out = sys.argv[1] if len(sys.argv) > 1 else "runs/own"
run = jaxgene.evolve(
    out=out, resume=True, generations=5, max_spheres=4, scheme=truncation, fitness=quick_wins
)
print(jaxgene.fight(run.champion(), "dummy"))
