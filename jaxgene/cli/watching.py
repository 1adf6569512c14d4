"""`jaxgene status` and `studio`."""

import datetime
from argparse import Namespace

from jaxgene.cli import flags, own_code
from jaxgene.cli.flags import add_flag
from jaxgene.core.errors import one_line
from jaxgene.games import name_for
from jaxgene.store.checks import NONE_YET
from jaxgene.store.names import is_run, run_folders
from jaxgene.store.run import Run
from jaxgene.store.status import Status, describe_invalid, status_of


def define_status(parser: flags.Parser) -> None:
    add_flag(parser, "run", "A run, or a folder of runs.", metavar="RUN")
    flags.add_json(parser)


def run_status(arguments: Namespace) -> None:
    found = [status_of(Run(path)) for path in run_folders([arguments.run])]
    if not arguments.json:
        flags.say("\n".join(map(_describe, found)))
    elif is_run(arguments.run):
        flags.print_json(found[0])
    else:
        flags.print_json({"runs": found})


def _describe(status: Status) -> str:
    head = f"{one_line(status.run)} is {status.state}"
    if not status.champion:
        return f"{head}, and has not finished a generation."
    left = datetime.timedelta(seconds=round(status.seconds_left or 0))
    return (
        f"{head}: generation {status.generation} of {status.last_generation}, "
        f"{status.fights:,} fights at {status.fights_per_second:,.0f} a second"
        + f", {left} left" * (status.state != "complete")
        + f".{describe_invalid(status.invalid_share)}"
        + "".join(
            "\n  Champion {name}: spheres {spheres}".format(**champion)
            + f", live neurons {champion['live_neurons']}" * bool(champion["live_neurons"])
            for champion in status.species.values() or [status.champion]
        )
        + f"\n  {one_line(status.verdict[0]) if status.verdict else NONE_YET}"
    )


def define_studio(parser: flags.Parser) -> None:
    add_flag(parser, "folder", "The folder with your runs. Default: this one.", ".", nargs="?")
    add_flag(parser, "--port", "The port to serve on; 0 takes a free one.", 8765)
    add_flag(parser, "--no-browser", "Only print the address.", False)
    add_flag(
        parser,
        "--proxy-url",
        "Its address through a proxy on this machine. JupyterHub's needs none.",
        metavar="URL",
    )
    flags.add_device(parser)
    own_code.add_games(parser)


def run_studio(arguments: Namespace) -> None:
    from jaxgene.studio.server import serve

    own = {
        name_for(own_code.own_game(text)): own_code.in_full(text) for text in arguments.own_games
    }
    serve(arguments.folder, arguments.port, not arguments.no_browser, arguments.proxy_url, own)
