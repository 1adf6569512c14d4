"""`jaxgene train`, `branch` and `sweep`."""

import contextlib
import itertools
import logging
import math
import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import oslex

from jaxgene.cli import flags, own_code
from jaxgene.cli.flags import add_flag
from jaxgene.cli.stopping import stopping_if
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.files import resolved
from jaxgene.core.layout import outside_records
from jaxgene.core.own_code import flags_for
from jaxgene.core.schema import spelling
from jaxgene.settings import Settings

log = logging.getLogger(__name__)
MAX_SWEEP = 10_000  # combinations of experiments and values


def define_train(parser: flags.Parser) -> None:
    add_flag(
        parser,
        "experiment",
        "A .toml file of settings, or a name from `jaxgene list`. Default: paper",
        nargs="?",
    )
    _add_common(parser)


def define_branch(parser: flags.Parser) -> None:
    add_flag(
        parser,
        "source",
        "The generation whose creatures and settings to start from.",
        metavar="RUN@25",
    )
    _add_common(parser)


def define_sweep(parser: flags.Parser) -> None:
    add_flag(
        parser,
        "experiments",
        ".toml files of settings, or names from `jaxgene list`.",
        nargs="+",
        metavar="EXPERIMENT",
    )
    add_flag(
        parser,
        "--vary",
        "Run each value of a setting. Repeat it for a grid.",
        [],
        action="append",
        metavar="NAME=A,B",
    )
    _add_common(parser)


def _add_common(parser: flags.Parser) -> None:
    add_flag(parser, "--out", "The folder that holds the run.", required=True, metavar="RUN")
    add_flag(
        parser,
        "--resume",
        "Go on with the run in that folder, or start it if there is none.",
        False,
    )
    add_flag(
        parser,
        "--seeds",
        "Make one run for each seed, in RUN/seed-N.",
        type=int,
        nargs="+",
        metavar="N",
    )
    flags.add_settings(parser)
    own_code.add_methods(parser)
    group = parser.add_argument_group("hardware (only the backend alters results, by rounding)")
    flags.add_backend(group)
    add_flag(group, "--threads", "The most cores, and GPUs, to use.", type=flags.count(4096))
    add_flag(group, "--slurm", "Use every task of a Slurm job step.", False)
    add_flag(
        group,
        "--coordinator",
        "For a run on several machines: host 0's address.",
        metavar="HOST:PORT",
    )
    add_flag(group, "--hosts", "How many machines share the run.", type=flags.count(65_536))
    add_flag(group, "--host-id", "This machine's number, from 0.", type=int)


def _out(arguments: Namespace) -> Path:
    """As it was typed, for messages."""
    outside_records(arguments.out)
    return Path(arguments.out)


def run_train(arguments: Namespace) -> None:
    _train(arguments, {_out(arguments): (arguments.experiment, flags.changes(arguments))})


def run_branch(arguments: Namespace) -> None:
    from jaxgene.store import names

    out, changes = _out(arguments), flags.changes(arguments)
    if "founders" in changes:
        raise JaxgeneError("a branch's founders are its source's population. Leave out --founders.")
    # The source may have gone on since, or gone altogether.
    if arguments.resume and (begun := _branch_begun(out, arguments.source)):
        _train(arguments, {out: (begun, changes)})
        return
    run, generation = names.find_generation(arguments.source)
    if lacking := flags_for(run.info["custom"] or {}, own_code.methods(arguments)):
        log.warning(
            "%s ran with Python of its own, which this branch does not. To keep it, add %s.",
            *(run.label, lacking),
        )
    changes["founders"] = [f"{Path(run.label)}@{generation}:all"]
    opponents = None if "opponents" in changes else run.opponents
    _train(arguments, {out: (run.settings, changes)}, opponents)


def _branch_begun(out: Path, source: str) -> Settings | None:
    """The settings of the run in `out`, or of its first seed, if it is a branch of that source."""
    from jaxgene.store import names

    first = names.run_folders([out])[0]
    settings = names.load_experiment(first, {}) if names.is_run(first) else None
    if not settings or len(settings.founders) != 1 or not settings.founders[0].endswith(":all"):
        return None
    folder, _, generation = settings.founders[0].removesuffix(":all").rpartition("@")
    spellings = (source, source.removesuffix(f"@{generation}"))
    return settings if folder and resolved(folder) in map(resolved, spellings) else None


