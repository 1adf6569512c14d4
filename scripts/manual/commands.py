"""docs/cli.md, from the parsers that give `--help`."""

import argparse
from collections import Counter

from jaxgene.cli.examples import EXAMPLES
from jaxgene.cli.main import COMMANDS, parser_of

INTRODUCTION = """# Command reference

This page holds what `jaxgene COMMAND --help` prints. [Training, fighting and watching](commands.md)
explains how the commands work together.

`python -m jaxgene` is the same program, and `python -m jaxgene.train` is `jaxgene train`. With
`--json`, standard output holds one JSON value, while progress and warnings go to standard error. A
mistake prints one message, and exits with code 2.
"""
HEAD = "| Argument | Meaning |\n|---|---|"


def row(action: argparse.Action) -> tuple[str, str]:
    value = str(action.metavar or "|".join(action.choices or ()) or action.dest.upper())
    value += " ..." * (action.nargs in ("+", "*"))
    words = [*action.option_strings[:1], *[value] * (action.nargs != 0)]
    # Inside a table, a bar in code ends the cell on some sites and not on others.
    return "`" + " ".join(words).replace("|", "` or `") + "`", action.help or ""


def table(rows: list[tuple[str, str]]) -> str:
    return "\n".join([HEAD, *(f"| {name} | {meaning} |" for name, meaning in rows)]) + "\n"


def page() -> str:
    rows, sections = {}, {}
    for name in COMMANDS:
        groups = [group for group in parser_of(name)._action_groups if group._group_actions]
        settings = [group for group in groups if str(group.title).endswith(" settings")]
        sections[name] = [str(group.title).removesuffix(" settings") for group in settings]
        actions = [a for group in groups if group not in settings for a in group._group_actions]
        rows[name] = [row(action) for action in actions if action.dest != "help"]
    counts = Counter(each for own in rows.values() for each in own if each[0].startswith("`--"))
    shared = [each for each, count in counts.items() if count > 2]

    lines = [INTRODUCTION, "| Command | Does |\n|---|---|"]
    lines += [f"| [`{name}`](#{name}) | {text} |" for name, (_, text) in COMMANDS.items()]
    lines += ["\n## Shared flags\n\nEach command says which of these it takes.\n", table(shared)]
    for name in COMMANDS:
        lines += [f"## {name}\n", "```sh", *EXAMPLES[name], "```\n"]
        if own := [each for each in rows[name] if each not in shared]:
            lines += [table(own)]
        flags = [each[0].split()[0].strip("`") for each in rows[name] if each in shared]
        more = [f"[Shared flags](#shared-flags): `{'`, `'.join(flags)}`."] * bool(flags)
        links = [
            f"[{part}](settings.md#{part.replace('experiment', 'top-level')})"
            for part in sections[name]
        ]
        more += [f"Settings as flags: {', '.join(links)}."] * bool(links)
        lines += ["\n".join(more) + "\n"]
    return "\n".join(lines)
