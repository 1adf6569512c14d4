"""Whether a job may have its folder, and the creatures that it starts from."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import Any

from jaxgene.core import checksums, files
from jaxgene.core.errors import DamageError, JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.core.own_code import flags_for
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import grow, warn_of_clamping
from jaxgene.phenotype.limits import mismatches, weigh_in
from jaxgene.settings import OutputSettings
from jaxgene.store import contents, info, names
from jaxgene.store.match_setup import warn_of_other_arenas
from jaxgene.store.run import Run
from jaxgene.training.jobs import Job

log = logging.getLogger(__name__)
_MAY_CHANGE = {"generations", "fights", *OutputSettings.model_fields}


def check_folder(
    job: Job, custom: dict[str, str], made_with: dict[str, dict[str, Any]], resume: bool
) -> Run | None:
    """The run that it goes on with, or None for a new one. The other two are as in `run.json`."""
    path, layout = job.out, Layout(job.out)
    if not layout.holds_run:
        with files.writing(path):
            for found in sorted(path.glob("*")):
                if found.name[0] != "." or (found == layout.lock and found.stat().st_size):
                    raise JaxgeneError(
                        f"{path} holds files that are not a run's, such as {found.name}. Choose "
                        "another --out."
                    )
        return None
    run = Run(path)
    if not resume:
        raise JaxgeneError(
            f"{path} already holds a run. Add --resume to go on with it, or choose another --out."
        )
    if run.info["custom"] is None:
        raise JaxgeneError(
            f"{layout.info} is damaged or missing, and a run this old has no copy of it. Restore "
            "it, or start a new run from this one with `jaxgene branch`."
        )
    if cause := info.config_fault(layout, run.info, run.settings):
        mend = "Delete it to have it written again" if run.info["version"] > 1 else "Restore it"
        raise JaxgeneError(
            f"{layout.config} is not as the run wrote it: {cause}. {mend}, and give any changes "
            "as flags."
        )
    changes = run.settings.differences(job.settings).items()
    differences = [
        f"the game {run.settings.arena.game} has other rules or gives other results"
        if name == "game_id"
        else f"{name} is {then!r}, not {now!r}"
        for name, (then, now) in changes
        if name not in _MAY_CHANGE
    ]
    for role, record in run.info.get("made_with", {}).items():
        given = made_with.get(role, {}).get("values", {})
        differences += [
            f"the {role}'s {name} is {then!r}, not {given[name]!r}"
            for name, then in record["values"].items()
            if given.get(name, then) != then
        ]
    stored = run.info["custom"]
    if scheme := stored.get("scheme"):  # a function of the user's, whose place a strategy takes
        if custom != {"strategy": scheme}:
            raise JaxgeneError(
                f"{path} was started with the scheme function {scheme}. Resume it with a "
                "strategy of that name. CHANGELOG.md has the upgrade."
            )
    elif lacking := flags_for(stored, custom):
        raise JaxgeneError(
            f"{path} was started with code of your own, which it needs again. Add {lacking}, or "
            "pass it to jaxgene.evolve."
        )
    elif stored != custom:
        differences.append(f"the Python functions are {stored}, not {custom}")
    if differences:
        raise JaxgeneError(
            f"{path} was started with other settings: there, {'; '.join(differences)}. Resume "
            "without those changes, or start a new run from it with `jaxgene branch`."
        )
    return run


def opponents_of(job: Job, run: Run | None) -> Sequence[Creature]:
    """The run's own copies, or else those of a relative that has opponents of the same names."""
    keeper = run or _relative(job, "opponents")
    if not keeper:
        return _named_opponents(job)
    try:
        opponents = keeper.opponents
    except DamageError as damage:
        opponents, known = list(_named_opponents(job)), keeper.info.get("files", {})
        for number, creature in enumerate(opponents):
            name = keeper.layout.name(keeper.layout.opponent(number))
            if checksums.of(creature.to_json().encode()) != known.get(name):
                raise damage from None
    if job.opponents and list(map(_genes, job.opponents)) != list(map(_genes, opponents)):
        raise JaxgeneError(
            f"{keeper.path} was started with other opponents of those names. Resume without giving "
            "them, or choose another --out."
        )
    for name, kept in zip(job.settings.opponents, opponents, strict=True):
        with contextlib.suppress(JaxgeneError):  # the name need no longer mean anything
            if contents.of_opponents([names.load(name)]) != contents.of_opponents([kept]):
                log.warning(
                    "%s has changed since %s began. The copy that was kept then is used.",
                    *(name, keeper.path),
                )
    # A policy that is a Python function is in no file, so it is taken from the caller again.
    given = job.opponents or opponents
    return [new if new.policy else kept for new, kept in zip(given, opponents, strict=True)]


def _genes(creature: Creature) -> object:
    return creature.genotype, creature.policy and creature.policy.digest


def _relative(job: Job, role: str) -> Run | None:
    """The first that has begun, and whose founders or opponents have the same names."""
    wanted = getattr(job.settings, role)
    for layout in map(Layout, job.relatives if wanted else ()):
        begun = layout.path != job.out and layout.holds_run
        if begun and getattr(info.read(layout)[1], role) == wanted:
            return Run(layout.path)
    return None


def _named_opponents(job: Job) -> Sequence[Creature]:
    opponents = job.opponents or [names.load(name) for name in job.settings.opponents]
    for creature in opponents:
        grow(creature)
    warn_of_clamping(opponents)
    warn_of_other_arenas(opponents, job.settings, "the run")
    for note in mismatches(opponents, [job.settings.body]):
        log.warning("%s", note)
    return opponents


def with_creatures(jobs: Sequence[Job]) -> list[Job]:
    """New runs that start together read each name once, since a file may change meanwhile, and a
    run's latest champion does."""
    load_all, load = functools.cache(names.load_all), functools.cache(names.load)

    def filled(job: Job) -> Job:
        if Layout(job.out).holds_run:
            return job
        founders = job.founders or [c for name in job.settings.founders for c in load_all(name)]
        if job.opponents or _relative(job, "opponents"):
            return job._replace(founders=founders)
        return job._replace(founders=founders, opponents=list(map(load, job.settings.opponents)))

    return list(map(filled, jobs))


def founders_of(job: Job) -> list[Creature]:
    settings = job.settings
    given = job.founders or [c for name in settings.founders for c in names.load_all(name)]
    given = [creature.with_genes("evolve") for creature in given]
    if len(given) > settings.population:
        log.warning(
            "Only the first %d of the %d founders fit in the population. Raise it to use them all.",
            *(settings.population, len(given)),
        )
    founders = [dataclasses.replace(c, body=settings.body) for c in given[: settings.population]]
    for creature in founders:
        grow(creature)
        weigh_in(creature, settings.body.max_mass, settings.world.density)
    warn_of_clamping(founders)
    warn_of_other_arenas(founders, settings, "the run")
    if relative := _relative(job, "founders"):
        then = contents.founders_in(relative)
        # Its population may have had room for fewer of them, or for more.
        if then and then != contents.of_founders(given[: relative.settings.population]):
            raise JaxgeneError(
                f"the founders ({', '.join(settings.founders)}) have changed since {relative.path} "
                "began, so this would be another experiment. Restore them, or choose another --out."
            )
    return founders
