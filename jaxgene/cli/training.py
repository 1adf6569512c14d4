"""`jaxgene train`, `branch` and `sweep`."""

import contextlib
import itertools
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from jaxgene.cli import flags
from jaxgene.core.errors import JaxgeneError


def define_train(parser: flags.Parser) -> None:
    parser.add_argument(
        "experiment", nargs="?", help="A .toml file or a built-in name. Default: the paper's."
    )
    _add_common(parser)


def define_branch(parser: flags.Parser) -> None:
    parser.add_argument(
        "source", metavar="RUN@25", help="Its population and settings begin the new run."
    )
    _add_common(parser)


def define_sweep(parser: flags.Parser) -> None:
    parser.add_argument("experiments", nargs="+", metavar="EXPERIMENT", help="Files or names.")
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="Run each value of a setting. Repeat it for a grid.",
    )
    _add_common(parser)


def _add_common(parser: flags.Parser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="RUN", help="The run folder.")
    parser.add_argument("--resume", action="store_true", help="Go on with the run, or start it.")
    parser.add_argument(
        "--seeds", type=int, nargs="+", metavar="N", help="Runs side by side, in RUN/seed-N."
    )
    flags.add_settings(parser)
    group = parser.add_argument_group("hardware (only the backend alters results, by rounding)")
    flags.add_backend(group)
    group.add_argument("--threads", type=flags.positive, help="Default: one a core or device.")
    group.add_argument("--slurm", action="store_true", help="Use every task of a Slurm job step.")
    group.add_argument("--coordinator", metavar="HOST:PORT", help="Of host 0, for several hosts.")
    group.add_argument("--hosts", type=flags.positive, help="How many hosts.")
    group.add_argument("--host-id", type=int, help="This host's number, from 0.")


def run_train(arguments: Namespace) -> None:
    _train(arguments, {arguments.out: (arguments.experiment, flags.changes(arguments))})


def run_branch(arguments: Namespace) -> None:
    from jaxgene.runs.names import find_generation

    run, generation = find_generation(arguments.source)
    changes = flags.changes(arguments)
    if "founders" in changes:
        raise JaxgeneError("a branch's founders are its source's population. Leave out --founders.")
    changes["founders"] = [f"{run.path}@{generation}:all"]
    opponents = None if "opponents" in changes else run.opponents
    _train(arguments, {arguments.out: (run.settings, changes)}, opponents)


def run_sweep(arguments: Namespace) -> None:
    from jaxgene.runs.jobs import jobs_for

    axes = []
    for text in arguments.vary:
        name, _, values = text.partition("=")
        if not values or "/" in text or "\\" in text:
            raise JaxgeneError(f"--vary takes NAME=A,B, not {text!r}.")
        axes.append([(name, value.strip()) for value in values.split(",")])
    arguments.resume, plans = True, {}
    for experiment, choice in itertools.product(arguments.experiments, itertools.product(*axes)):
        out = arguments.out / ",".join([Path(experiment).stem, *map("=".join, choice)])
        if out in plans:
            raise JaxgeneError(f"two runs would share {out}. Give each experiment its own name.")
        plans[out] = (experiment, flags.changes(arguments) | dict(choice))
        jobs_for(experiment, out.expanduser(), True, plans[out][1], arguments.seeds)  # refuse now
    listed = list(plans.items())
    for first in range(0, len(listed), 2):  # two at a time, which take turns on the device
        _train(arguments, dict(listed[first : first + 2]))


def _train(arguments: Namespace, plans: dict[Path, tuple[Any, Any]], opponents: Any = None) -> None:
    """`plans` are the settings and the changes to them, by folder."""
    from jaxgene.backends import cluster
    from jaxgene.cli.progress import Progress
    from jaxgene.runs.jobs import jobs_for
    from jaxgene.runs.training import Training

    place = cluster.find(arguments.slurm, arguments.coordinator, arguments.hosts, arguments.host_id)
    leader = place is None or place.number == 0
    plans = {out.expanduser(): plan for out, plan in plans.items() if leader}
    jobs = [
        job._replace(opponents=opponents)
        for out, (settings, changes) in plans.items()
        for job in jobs_for(settings, out, arguments.resume, changes, arguments.seeds)
    ]
    progress = Progress()
    with Training(
        jobs, arguments.resume, None, leader, arguments.backend, arguments.threads
    ) as training:
        if place:
            from jaxgene.backends import hosts

            hosts.join(place)
        try:
            with contextlib.closing(progress):
                training.run(progress.report, progress.announce)
        except (KeyboardInterrupt, JaxgeneError) as stop:
            words = [word for word in arguments.words if word != "--resume"]
            command = shlex.join(["jaxgene", *words, "--resume"])
            if isinstance(stop, JaxgeneError):
                stop.args = (f"{stop}\nThen go on with: {command}",)
            else:
                print(
                    f"\nStopped; no whole generation is lost. Go on with:\n  {command}",
                    file=sys.stderr,
                )
            raise
    for out in plans:
        folder = shlex.quote(str(out))
        print(f"{out} is complete. See what evolved:\n  jaxgene report {folder}", file=sys.stderr)
