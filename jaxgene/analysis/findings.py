"""Everything that `jaxgene report` finds, as plain data."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

from jaxgene.analysis import verdict
from jaxgene.analysis.compare import compare
from jaxgene.analysis.progress import measure_behaviour, measure_progress
from jaxgene.analysis.strength import Cost
from jaxgene.core.errors import JaxgeneError, one_line
from jaxgene.sim.engines import Choice
from jaxgene.store import checks
from jaxgene.store.match_setup import ArenaUsed, arena_of_run, choose_arena
from jaxgene.store.run import Run

FORMAT_VERSION = 1
CHAMPIONS, STARTS = 20, 6  # by default


def study(
    runs: Sequence[Run],
    champions: int,
    starts: int,
    backend: Choice = "auto",
    settings: str | None = None,
    equal: Cost = "fights",
) -> dict[str, Any]:
    """For one run, its own findings. For several, those under `runs`, and how they compare: in
    their own arenas, or in that of `settings`."""
    if settings and len(runs) == 1:
        raise JaxgeneError("one run is measured in its own arena. Leave out --settings.")
    common, arena = choose_arena([], settings, {}) if settings else (None, _arena(runs[0]))
    each = [_study_one(run, champions, starts, backend) for run in runs]
    if len(runs) == 1:
        return {"version": FORMAT_VERSION, **each[0]}
    versus = compare(
        runs, starts, backend=backend, rules=common.rules if common else None, equal=equal
    )
    return {
        "version": FORMAT_VERSION,
        "verdict": verdict.of_several(versus, one_line(settings or "")),
        "arena": dataclasses.asdict(arena) if versus["arenas"] == 1 else None,
        "runs": each,
        "progress": versus,
    }


def _arena(run: Run) -> ArenaUsed:
    with run.despite_damage():
        return arena_of_run(run.name, run.settings, run.opponents)
    return arena_of_run(run.name, run.settings)


def judge(
    run: Run, champions: int, starts: int, backend: Choice = "auto"
) -> tuple[dict[str, Any], list[str]]:
    """Its progress and the verdict on that, which is kept for `status` and the studio."""
    progress = measure_progress(run, champions, starts, backend)
    sentences = verdict.of_one(progress)
    if len(progress["generations"]) >= min(verdict.FEWEST, run.generations):
        checks.write_verdict(run.layout, progress["generations"][-1] + 1, sentences)
    return progress, sentences


def _study_one(run: Run, champions: int, starts: int, backend: Choice) -> dict[str, Any]:
    print(f"Measuring {one_line(run.label)}...", file=sys.stderr)
    progress, sentences = judge(run, champions, starts, backend)
    return {
        "run": run.label,
        "verdict": sentences,
        "arena": dataclasses.asdict(_arena(run)),
        "generations": run.generations,
        "species": list(run.species),
        "settings": run.settings.model_dump(),
        "last": run.metrics[-1],
        "progress": progress,
        "behaviour": measure_behaviour(run, champions, starts, backend),
    }
