"""A run's progress and behaviour, from fights among its champions, cached in its folder."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import behaviour, panels, ratings
from jaxgene.analysis.distinct import distinct_starts
from jaxgene.core import checksums, files
from jaxgene.core.errors import JaxgeneError
from jaxgene.games import starts as seeded
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_FIGHTS
from jaxgene.settings.rules import Rules
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.run import Run

_CACHE_VERSION = 3
_POPULATIONS = 8  # generations whose every member is tested


def spread(generations: int, count: int) -> list[int]:
    """Up to `count` generations, evenly from the first to the last."""
    return sorted({round(g) for g in np.linspace(generations - 1, 0, count).tolist()})


def win_table(
    rules: Rules,
    creatures: Sequence[Creature],
    pairs: np.ndarray,
    starts: int,
    backend: Choice = "auto",
) -> np.ndarray:
    """[i, j] how many of their fights i won against j, over both seats."""
    wins = np.zeros((len(creatures), len(creatures)), int)
    if len(pairs) * starts > MAX_FIGHTS:
        raise JaxgeneError(
            f"that takes {len(pairs) * starts:,} fights, over the limit of {MAX_FIGHTS:,}. Ask for "
            "fewer champions, starts or runs."
        )
    if len(pairs):
        seats, drawn = seeded.series(pairs, starts, 0, rules.arena.jitter, False)
        bodies = [packed(creature) for creature in creatures]
        winner = open_arena(rules, backend).fight(bodies, seats, drawn)["winner"]
        first = np.where(winner[:, None] == 0, seats, seats[:, ::-1])[winner >= 0]
        np.add.at(wins, tuple(first.T), 1)
    return wins


def cached(
    run: Run, name: str, creatures: Sequence[Creature], options: Any, compute: Callable[[], Any]
) -> Any:
    """Keyed by what the result depends on. A folder that cannot be written just keeps none."""
    digests = [packed(creature).digest for creature in creatures]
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
    generations = spread(run.generations, count)
    champions = [run.champion(g) for g in generations]
    pairs = ratings.all_pairs(len(champions))
    starts = distinct_starts(starts, run.settings.arena.jitter)

    def compute() -> list[list[int]]:
        return win_table(run.settings.rules, champions, pairs, starts, backend).tolist()

    def against_panel(version: int) -> dict[str, Any]:
        judges = panels.panel(version)

        def compute() -> dict[str, Any]:
            arena = open_arena(run.settings.rules, backend)
            return panels.record_against(arena, champions, judges, starts)

        found = cached(run, "panel", [*champions, *judges], (starts, backend), compute)
        return {"version": version, **found}

    wins = np.array(cached(run, "champions", champions, (starts, backend), compute))
    elo, error = ratings.ratings(wins, starts)
    return {
        "generations": generations,
        "fights_so_far": run.fights_so_far[generations].tolist(),
        "starts": starts,
        "wins": wins.tolist(),
        "ciao": [row[:i].tolist() for i, row in enumerate(ratings.margins(wins, starts))],
        "master": ratings.master_scores(wins, starts).tolist(),
        "dominance": [generations[i] for i in ratings.dominant(wins)],
        "ratings": {
            "elo": elo.tolist(),
            "low": (elo - error).tolist(),
            "high": (elo + error).tolist(),
        },
        "cyclic": ratings.cycling(wins),
        "panel": against_panel(1),
        "panel_2": against_panel(2),
    }


def measure_behaviour(
    run: Run, count: int, starts: int, backend: Choice = "auto"
) -> dict[str, Any]:
    # How far a creature came is read from the consolation, whatever it evolved under.
    arena = open_arena(run.settings.changed(consolation=True).rules, backend)
    generations, sampled = (
        spread(run.generations, count),
        spread(run.generations, min(count, _POPULATIONS)),
    )
    champions = [run.champion(g) for g in generations]
    skills = cached(
        run,
        "skills",
        champions,
        (starts, backend),
        lambda: behaviour.skills(arena, champions, 2 * starts),
    )
    rows = {}
    for generation in sampled:
        with run.despite_damage():
            members = run.population(generation)
            members = members[:: -(-len(members) // 200)]  # a sample, of a very large one
            compute = functools.partial(behaviour.crippled_share, arena, members)
            share = cached(run, "crippled", members, backend, compute)
            rows[generation] = {"crippled_share": share, **behaviour.wiring_use(members)}
    names = ("crippled_share", *behaviour.ROUTES)
    return {
        "champions": {"generations": generations, **_columns(skills, skills[0])},
        "populations": {"generations": list(rows), **_columns(rows.values(), names)},
    }


def _columns(rows: Collection[dict[str, float]], names: Iterable[str]) -> dict[str, list[float]]:
    return {name: [row[name] for row in rows] for name in names}
