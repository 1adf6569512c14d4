"""A run's progress and behaviour, from fights among its champions, cached in its folder."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import behaviour, matches, panels, ratings
from jaxgene.analysis.matches import Player, distinct_starts
from jaxgene.core import checksums, files
from jaxgene.core.errors import JaxgeneError
from jaxgene.games import COMBAT
from jaxgene.settings.rules import Rules
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.run import Run

_CACHE_VERSION = 6
_POPULATIONS = 8  # generations whose every member is tested


def spread(generations: int, count: int) -> list[int]:
    """Up to `count` generations, evenly from the first to the last."""
    return sorted({round(g) for g in np.linspace(generations - 1, 0, count).tolist()})


def win_table(
    rules: Rules,
    players: Sequence[Player],
    pairs: np.ndarray,
    starts: int,
    backend: Choice = "auto",
) -> np.ndarray:
    """[i, j] how many of their fights i won against j, over both seats."""
    outcomes = matches.series(open_arena(rules, backend), players, pairs, starts)
    return matches.table(outcomes, len(players))


def cached(
    run: Run,
    name: str,
    creatures: Sequence[Player],
    options: Any,
    compute: Callable[[], Any],
) -> Any:
    """Keyed by what the result depends on. A folder that cannot be written just keeps none."""
    digests = list(map(matches.digests, creatures))
    key = repr((_CACHE_VERSION, PHYSICS_VERSION, run.settings.rules, digests, options))
    path = run.path / "analysis" / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
    with contextlib.suppress(JaxgeneError):
        if stored := checksums.unsealed(files.read_bytes(path)):
            return stored["result"]
    result = compute()
    with contextlib.suppress(JaxgeneError):
        files.write(path, checksums.sealed({"result": result}))
    return result


def measure_progress(run: Run, count: int, starts: int, backend: Choice = "auto") -> dict[str, Any]:
    """A champion that reigned in several of the sampled generations fights, and counts, once."""
    generations, rules = spread(run.generations, count), run.settings.rules
    sampled = [matches.champions(run, g) for g in generations]
    same_as = matches.firsts(sampled)
    kept, place = np.unique(same_as, return_inverse=True)
    champions, pairs = [sampled[k] for k in kept], ratings.all_pairs(len(kept))
    starts = distinct_starts(starts, rules.arena.spread)

    def compute() -> list[list[int]]:
        return win_table(rules, champions, pairs, starts, backend).tolist()

    def against_panel(version: int) -> dict[str, Any]:
        arena = open_arena(rules, backend)
        judges = panels.judges(version, arena)

        def compute() -> dict[str, Any]:
            return panels.record_against(arena, sampled, judges, starts)

        found = cached(run, "panel", [*sampled, *judges], (starts, backend), compute)
        return {"version": version, **found}

    def alone() -> dict[str, Any]:
        return panels.record_alone(open_arena(rules, backend), sampled, starts)

    distinct = np.array(cached(run, "champions", champions, (starts, backend), compute))
    wins = distinct[np.ix_(place, place)]
    elo, error = (values[place] for values in ratings.ratings(distinct, starts))
    return {
        "generations": generations,
        "same_as": [generations[k] for k in same_as],
        "fights_so_far": run.fights_so_far[generations].tolist(),
        "starts": starts,
        "wins": wins.tolist(),
        "ciao": [row[:i].tolist() for i, row in enumerate(ratings.margins(wins, starts))],
        "master": ratings.master_scores(distinct, starts)[place].tolist(),
        "dominance": [generations[kept[i]] for i in ratings.dominant(distinct)],
        "ratings": {
            "elo": elo.tolist(),
            "low": (elo - error).tolist(),
            "high": (elo + error).tolist(),
        },
        "cyclic": ratings.cycling(distinct),
    } | (
        {"alone": cached(run, "alone", sampled, (starts, backend), alone)}
        if rules.game.solo
        else {"panel": against_panel(1), "panel_2": against_panel(2)}
    )


def measure_behaviour(
    run: Run, count: int, starts: int, backend: Choice = "auto"
) -> dict[str, Any]:
    """Hunting the dummy is a skill only in combat. In other games it is how champions move."""
    # How far a creature came is read from the consolation, whatever it evolved under.
    arena = open_arena(run.settings.changed(consolation=True).rules, backend)
    generations, sampled = (
        spread(run.generations, count),
        spread(run.generations, min(count, _POPULATIONS)),
    )
    champions, combat = [matches.champions(run, g) for g in generations], arena.rules.game is COMBAT

    def measure() -> list[dict[str, float]]:
        if combat:
            return behaviour.skills(arena, [team[0] for team in champions], 2 * starts)
        return behaviour.gaits(arena, champions, starts)

    skills = cached(run, "skills", champions, (starts, backend), measure)
    rows = {}
    for generation in sampled:
        with run.despite_damage():
            members = run.population(generation)
            members = members[:: -(-len(members) // 200)]  # a sample, of a very large one
            rows[generation] = behaviour.wiring_use(members)
            if combat:
                compute = functools.partial(behaviour.crippled_share, arena, members)
                rows[generation]["crippled_share"] = cached(
                    run, "crippled", members, backend, compute
                )
    names = ("crippled_share",) * combat + behaviour.ROUTES
    return {
        "champions": {"generations": generations, **_columns(skills, skills[0])},
        "populations": {"generations": list(rows), **_columns(rows.values(), names)},
    }


def _columns(rows: Collection[dict[str, float]], names: Iterable[str]) -> dict[str, list[float]]:
    return {name: [row[name] for row in rows] for name in names}