def run_sweep(arguments: Namespace) -> None:
    from jaxgene.store.names import run_folders
    from jaxgene.training.jobs import jobs_for

    axes, given = [], set(map(spelling, flags.changes(arguments)))
    for text in arguments.vary:
        name, _, values = text.partition("=")
        read = own_code.game_or_name if spelling(name) == "game" else str
        axis = [(name, read(value.strip())) for value in values.split(",")]
        if not values or re.search(r"[/\\]", "".join(map(_folder_word, axis))):
            raise JaxgeneError(f"--vary takes NAME=A,B, not {text!r}.")
        if spelling(name) in given:
            raise JaxgeneError(f"{name} is given twice. Put all its values in one --vary.")
        given.add(spelling(name))
        axes.append(axis)
    if len(arguments.experiments) * math.prod(map(len, axes)) > MAX_SWEEP:
        raise JaxgeneError(f"a sweep has at most {MAX_SWEEP:,} combinations. Split it up.")
    arguments.resume = True
    plans: dict[Path, tuple[Settings, dict[str, Any]]] = {}
    for experiment, choice in itertools.product(arguments.experiments, itertools.product(*axes)):
        out = _out(arguments) / ",".join([Path(experiment).stem, *map(_folder_word, choice)])
        if out in plans:
            raise JaxgeneError(f"two runs would share {out}. Give each its own name or value.")
        # Read now, so that a bad one is refused at once, and a later edit changes nothing.
        changes = flags.changes(arguments) | dict(choice)
        [job, *_] = jobs_for(experiment, outside_records(out), True, changes, arguments.seeds)
        plans[out] = (job.settings, {})
    listed, whole = list(plans.items()), outside_records(arguments.out)
    for first in range(0, len(listed), 2):  # two at a time, which take turns on the device
        pair = dict(listed[first : first + 2])
        naming = any(settings.founders or settings.opponents for settings, _ in pair.values())
        _train(arguments, pair, relatives=run_folders([whole]) if naming else ())


def _folder_word(choice: tuple[str, Any]) -> str:
    name, value = choice
    return f"{name}={getattr(value, 'name', value)}"


def _train(
    arguments: Namespace,
    plans: dict[Path, tuple[Any, Any]],
    opponents: Any = None,
    relatives: Sequence[Path] = (),
) -> None:
    """`plans` are the settings and the changes to them, by folder."""
    from jaxgene.cli.progress import Progress
    from jaxgene.training import cluster
    from jaxgene.training.jobs import jobs_for, own_strategy
    from jaxgene.training.loop import Training

    own = own_code.methods(arguments)
    strategy = own_strategy(**own, scheme=flags.changes(arguments).get("scheme"))
    place = cluster.find(arguments.slurm, arguments.coordinator, arguments.hosts, arguments.host_id)
    leader = place is None or place.number == 0
    plans = plans if leader else {}
    jobs = [
        job._replace(opponents=opponents, relatives=[*job.relatives, *relatives])
        for out, (settings, changes) in plans.items()
        for job in jobs_for(
            settings, outside_records(out), arguments.resume, changes, arguments.seeds
        )
    ]
    progress = Progress()
    with Training(
        jobs,
        arguments.resume,
        strategy,
        leader,
        arguments.backend,
        arguments.threads,
        own.get("mutate"),
    ) as training:
        if place:
            from jaxgene.training import hosts

            hosts.join(place)
        try:
            with contextlib.closing(progress), stopping_if(training.asked_to_stop):
                training.run(progress.report, progress.announce)
        except (KeyboardInterrupt, JaxgeneError) as stop:
            command = _resuming(arguments.words)
            if isinstance(stop, JaxgeneError):
                stop.args = (f"{stop}\nThen go on with: {command}",)
            else:
                said = f"\nStopped; no whole generation is lost. Go on with:\n  {command}"
                flags.say(said, aside=True)
            raise
    for out in plans:
        runs = [job.out for job in jobs if job.out.is_relative_to(resolved(out))]
        _announce_end(out, runs, getattr(arguments, "own_game", None))


def _resuming(words: list[str]) -> str:
    end = words.index("--") if "--" in words else len(words)  # after which nothing is a flag
    before = [word for word in words[:end] if word != "--resume"]
    return oslex.join(["jaxgene", *before, "--resume", *words[end:]])


def _announce_end(out: Path, runs: list[Path], game: str | None) -> None:
    from jaxgene.store.run import Run
    from jaxgene.store.status import describe_invalid, invalid_share

    invalid = describe_invalid(invalid_share([row for run in runs for row in Run(run).metrics]))
    folder = oslex.quote("./" * str(out).startswith("-") + str(out))
    said = f"{out} is complete.{invalid} See what evolved:\n  jaxgene report {folder}"
    said += f" --game {oslex.quote(game)}" if game else ""
    flags.say(said, aside=True)
