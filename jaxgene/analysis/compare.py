"""Several runs: grouped by their settings, and their champions played against each other."""

import itertools
import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import ratings
from jaxgene.analysis.distinct import distinct_starts
from jaxgene.analysis.progress import cached, win_table
from jaxgene.settings import OutputSettings, Settings
from jaxgene.sim.engines import Choice
from jaxgene.store import contents
from jaxgene.store.run import Run

log = logging.getLogger(__name__)
_IGNORED = {"seed", "generations", "fights", *OutputSettings.model_fields}
_CHAMPIONS = 3  # of each run, since one generation's champion may be a lucky one


def group_runs(runs: Sequence[Run]) -> dict[str, list[int]]:
    """Runs by how their settings differ from the paper's, and by their founders and opponents."""
    groups: dict[str, list[int]] = {}
    for i, (run, creatures) in enumerate(zip(runs, contents.labels(runs), strict=True)):
        changes = {k: new for k, (_, new) in Settings().differences(run.settings).items()}
        changes |= creatures | run.info["custom"]
        label = ", ".join(f"{k}={v}" for k, v in changes.items() if k not in _IGNORED)
        groups.setdefault(label or "paper's rules", []).append(i)
    return groups


def compare(
    runs: Sequence[Run], starts: int, most_fights: float = math.inf, backend: Choice = "auto"
) -> dict[str, Any]:
    """Each run is taken as it stood after as many simulated fights as the shortest has had, or
    `most_fights`. They meet in the first run's arena."""
    if any(run.settings.rules != runs[0].settings.rules for run in runs):
        log.warning("These runs have different arenas; their champions meet in the first one's.")
    starts = distinct_starts(starts, runs[0].settings.arena.jitter)
    fights = [run.fights_so_far for run in runs]
    budget = int(min(most_fights, *(total[-1] for total in fights)))
    last = [max(int(np.searchsorted(total, budget, "right")) - 1, 0) for total in fights]
    champions = [
        run.champion(max(generation - back, 0))
        for run, generation in zip(runs, last, strict=True)
        for back in range(_CHAMPIONS)
    ]
    pairs = ratings.all_pairs(len(champions))
    pairs = pairs[pairs[:, 0] // _CHAMPIONS != pairs[:, 1] // _CHAMPIONS]

    def compute() -> list[list[int]]:
        table = win_table(runs[0].settings.rules, champions, pairs, starts, backend)
        return table.reshape(len(runs), _CHAMPIONS, len(runs), _CHAMPIONS).sum(axis=(1, 3)).tolist()

    wins = np.array(cached(runs[0], "rivals", champions, (starts, backend), compute))
    groups = group_runs(runs)
    return {
        "groups": groups,
        "fights_each": budget,
        "generations": last,
        "fights_a_pair": starts * _CHAMPIONS**2,
        "wins": wins.tolist(),
        "head_to_head": [
            {"group": a, "against": b} | duel(wins, groups[a], groups[b], starts * _CHAMPIONS**2)
            for b, a in itertools.combinations(groups, 2)
        ],
    }


def duel(wins: np.ndarray, ours: list[int], theirs: list[int], each: int) -> dict[str, Any]:
    """How some runs did against others, where each two fought `each` times."""
    won, lost = wins[np.ix_(ours, theirs)], wins.T[np.ix_(ours, theirs)]
    counts = {"won": won.sum(), "drawn": (each - won - lost).sum(), "lost": lost.sum()}
    return ratings.group_share(won, lost) | {name: int(count) for name, count in counts.items()}
