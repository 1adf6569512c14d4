"""A flag for every setting, and a parser whose errors are the project's own."""

import argparse
import dataclasses
import json
import logging
import sys
import typing
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn

from pydantic.fields import FieldInfo

from jaxgene.core.errors import JaxgeneError, printable, suggest
from jaxgene.settings import SECTIONS, Settings
from jaxgene.settings.unused import RULES
from jaxgene.sim.engines import CHOICES
from jaxgene.sim.machine.placement import DEVICES

log = logging.getLogger(__name__)
_PREFIX = "setting:"
GAME = f"{_PREFIX}game"
_CREATURE = (
    "A creature: a name from `jaxgene list`, a .json file, a learned folder, RUN (its latest "
    "champion), RUN@25 (that of generation 25) or RUN@25:17 (member 17 of it)."
)


class _Help(argparse.RawDescriptionHelpFormatter):
    """Leaves the flags out of the usage line, where the settings alone would fill a screen."""

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: str | None = None) -> None:
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], prefix)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A flag added later must not make somebody's abbreviation ambiguous.
        super().__init__(allow_abbrev=False, formatter_class=_Help, **options)

    def error(self, message: str) -> NoReturn:
        raise JaxgeneError(f"{message}. See `{self.prog} --help`.")

    def parse(self, words: list[str]) -> argparse.Namespace:
        """As `parse_args`. `--Max_Spheres` is `--max-spheres`, and a misspelling gets a mend."""
        respelt = []
        for word in words:
            flag, equals, value = word.partition("=")
            if word.startswith("--"):
                word = flag.lower().replace("_", "-") + equals + value
            respelt.append(word)
        arguments, unknown = self.parse_known_intermixed_args(respelt)
        for word in unknown:
            if word.startswith("--"):
                flags = [flag[2:] for flag in self._option_string_actions if flag[1] == "-"]
                advice = suggest(word[2:].partition("=")[0], flags).replace("mean '", "mean '--")
                raise JaxgeneError(f"unknown flag {word}. {advice}")
        if unknown:
            self.error(f"unexpected argument {unknown[0]!r}")
        flagged = [word.partition("=")[0] for word in respelt]
        for flag, action in self._option_string_actions.items():
            if flagged.count(flag) > 1 and not isinstance(action, argparse._AppendAction):
                log.warning("%s is given more than once. The last is used.", flag)
        arguments.parser = self
        return arguments


def setting_groups(parts: Iterable[str]) -> Iterator[tuple[str, dict[str, FieldInfo]]]:
    """The settings under each heading, for top-level keys and sections in `parts`."""
    yield (
        "experiment",
        {name: Settings.model_fields[name] for name in parts if name not in SECTIONS},
    )
    yield from ((name, SECTIONS[name].model_fields) for name in parts if name in SECTIONS)


ALL = tuple(name for name in Settings.model_fields if name != "version")


def add_settings(parser: Parser, parts: Iterable[str] = ALL) -> None:
    for title, fields in setting_groups(parts):
        group = parser.add_argument_group(f"{title} settings")
        for name, field in fields.items():
            options: dict[str, Any] = {"metavar": "N" if field.annotation is int else "X"}
            if field.annotation is bool:
                options = {"action": argparse.BooleanOptionalAction}
            elif typing.get_origin(field.annotation) is typing.Literal:
                options = {"metavar": "|".join(typing.get_args(field.annotation))}
            elif typing.get_origin(field.annotation) is tuple:
                options = {
                    "metavar": "TYPE" if name == "neuron_types" else "CREATURE",
                    "nargs": "+",
                }
            elif field.examples:
                options = {"metavar": "|".join(field.examples) + "|FILE.py:NAME" * (name == "game")}
            default = "none" if field.default_factory else json.dumps(field.default)
            group.add_argument(
                f"--{name.replace('_', '-')}",
                dest=_PREFIX + name,
                default=argparse.SUPPRESS,
                help=f"{field.description} Default: {default}",
                **options,
            )


def changes(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags, still as text: `Settings` reads and checks them."""
    given = vars(arguments).items()
    return {key.removeprefix(_PREFIX): value for key, value in given if key.startswith(_PREFIX)}


def add_flag(parser: Any, flag: str, text: str, default: Any = None, **options: Any) -> None:
    """One whose default is False is a switch, and the help of one with a number ends with that."""
    if default is False:
        options["action"] = "store_true"
    elif isinstance(default, int):
        options, text = {"type": int} | options, f"{text} Default: {default}"
    parser.add_argument(flag, help=text, default=default, **options)


def add_rules(parser: Parser) -> None:
    text = "Fight under this experiment's settings, not those that the creatures evolved in."
    add_flag(parser, "--settings", text, metavar="FILE")
    add_settings(parser, RULES)


def add_creature(parser: Parser, name: str, text: str = _CREATURE, **options: Any) -> None:
    add_flag(parser, name, text, metavar=name.upper(), **options)


def add_backend(parser: Any) -> None:
    text = "What runs the fights. Default: auto, the fast C++ kernel wherever it can run."
    add_flag(parser, "--backend", text, "auto", type=str.lower, choices=CHOICES)
    add_device(parser)


def add_device(parser: Any) -> None:
    text = "Where the fights run. Default: auto, in which GPUs and the CPU share large batches."
    add_flag(parser, "--device", text, type=str.lower, choices=DEVICES)


def add_out(parser: Parser, text: str, **options: Any) -> None:
    add_flag(parser, "--out", text, type=Path, metavar="FILE", **options)
    text = "Replace FILE even if jaxgene did not write it, or it was edited since."
    add_flag(parser, "--overwrite", text, False)


def add_json(parser: Parser) -> None:
    add_flag(parser, "--json", "Print one JSON value instead of text.", False)


def add_fighting(parser: Parser) -> None:
    """What every command has that fights and prints the results."""
    for add in (add_json, add_backend, add_rules):
        add(parser)


def keywords(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """For the function behind such a command: those flags, and all that say how to fight."""
    given = {k: v for k, v in vars(arguments).items() if k in (*names, "settings", "backend")}
    return given | changes(arguments)


def say(text: str, aside: bool = False) -> None:
    """Print what may hold a user's words. An aside goes to standard error."""
    print(printable(text), file=sys.stderr if aside else sys.stdout)


def warn_of_unused(arguments: argparse.Namespace, names: Iterable[str], where: str) -> None:
    """Of those flags that were given, and of any setting if `settings` is among them."""
    names = list(names)
    given = [name for name in names if vars(arguments)[name] != arguments.parser.get_default(name)]
    for name in (*given, *(changes(arguments) if "settings" in names else ())):
        log.warning("--%s has no effect %s.", name.replace("_", "-"), where)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False, default=dataclasses.asdict))


def count(most: int) -> Callable[[str], int]:
    """The type of a flag that takes a whole number from 1 to `most`."""

    def read(text: str) -> int:
        if not (text.isascii() and text.isdigit() and len(text) < 30 and 0 < int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"must be a whole number from 1 to {most:,}, not {text!r:.60}"
            )
        return int(text)

    return read
