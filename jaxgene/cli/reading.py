"""`jaxgene show`, `export`, `report` and `list`."""

import sys
from argparse import Namespace
from pathlib import Path

from jaxgene.cli import flags
from jaxgene.core.errors import JaxgeneError
from jaxgene.runs.run import TABLES


def define_show(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    parser.add_argument("--out", type=Path, help="Also draw it: .png, .svg, .pdf or .html")
    flags.add_json(parser)
    flags.add_rules(parser)


def run_show(arguments: Namespace) -> None:
    from jaxgene.runs.names import gather
    from jaxgene.view import formulas

    [creature], _ = gather([arguments.a], arguments.settings, flags.changes(arguments))
    if arguments.out:
        from jaxgene.view.anatomy import write_anatomy

        write_anatomy(creature, arguments.out)
        print(f"Wrote {arguments.out}", file=sys.stderr)
    if arguments.json:
        flags.print_json(formulas.summarise(creature))
    else:
        print(formulas.describe(creature))


def define_export(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    parser.add_argument("--out", required=True, type=Path, help=".json, .xml or .csv")
    parser.add_argument(
        "--table",
        type=str.lower,
        choices=TABLES,
        help="For a .csv of RUN or RUN@25. Default: the one that FILE is named for, or metrics.",
    )
    flags.add_rules(parser)


def run_export(arguments: Namespace) -> None:
    from jaxgene.backends.mujoco.mjcf import to_mjcf
    from jaxgene.core import files
    from jaxgene.phenotype.develop import grow
    from jaxgene.phenotype.pack import pack
    from jaxgene.runs.names import gather

    ending = files.ending(arguments.out, (".json", ".xml", ".csv"))
    if ending == ".csv":
        _export_table(arguments)
        return
    if arguments.table:
        raise JaxgeneError("--table is written as CSV. End the name of --out in .csv.")
    [creature], settings = gather([arguments.a], arguments.settings, flags.changes(arguments))
    if ending == ".json":
        creature.save(arguments.out)
    else:
        body = grow(creature)
        height = max(sphere.radius - sphere.position[2] for sphere in body)
        files.write(arguments.out, to_mjcf([pack(body)], settings.world, [height], creature.name))
    print(f"Wrote {arguments.out}")


def _export_table(arguments: Namespace) -> None:
    from jaxgene.runs import names

    if arguments.settings or flags.changes(arguments):
        raise JaxgeneError("a run's tables are as they were logged. Leave out the settings.")
    stem = arguments.out.stem.lower()
    table = arguments.table or (stem if stem in TABLES else "metrics")
    run, generation = names.find_generation(arguments.a)
    run.export(table, arguments.out, None if names.exists(arguments.a) else generation)
    print(f"Wrote the table {table} to {arguments.out}")


def define_report(parser: flags.Parser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="A run, or a folder of runs."
    )
    parser.add_argument("--out", type=Path, help="Default: report.html in the first folder named.")
    parser.add_argument(
        "--champions", type=flags.positive, default=20, help="Sampled from each run. Default: 20"
    )
    parser.add_argument(
        "--starts", type=flags.positive, default=6, help="For each pairing; even. Default: 6"
    )
    parser.add_argument(
        "--json", action="store_true", help="Print the findings; write a page only with --out."
    )
    flags.add_backend(parser)


def run_report(arguments: Namespace) -> None:
    from jaxgene.core import files
    from jaxgene.runs.names import find_runs

    out = arguments.out or arguments.runs[0].expanduser() / "report.html"
    files.ending(out, (".html",))
    if arguments.starts % 2:
        raise JaxgeneError("--starts must be even, so that each champion takes both seats alike.")
    runs = find_runs(arguments.runs)
    from jaxgene.analysis.findings import study

    found = study(runs, arguments.champions, arguments.starts, arguments.backend)
    if arguments.out or not arguments.json:
        from jaxgene.view.report import report_page

        files.write(out, report_page(runs, found, arguments.backend))
        print(f"Open {out}", file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        flags.print_json(found)


def define_list(parser: flags.Parser) -> None:
    flags.add_json(parser)


def run_list(arguments: Namespace) -> None:
    from jaxgene.runs import names

    listing = {
        "creatures": {
            name: names.read_creature(path).about
            for name, path in names.built_in_creatures().items()
        },
        "experiments": {
            name: " ".join(line[2:] for line in path.read_text().splitlines() if line[:1] == "#")
            for name, path in names.built_in_experiments().items()
        },
    }
    if arguments.json:
        flags.print_json(listing)
        return
    for kind, entries in listing.items():
        print(
            kind.capitalize(), *(f"  {name:16}{text}" for name, text in entries.items()), sep="\n"
        )
