"""`jaxgene show`, `export`, `report` and `list`."""

import dataclasses
import itertools
from argparse import Namespace
from pathlib import Path

from jaxgene import games
from jaxgene.cli import flags, own_code
from jaxgene.cli.flags import add_flag
from jaxgene.core import files, outputs
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import destination
from jaxgene.store.run import NEWICK, STRENGTH, TABLES


def define_show(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    flags.add_out(parser, "Also draw it: .png, .svg, .pdf or .html")
    flags.add_json(parser)
    add_flag(parser, "--settings", "Grow it within this experiment's limits.", metavar="FILE")
    flags.add_settings(parser, ["body"])


def run_show(arguments: Namespace) -> None:
    from jaxgene.phenotype.develop import grow, warn_of_clamping
    from jaxgene.store.match_setup import resolve_match
    from jaxgene.view import formulas

    changes = flags.changes(arguments)
    [creature], *_ = resolve_match(
        [arguments.a], arguments.settings, changes, ["body"], checked=False
    )
    if arguments.out:
        from jaxgene.view.anatomy import write_anatomy

        write_anatomy(creature, arguments.out, arguments.overwrite)
        flags.say(f"Wrote {arguments.out}", aside=True)
    warn_of_clamping([creature])
    grow(creature)  # an invalid body is drawn, and then refused
    if arguments.json:
        flags.print_json(formulas.summarise(creature))
    else:
        flags.say(formulas.describe(creature))


def define_export(parser: flags.Parser) -> None:
    flags.add_creature(parser, "a")
    flags.add_out(
        parser,
        "A creature as .json or as MJCF (.xml), a table of a run or of a folder of runs as .csv, "
        "or a family tree as .nwk.",
        required=True,
    )
    add_flag(
        parser,
        "--table",
        "The table for a .csv. Default: the one that FILE is named after, or metrics.",
        type=str.lower,
        choices=(*TABLES, STRENGTH),
    )
    flags.add_rules(parser)


def run_export(arguments: Namespace) -> None:
    from jaxgene.phenotype.develop import grow, span
    from jaxgene.phenotype.pack import pack
    from jaxgene.sim.mujoco.mjcf import to_mjcf
    from jaxgene.store.match_setup import resolve_match

    ending = files.ending(arguments.out, (".json", ".xml", ".csv", *NEWICK))
    if ending in (".csv", *NEWICK):
        _export_table(arguments)
        return
    if arguments.table:
        raise JaxgeneError("--table is written as CSV. End the name of --out in .csv.")
    used = ["body"] if ending == ".json" else ["body", "world", "game"]
    [creature], settings, arena = resolve_match(
        [arguments.a], arguments.settings, flags.changes(arguments), used
    )
    if ending == ".json":
        creature.save(arguments.out, overwrite=arguments.overwrite)
    else:
        body = grow(creature)
        height = max(sphere.radius - sphere.position[2] for sphere in body)
        known = games.is_known(settings.arena.game, settings.arena.game_id)
        ball = settings.rules.game.ball if known else None
        aside = -(span(body) + ball.radius + abs(ball.x)) if ball else 0
        model = to_mjcf([pack(body)], settings.world, [(aside, 0, height)], creature.name, ball)
        outputs.write(arguments.out, model, ending, arguments.overwrite)
    flags.say(f"Wrote {arguments.out}" + f"\n{arena}" * (ending == ".xml"))


def _export_table(arguments: Namespace) -> None:
    from jaxgene.analysis.runs import Runs
    from jaxgene.store import names

    if game := getattr(arguments, "own_game", None):
        games.register(getattr(arguments, flags.GAME))
    if arguments.settings or flags.changes(arguments).keys() - {"game" if game else ""}:
        raise JaxgeneError("a run's tables are as they were logged. Leave out the settings.")
    stem = "ancestry" if arguments.out.suffix.lower() in NEWICK else arguments.out.stem.lower()
    table = arguments.table or (stem if stem in (*TABLES, STRENGTH) else "metrics")
    if table == STRENGTH or (names.exists(arguments.a) and not names.is_run(arguments.a)):
        Runs(arguments.a).export(table, arguments.out, overwrite=arguments.overwrite)
    else:
        run, generation = names.find_generation(arguments.a)
        only = None if names.exists(arguments.a) else generation
        run.export(table, arguments.out, only, overwrite=arguments.overwrite)
    flags.say(f"Wrote the table {table} to {arguments.out}")


def define_report(parser: flags.Parser) -> None:
    add_flag(parser, "runs", "A run, or a folder of runs.", nargs="+", type=Path, metavar="RUN")
    flags.add_out(parser, "The page to write. Default: report.html in the first folder named.")
    add_flag(parser, "--champions", "How many to sample from each run.", 20, type=flags.count(500))
    add_flag(
        parser,
        "--starts",
        "Fights for each two champions; an even number.",
        6,
        type=flags.count(1000),
    )
    add_flag(
        parser,
        "--settings",
        "Several runs meet in this experiment's arena, and not in their own.",
        metavar="FILE",
    )
    add_flag(
        parser,
        "--equal",
        "Several runs are compared when they had spent the same of this. Default: fights",
        "fights",
        type=str.lower,
        choices=("fights", "generations", "seconds"),
    )
    add_flag(
        parser, "--figures", "Also save each chart there, as PDF.", type=Path, metavar="FOLDER"
    )
    own_code.add_games(parser)
    add_flag(parser, "--json", "Print the findings; write a page only with --out.", False)
    flags.add_backend(parser)


def run_report(arguments: Namespace) -> None:
    from jaxgene.store.names import find_runs

    out = arguments.out or arguments.runs[0] / "report.html"
    files.ending(out, (".html",))
    with_page = arguments.out or not arguments.json
    overwrite = arguments.overwrite or (not arguments.out and _is_unsealed_report(destination(out)))
    if with_page:
        outputs.check(out, overwrite)
    if arguments.starts % 2:
        raise JaxgeneError(
            "--starts must be even, so that each champion starts as often from each side."
        )
    runs = find_runs(arguments.runs)
    from jaxgene.analysis.findings import study

    found = study(
        runs,
        arguments.champions,
        arguments.starts,
        arguments.backend,
        arguments.settings,
        arguments.equal,
    )
    if arguments.figures:
        from jaxgene.view import charts

        for chart in itertools.chain(*charts.of_report(runs, found).values()):
            path = arguments.figures / f"{chart.file_name}.pdf"
            outputs.write(path, chart.pdf(), ".pdf", arguments.overwrite)
        flags.say(f"Wrote the figures to {arguments.figures}", aside=arguments.json)
    if with_page:
        from jaxgene.view.report import report_page

        outputs.write(out, report_page(runs, found, arguments.backend), ".html", overwrite)
        flags.say(f"Open {out}", aside=arguments.json)
    if arguments.json:
        flags.print_json(found)


def _is_unsealed_report(path: Path) -> bool:
    """Run folders hold reports that earlier releases wrote, and those have no seal."""
    data = files.read_bytes(path) if path.is_file() else b""
    return b"<title>jaxgene: " in data[:2000] and data.rstrip().endswith(b"</html>")


def define_verify(parser: flags.Parser) -> None:
    add_flag(parser, "runs", "A run, or a folder of runs.", nargs="+", metavar="RUN")
    add_flag(parser, "--fights", "How many logged fights to repeat.", 200)
    add_flag(parser, "--seed", "Chooses those fights.", 0)
    own_code.add_games(parser)
    flags.add_device(parser)
    flags.add_json(parser)


def run_verify(arguments: Namespace) -> int:
    from jaxgene.analysis.verify import verify
    from jaxgene.store.names import run_folders

    options = {"fights": arguments.fights, "seed": arguments.seed}
    found = [verify(path, **options) for path in run_folders(arguments.runs)]
    if arguments.json:
        flags.print_json([dataclasses.asdict(one) | {"sound": one.sound} for one in found])
    for one in () if arguments.json else found:
        lines = [
            f"{one.run} is {'sound' if one.sound else 'damaged'}. Generations: {one.generations}. "
            f"Fights repeated: {one.fights_repeated}.",
            *(f"  {name}: {cause}." for name, cause in one.faults.items()),
            *(f"  Note: {text}." for text in one.unchecked),
        ]
        flags.say("\n".join(lines))
    return 0 if all(one.sound for one in found) else 1


def define_list(parser: flags.Parser) -> None:
    flags.add_json(parser)


def run_list(arguments: Namespace) -> None:
    from jaxgene.store import names

    listing = {
        "creatures": {
            name: names.read_creature(path).about
            for name, path in names.built_in_creatures().items()
        },
        "experiments": {
            name: names.about(path) for name, path in names.built_in_experiments().items()
        },
    }
    if arguments.json:
        flags.print_json(listing)
        return
    for kind, entries in listing.items():
        print(
            kind.capitalize(), *(f"  {name:16}{text}" for name, text in entries.items()), sep="\n"
        )
