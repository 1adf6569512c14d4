"""The `jaxgene` program: picks a command, and turns errors and signals into exit codes."""

import contextlib
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import jaxgene
from jaxgene.cli import streams
from jaxgene.cli.stopping import Stopped, stoppable
from jaxgene.core.errors import JaxgeneError, printable, suggest

# A command's module has `define_NAME(parser)` and `run_NAME(arguments)`,
# which may give an exit code.
COMMANDS = {
    "train": ("training", "Evolve creatures into a run folder."),
    "branch": ("training", "Start a new run from any generation of another."),
    "sweep": ("training", "Run experiments over several seeds and values, resumably."),
    "learn": ("learning", "Train a neural network to drive a body, by reinforcement learning."),
    "fight": ("fighting", "Play a series of fights between two creatures."),
    "replay": ("fighting", "Write a fight as .html, .mp4, .gif, .png or .npz."),
    "audit": ("fighting", "Check whether a creature lives on a fault of the physics."),
    "knockouts": ("fighting", "Find the spheres and neurons that a creature needs."),
    "tournament": ("fighting", "Hold a round robin of creatures, folders and runs."),
    "show": ("reading", "Show a creature's body, genotype and brain."),
    "export": ("reading", "Write a creature as .json or MJCF (.xml), or a run's table as .csv."),
    "report": ("reading", "Write one page on a run, or compare several."),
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


def _dispatch(words: list[str]) -> int | None:
    name = words[0].lower() if words else "--help"
    if "--version" in words[:2]:
        print(f"jaxgene {jaxgene.__version__}")
    elif name in ("-h", "--help", "help"):
        print("usage: jaxgene COMMAND [--help]\n\nEvolve sphere creatures by combat.\n")
        print("\n".join(f"  {command:12}{text}" for command, (_, text) in COMMANDS.items()))
    elif name not in COMMANDS:
        raise JaxgeneError(f"there is no command {name!r}. {suggest(name, COMMANDS)}")
    else:
        from jaxgene.cli.flags import Parser
        from jaxgene.sim import placement

        module = importlib.import_module(f"jaxgene.cli.{COMMANDS[name][0]}")
        parser = Parser(prog=f"jaxgene {name}", description=COMMANDS[name][1])
        getattr(module, f"define_{name}")(parser)
        arguments = parser.parse(words[1:])
        arguments.words = words
        with placement.chosen(getattr(arguments, "device", None)):
            return getattr(module, f"run_{name}")(arguments)
    return None
