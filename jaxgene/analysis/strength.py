"""Runs at an equal cost, and how strong each is then against one panel."""

import functools
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from jaxgene.analysis import matches
from jaxgene.analysis.progress import cached, spread
from jaxgene.games.outcomes import Table
from jaxgene.settings.rules import Rules
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.run import Run

Cost = Literal["fights", "generations", "seconds"]
CHAMPIONS = 3  # of each run, since one generation's champion may be a lucky one
_JUDGES = 12


def spent(run: Run, cost: Cost) -> np.ndarray:
    """By the end of each generation."""
    if cost == "seconds":
        return np.cumsum([row.get("own_seconds", row.get("seconds", 0)) for row in run.metrics])
    return run.fights_so_far if cost == "fights" else np.arange(run.generations) + 1


def at_equal(runs: Sequence[Run], cost: Cost) -> tuple[float, list[int]]:
    """As much as the shortest has spent, and each one's last generation within that."""
    totals = [spent(run, cost) for run in runs]
    budget = min(total[-1].item() for total in totals)
    return budget, [max(int(np.searchsorted(total, budget, "right")) - 1, 0) for total in totals]


def last_champions(run: Run, generation: int) -> list[Any]:
    return [matches.champions(run, max(generation - back, 0)) for back in range(CHAMPIONS)]


def strengths(
    runs: Sequence[Run],
    generations: Sequence[int],
    starts: int = 6,
    backend: Choice = "auto",
    rules: Rules | None = None,
) -> Table:
    """The panel is the champions of up to twelve of the runs. Each is met in its own arena, or
    under `rules`, so every run has the same trial."""
    ours = [team for run in zip(runs, generations, strict=True) for team in last_champions(*run)]

    def meet(judge: int, arena: Rules) -> list[list[float]]:
        seats = range(len(arena.game.roles) or 1)
        fought = functools.partial(matches.meet, open_arena(arena, backend), ours, [ours[judge]])
        met = np.concatenate([fought(-(-starts // len(seats)), seat) for seat in seats], axis=2)
        each = np.concatenate([matches.won(met), met["fitness"][..., :1]], axis=-1)
        return each.reshape(len(runs), -1, 3).mean(axis=1, dtype=float).tolist()

    records = []
    for k in spread(len(runs), _JUDGES):
        arena = rules or runs[k].settings.rules
        compute = functools.partial(meet, CHAMPIONS * k, arena)
        records.append(cached(runs[0], "strength", ours, (k, starts, backend, arena), compute))
    won, lost, fitness = np.mean(records, axis=0).T
    return {
        "generation": np.array(generations),
        "strength": 0.5 + (won - lost) / 2,
        "won": won,
        "drawn": np.maximum(1 - won - lost, 0),
        "lost": lost,
        "mean_fitness": fitness,
    }
