"""Working out which runs a command means, and their settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature
from jaxgene.runs import names
from jaxgene.runs.run import Layout, Run
from jaxgene.settings import Settings

SettingsLike = Settings | str | Path | None


class Job(NamedTuple):
    out: Path
    settings: Settings
    # Creatures that were given as such, and so cannot be found by the names in the settings.
    founders: Sequence[Creature] | None = None
    opponents: Sequence[Creature] | None = None


def resolve_settings(
    settings: SettingsLike, out: Path, resume: bool, changes: dict[str, Any]
) -> Settings:
    """Those given, or else those of the run being resumed, or else the paper's; then `changes`."""
    if settings is None and resume and Layout(out).config.is_file():
        settings = Run(out).settings
    if settings is None or isinstance(settings, Settings):
        return (settings or Settings()).changed(**changes)
    return Settings.load(names.find_experiment(settings), **changes)


def jobs_for(
    settings: SettingsLike,
    out: Path,
    resume: bool,
    changes: dict[str, Any],
    seeds: Sequence[int] | None,
) -> list[Job]:
    """One run in `out`, or one in `out/seed-N` for each seed. A resume finds the seeds itself."""
    started = sorted(
        int(path.parent.name[5:])
        for path in out.glob("seed-*/config.toml")
        if path.parent.name[5:].isdigit()
    )
    if seeds is None and not (resume and started):
        return [Job(out, resolve_settings(settings, out, resume, changes))]
    seeds = started if seeds is None else seeds
    if "seed" in changes or len(set(seeds)) < len(seeds):
        raise JaxgeneError("give each seed once, with --seeds, and leave out --seed.")
    if Layout(out).config.exists():
        raise JaxgeneError(f"{out} holds a single run. Choose another --out for --seeds.")
    jobs = []
    for seed in seeds:
        # A seed that is added later takes after those that are there.
        model = out / f"seed-{seed if seed in started or not started else started[0]}"
        chosen = resolve_settings(settings, model, resume, changes | {"seed": seed})
        jobs.append(Job(out / f"seed-{seed}", chosen))
    if len({job.settings.rules for job in jobs}) > 1:
        raise JaxgeneError(f"the runs in {out} have different arenas. Resume each by itself.")
    return jobs
