"""Working out which runs a command means, and their settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import SEED, Layout
from jaxgene.core.own_code import name_of
from jaxgene.core.schema import spelling
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.evolution.strategies.paper import Paper
from jaxgene.evolution.strategy import Strategy
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings
from jaxgene.store import info, names
from jaxgene.store.names import SettingsLike

MAX_SEEDS = 500  # each holds a file open


class Job(NamedTuple):
    out: Path  # resolved
    settings: Settings
    # Creatures that were given as such, and so cannot be found by the names in the settings.
    founders: Sequence[Creature] | None = None
    opponents: Sequence[Creature] | None = None
    seeds: Sequence[int] = ()  # of all the runs that were asked for together
    # The other runs of its seeds or its sweep. A name must mean one creature in all of them.
    relatives: Sequence[Path] = ()
    mutation: Mutation | None = None  # the user's own, which `Training` fills in


def own_strategy(
    strategy: Any = None, fitness: Any = None, mutate: Any = None, scheme: object = None
) -> Strategy:
    """Checks the user's code. Without a strategy it gives the paper's, with any `fitness`."""
    for name, function in {"fitness": fitness, "mutate": mutate}.items():
        if function is not None and not callable(function):
            raise JaxgeneError(f"{name} must be a function, not {function!r:.60}.")
    if strategy is None:
        return Paper(fitness)
    if scheme or fitness:
        raise JaxgeneError("a strategy scores and selects by itself. Leave out scheme and fitness.")
    if isinstance(strategy, type):
        raise JaxgeneError(f"give an instance of the strategy, as {name_of(strategy)}().")
    for method in ("init", "ask", "tell"):
        if not callable(getattr(strategy, method, None)):
            raise JaxgeneError(
                f"the strategy {name_of(strategy)} has no method {method}. It needs init, ask and "
                "tell."
            )
    return strategy


def resolve_settings(
    settings: SettingsLike, out: Path, resume: bool, changes: dict[str, Any]
) -> Settings:
    """Those given, or else those of the run being resumed, or else the paper's; then `changes`."""
    stored = info.read(Layout(out))[1] if resume and Layout(out).holds_run else None
    settings = stored if settings is None else settings
    if settings is None or isinstance(settings, Settings):
        chosen = (settings or Settings()).changed(**changes)
    else:
        chosen = names.load_experiment(settings, changes)
    chosen = chosen.in_place_of(stored) if stored else chosen
    if chosen.selection.freeze == "body" and not chosen.founders:
        raise JaxgeneError(
            "a frozen body is that of the founders, and there are none. Name --founders."
        )
    try:  # not a check of `Settings`, since any experiment's arena can be fought in
        chosen.selection.check_game(chosen.rules.game, chosen.population)
    except ValueError as error:
        raise JaxgeneError(str(error)) from None
    return chosen


def started_seeds(out: Path) -> list[int]:
    numbers = (SEED.fullmatch(path.name) for path in out.glob("seed-*"))
    return sorted(int(n[1]) for n in numbers if n and Layout(out / n[0]).holds_run)


def jobs_for(
    settings: SettingsLike,
    out: Path,
    resume: bool,
    changes: dict[str, Any],
    seeds: Sequence[int] | None,
) -> list[Job]:
    """One run in `out`, or one in `out/seed-N` for each seed. A resume finds the seeds itself,
    those that never began included."""
    started = started_seeds(out)
    if seeds is None and not (resume and started):
        return [Job(out, resolve_settings(settings, out, resume, changes))]
    if seeds is None:
        asked = (info.read(Layout(out / f"seed-{seed}"))[0].get("seeds", ()) for seed in started)
        seeds = sorted(set(started).union(*asked))
    if "seed" in map(spelling, changes) or len(set(seeds)) < len(seeds):
        raise JaxgeneError("give each seed once, with --seeds, and leave out --seed.")
    if len(seeds) > MAX_SEEDS:
        raise JaxgeneError(f"at most {MAX_SEEDS} seeds can train together. Split them up.")
    if Layout(out).holds_run:
        raise JaxgeneError(f"{out} holds a single run. Choose another --out for --seeds.")
    jobs, relatives = [], [out / f"seed-{seed}" for seed in started]
    for seed in seeds:
        # A seed that is added later takes after those that are there.
        model = out / f"seed-{seed if seed in started or not started else started[0]}"
        chosen = resolve_settings(settings, model, resume, changes | {"seed": seed})
        jobs.append(Job(out / f"seed-{seed}", chosen, seeds=seeds, relatives=relatives))
    if len({job.settings.rules for job in jobs}) > 1:
        raise JaxgeneError(f"the runs in {out} have different arenas. Resume each by itself.")
    return jobs
