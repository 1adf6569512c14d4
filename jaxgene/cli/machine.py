"""`jaxgene doctor`."""

from argparse import Namespace

from jaxgene.cli import flags


def define_doctor(parser: flags.Parser) -> None:
    flags.add_json(parser)


def run_doctor(arguments: Namespace) -> None:
    from jaxgene.api import doctor

    found = doctor.examine()
    if arguments.json:
        flags.print_json(found)
    else:
        print(doctor.describe(found))
