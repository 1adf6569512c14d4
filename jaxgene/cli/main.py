"""The `jaxgene` program: picks a command, and turns errors and signals into exit codes."""

import atexit
import contextlib
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import jaxgene
from jaxgene.cli import streams
from jaxgene.cli.examples import EXAMPLES
from jaxgene.cli.stopping import Stopped, stoppable
from jaxgene.core.errors import JaxgeneError, printable, suggest

if TYPE_CHECKING:
    from jaxgene.cli.flags import Parser

# A command's module has `define_NAME(parser)` and `run_NAME(arguments)`,
# which may give an exit code.
COMMANDS = {
    "train": ("training", "Evolve creatures, and keep the run in a folder."),
    "branch": ("training", "Start a new run from any generation of another."),
    "sweep": ("training", "Run experiments for several seeds and values of settings."),
    "learn": ("learning", "Train a neural network to drive a body, by reinforcement learning."),
    "fight": ("fighting", "Play a series of fights between two creatures."),
    "replay": ("fighting", "Save a fight as a web page, a video, a picture or arrays."),
    "audit": ("fighting", "Check whether a creature depends on a fault of the physics."),
    "knockouts": ("fighting", "Find the spheres, neurons and reflexes that a creature needs."),
    "tournament": ("fighting", "Have every creature fight every other, and rank them."),
    "show": ("reading", "Show a creature's body, genotype and brain."),
    "export": ("reading", "Save a creature, or a run's tables, for other programs."),
    "report": ("reading", "Measure whether a run improved, or compare several runs."),
    "studio": ("watching", "Watch runs, stage fights and design creatures in a browser."),
    "status": ("watching", "Say whether a run is going, and how far it has got."),
    "verify": ("reading", "Check every file of a run, and repeat some of its fights."),
    "doctor": ("machine", "Say what runs here and how fast, and what to install for more."),
    "list": ("reading", "List the built-in creatures and experiments."),
}


class _Warnings(logging.Handler):
    """Each is said once, and as plain text."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := printable(f"warning: {record.getMessage()}")) not in self._said:
            self._said.add(text)
            print(text, file=sys.stderr)


def main(words: Sequence[str] | None = None) -> NoReturn:
    streams.prepare()
    atexit.register(gc.freeze)  # or Python spends half a second on freeing JAX's objects
    with stoppable():
        code = run(list(sys.argv[1:] if words is None else words))
    if code == 0:
        sys.exit(0)
    # A compiling thread, or a wait for a lost host, would hold up an orderly exit.
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)


def run(words: list[str]) -> int:
    """Run a command line, and give its exit code."""
    log, handler = logging.getLogger("jaxgene"), _Warnings()
    log.addHandler(handler)
    log.propagate = False
    logging.getLogger("absl").setLevel(logging.CRITICAL)  # Orbax narrates through it
    try:
        return _dispatch(words) or 0
    except JaxgeneError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt as stop:
        return 128 + (stop.args[0] if isinstance(stop, Stopped) else signal.SIGINT)
    except BrokenPipeError:
        return 128 + 13
    finally:
        log.removeHandler(handler)
        log.propagate = True


def parser_of(name: str) -> "Parser":
    from jaxgene.cli.flags import Parser

    examples = "".join(f"\n  {line}" for line in EXAMPLES[name])
    parser = Parser(prog=f"jaxgene {name}", description=f"{COMMANDS[name][1]}\n{examples}")
    _function("define", name)(parser)
    return parser


def _function(verb: str, name: str) -> Any:
    return getattr(importlib.import_module(f"jaxgene.cli.{COMMANDS[name][0]}"), f"{verb}_{name}")


def _dispatch(words: list[str]) -> int | None:
    name = words[0].lower() if words else "--help"
    if "--version" in words[:2]:
        print(f"jaxgene {jaxgene.__version__}")
    elif name in ("-h", "--help", "help"):
        print("usage: jaxgene COMMAND [--help]\n\nEvolve sphere creatures by combat.\n")
        print("\n".join(f"  {command:12}{text}" for command, (_, text) in COMMANDS.items()))
        print(f"\nTo begin: {EXAMPLES['train'][0]}")
    elif name not in COMMANDS:
        raise JaxgeneError(f"there is no command {name!r}. {suggest(name, COMMANDS)}")
    else:
        from jaxgene.cli.own_code import take_games
        from jaxgene.sim.machine import placement

        arguments = parser_of(name).parse(words[1:])
        arguments.words = words
        with placement.chosen(getattr(arguments, "device", None)):
            take_games(arguments)
            return _function("run", name)(arguments)
    return None
