"""Several runs: grouped by their settings, and their champions played against each other."""

import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import matches, ratings
from jaxgene.analysis.matches import distinct_starts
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
    for i, changes in enumerate(_changes(runs)):
        groups.setdefault(_label(changes), []).append(i)
    return groups


def name_groups(runs: Sequence[Run]) -> dict[str, str]:
    """For each of `group_runs`, the settings that set it apart. A change that all share is left
    out, and a default is named where another group would fit the name without it."""
    groups = {_label(changes): changes for changes in _changes(runs)}
    defaults = {k: v for k, v in Settings().flat().items() if v not in ((), [], {}, "", None)}
    names = {}
    for label, own in groups.items():
        others = [changes for changes in groups.values() if changes is not own]
        apart = {k: v for k, v in own.items() if any(other.get(k) != v for other in others)}
        for other in others:
            if own.items() <= other.items():
                apart |= {k: defaults.get(k, "none") for k in other if k not in own}
        names[label] = _label(apart) if own and others else label
    return names


def _changes(runs: Sequence[Run]) -> Iterator[dict[str, str]]:
    for run, creatures in zip(runs, contents.labels(runs), strict=True):
        changes = {k: new for k, (_, new) in Settings().differences(run.settings).items()}
        custom = run.info["custom"]
        changes |= creatures | ({"own code": "unknown"} if custom is None else custom)
        yield {k: str(v) for k, v in changes.items() if k not in _IGNORED}


def _label(changes: dict[str, str]) -> str:
    return ", ".join(f"{k}={v}" for k, v in changes.items()) or "paper's rules"


def compare(
    runs: Sequence[Run], starts: int, most_fights: float = math.inf, backend: Choice = "auto"
) -> dict[str, Any]:
    """Each run is taken as it stood after as many simulated fights as the shortest has had, or
    `most_fights`. They meet in the first run's arena."""
    if any(run.settings.rules != runs[0].settings.rules for run in runs):
        log.warning("These runs have different arenas; their champions meet in the first one's.")
    starts = distinct_starts(starts, runs[0].settings.arena.spread)
    fights = [run.fights_so_far for run in runs]
    budget = int(min(most_fights, *(total[-1] for total in fights)))
    last = [max(int(np.searchsorted(total, budget, "right")) - 1, 0) for total in fights]
    champions = [
        matches.champions(run, max(generation - back, 0))
        for run, generation in zip(runs, last, strict=True)
        for back in range(_CHAMPIONS)
    ]
    pairs = ratings.all_pairs(len(champions))
    # One that reigned for several of a run's last generations fights once.
    by_run = (champions[k : k + _CHAMPIONS] for k in range(0, len(champions), _CHAMPIONS))
    new = np.array(list(map(matches.firsts, by_run))) == np.arange(_CHAMPIONS)
    rivals = pairs[:, 0] // _CHAMPIONS != pairs[:, 1] // _CHAMPIONS
    pairs = pairs[rivals & new.ravel()[pairs].all(axis=1)]
    fought = (
        starts * np.outer(new.sum(axis=1), new.sum(axis=1)) * (1 - np.eye(len(runs), dtype=int))
    )

    def compute() -> list[list[int]]:
        table = win_table(runs[0].settings.rules, champions, pairs, starts, backend)
        return table.reshape(len(runs), _CHAMPIONS, len(runs), _CHAMPIONS).sum(axis=(1, 3)).tolist()

    wins = np.array(cached(runs[0], "rivals", champions, (starts, backend), compute))
    groups = group_runs(runs)
    return {
        "groups": groups,
        "names": name_groups(runs),
        "fights_each": budget,
        "generations": last,
        "fights_a_pair": int(fought.max()),
        "fights": fought.tolist(),
        "wins": wins.tolist(),
        "head_to_head": [
            {"group": a, "against": b} | duel(wins, groups[a], groups[b], fought)
            for b, a in itertools.combinations(groups, 2)
        ],
    }


def duel(
    wins: np.ndarray, ours: list[int], theirs: list[int], fights: np.ndarray
) -> dict[str, Any]:
    """How some did against others, where i and j fought `fights[i, j]` times."""
    block = np.ix_(ours, theirs)
    won, lost = wins[block], wins.T[block]
    return ratings.group_share(won, lost) | ratings.counts(won, lost, fights[block])
