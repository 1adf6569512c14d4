"""`jaxgene doctor`."""

from argparse import Namespace
from pathlib import Path

from jaxgene.cli import flags
from jaxgene.cli.flags import add_flag

_REPORT = Path("jaxgene-gpu-check.json")


def define_doctor(parser: flags.Parser) -> None:
    add_flag(
        parser,
        "--gpu-check",
        "Test and time this machine for up to five minutes, and write a report to share.",
        False,
    )
    flags.add_out(parser, f"The report of --gpu-check. Default: {_REPORT}", default=_REPORT)
    flags.add_device(parser)
    flags.add_json(parser)


def run_doctor(arguments: Namespace) -> int:
    if arguments.gpu_check:
        return _check(arguments)
    from jaxgene.api import doctor

    flags.warn_of_unused(arguments, ("out", "overwrite"), "without --gpu-check")
    found = doctor.examine()
    if arguments.json:
        flags.print_json(found)
    else:
        print(doctor.describe(found))
    return 0


def _check(arguments: Namespace) -> int:
    from jaxgene.api import gpu_check

    def say(text: str) -> None:
        flags.say(text, aside=arguments.json)

    report = gpu_check.check(arguments.out, arguments.overwrite, say)
    verdict = "It passed." if report["passed"] else "It FAILED."
    say(f"{report['summary']} {verdict} The report is {arguments.out}")
    if arguments.json:
        flags.print_json(report)
    return 0 if report["passed"] else 1
