"""`jaxgene learn`."""

import argparse
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import oslex
from rich import progress as rich
from rich.console import Console

from jaxgene.cli import flags
from jaxgene.cli.flags import add_flag
from jaxgene.core.errors import one_line
from jaxgene.learning.plan import DEFAULT_STEPS, MAX_STEPS, Options

if TYPE_CHECKING:
    from jaxgene.learning.folder import Progress

_TRIAL_STARTS = 256


def define_learn(parser: flags.Parser) -> None:
    flags.add_creature(parser, "body")
    add_flag(
        parser, "--out", "It then names the fighter.", type=Path, required=True, metavar="FOLDER"
    )
    add_flag(
        parser, "--opponents", "Default: none but its own past.", nargs="+", metavar="CREATURE"
    )
    add_flag(
        parser,
        "--steps",
        f"Actions to learn from, in all. Default: {DEFAULT_STEPS:,}",
        type=flags.count(MAX_STEPS),
        metavar="N",
    )
    add_flag(parser, "--resume", "Go on from the last checkpoint.", False)
    group = parser.add_argument_group("learning options")
    for name, field in Options.model_fields.items():
        is_switch = field.annotation is bool
        kind: dict[str, Any] = {"action": "store_true"} if is_switch else {"metavar": "X"}
        default = "" if is_switch or field.default is None else f" Default: {field.default}"
        flag, text = f"--{name.replace('_', '-')}", f"{field.description}{default}"
        group.add_argument(flag, default=argparse.SUPPRESS, help=text, **kind)
    flags.add_fighting(parser)


def run_learn(arguments: Namespace) -> None:
    from jaxgene.learning.loop import learn
    from jaxgene.learning.trial import trial

    options = flags.keywords(arguments, "opponents", "steps", "resume", *Options.model_fields)
    columns = (rich.BarColumn(bar_width=None), rich.TextColumn("{task.description}"))
    bar = rich.Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty())
    task = bar.add_task("starting", total=None)

    def report(row: "Progress", planned: int) -> None:
        bar.update(task, completed=row.steps, total=planned, description=_line(row, planned))
        if bar.disable:
            print(_line(row, planned), file=sys.stderr, flush=True)

    out = str(arguments.out)
    try:
        with bar:
            learn(arguments.body, out, on_progress=report, **options)
    except KeyboardInterrupt:
        flags.say("Stopped. To go on, give the same command with --resume.", aside=True)
        raise
    results = trial(out, _TRIAL_STARTS, arguments.backend)
    if arguments.json:
        flags.print_json({"folder": out, "starts": _TRIAL_STARTS, "results": results})
        return
    for row in results:
        alone = row["opponent"] is None
        flags.say(
            f"{'Alone' if alone else 'Against ' + one_line(row['opponent'])}, from new starts:"
        )
        for label, score in (("learned", row["learned"]), ("own brain", row["own_brain"])):
            text = (
                "{wins} won, {losses} lost, {draws} drawn; " * (not alone)
                + "mean fitness {mean_fitness:.1f}"
            )
            flags.say(f"  {label:10} {text.format(**score)}")
    flags.say(f"{oslex.quote(out)} now names the fighter, as in `jaxgene fight` or `replay`.")


def _line(row: "Progress", planned: int) -> str:
    fights = max(row.episodes, 1)
    decided = f"  won {row.won / fights:.0%}  lost {row.lost / fights:.0%}"
    return (
        f"step {row.steps:,}/{planned:,}  reward {row.reward:.3f} a step  {row.episodes:,} fights"
        + decided * bool(row.won + row.lost)
    )
