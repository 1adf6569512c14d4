"""Several runs: grouped by their settings, and their champions played against each other."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import effects, matches, ratings, strength
from jaxgene.analysis.matches import distinct_starts
from jaxgene.analysis.progress import cached, win_table
from jaxgene.analysis.runs import NO_FACTORS, factors
from jaxgene.analysis.strength import CHAMPIONS, Cost
from jaxgene.settings import Settings
from jaxgene.settings.rules import Rules
from jaxgene.sim.engines import Choice
from jaxgene.store import contents
from jaxgene.store.run import Run

IGNORED = {*NO_FACTORS, "generations", "fights"}  # as runs are compared at an equal cost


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
        changes |= creatures | ({"own code": "unknown"} if run.info["custom"] is None else {})
        yield {k: str(v) for k, v in changes.items() if k not in IGNORED}


def _label(changes: dict[str, str]) -> str:
    return ", ".join(f"{k}={v}" for k, v in changes.items()) or "paper's rules"


def compare(
    runs: Sequence[Run],
    starts: int,
    backend: Choice = "auto",
    rules: Rules | None = None,
    equal: Cost = "fights",
) -> dict[str, Any]:
    """Each run is taken as it stood when it had spent as much as the shortest. Each two meet in
    the arenas of both, unless all are to meet under `rules`."""
    budget, last = strength.at_equal(runs, equal)
    champions = [
        team for run in zip(runs, last, strict=True) for team in strength.last_champions(*run)
    ]
    pairs = ratings.all_pairs(len(champions))
    # One that reigned for several of a run's last generations fights once.
    by_run = (champions[k : k + CHAMPIONS] for k in range(0, len(champions), CHAMPIONS))
    new = np.array(list(map(matches.firsts, by_run))) == np.arange(CHAMPIONS)
    rivals = pairs[:, 0] // CHAMPIONS != pairs[:, 1] // CHAMPIONS
    pairs = pairs[rivals & new.ravel()[pairs].all(axis=1)]
    homes, groups = [rules or run.settings.rules for run in runs], group_runs(runs)
    arenas = {}  # the wins and the fights in each
    for own in dict.fromkeys(homes):
        at_home = np.array([home == own for home in homes])
        met = pairs[at_home[pairs // CHAMPIONS].any(axis=1)]
        each = distinct_starts(starts, own.arena.spread)
        compute = functools.partial(_run_table, own, champions, met, each, backend)
        key = (each, backend, own, at_home.tolist())
        table = np.zeros((len(runs), len(runs)), int)
        np.add.at(table, tuple(met.T // CHAMPIONS), each)
        arenas[own] = np.array(cached(runs[0], "rivals", champions, key, compute)), table + table.T
    wins, fought = np.sum(list(arenas.values()), axis=0)

    def head_to_head(ours: str, theirs: str) -> dict[str, Any]:
        a, b = groups[ours], groups[theirs]
        found = {"group": ours, "against": theirs} | duel(wins, a, b, fought)
        if homes[a[0]] != homes[b[0]]:
            for name, home in (("at_home", homes[a[0]]), ("away", homes[b[0]])):
                found[name] = duel(arenas[home][0], a, b, arenas[home][1])
        return found

    strengths = strength.strengths(runs, last, starts, backend, rules)["strength"]
    varied = {name: own for name, own in factors(runs).items() if name not in IGNORED}
    spent = (run.fights_so_far[g] for run, g in zip(runs, last, strict=True))
    return {
        "groups": groups,
        "names": name_groups(runs),
        "fights_each": int(budget if equal == "fights" else min(spent)),
        "equal": equal,
        "budget": round(budget, 1),
        "strength": strengths.tolist(),
        "effects": effects.effects(effects.merged(varied), strengths.tolist()),
        "generations": last,
        "fights_a_pair": int(fought.max()),
        "fights": fought.tolist(),
        "wins": wins.tolist(),
        "arenas": len(arenas),
        "head_to_head": [head_to_head(a, b) for b, a in itertools.combinations(groups, 2)],
    }


def _run_table(
    rules: Rules, champions: Sequence[Any], pairs: np.ndarray, starts: int, backend: Choice
) -> list[list[int]]:
    """[i, j] the wins of run i's champions against run j's."""
    table = win_table(rules, champions, pairs, starts, backend)
    return table.reshape([len(table) // CHAMPIONS, CHAMPIONS] * 2).sum(axis=(1, 3)).tolist()


def duel(
    wins: np.ndarray, ours: list[int], theirs: list[int], fights: np.ndarray
) -> dict[str, Any]:
    """How some did against others, where i and j fought `fights[i, j]` times."""
    block = np.ix_(ours, theirs)
    won, lost = wins[block], wins.T[block]
    return ratings.group_share(won, lost) | ratings.counts(won, lost, fights[block])
