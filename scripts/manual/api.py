"""docs/api.md, from the docstrings of the exported names and the comments on their fields."""

import functools
import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

from markdown.extensions.toc import slugify

import jaxgene

INTRODUCTION = """# Python reference

These are all the public names. [Using jaxgene from Python](python.md) has the rules that the
functions share. Lengths are in metres, angles in radians, masses in kilograms and times in
simulated seconds. A shape such as `[F, 2, S]` means F fights, two sides and S spheres.
The examples assume `import jax, jaxgene` and `import jax.numpy as jnp`, and some read the run that
`jaxgene train demo --out runs/demo` makes.
"""
# By heading: each name, and those of its methods and properties that are public.
ENTRIES = {
    "Creatures": {
        "load": "",
        "Creature": "from_dict to_dict to_json save creature",
        "random_creature": "",
        "mutate": "",
        "cross": "",
        "anatomy": "",
        "Anatomy": "",
        "Genes": "creature packed",
    },
    "Fights and tournaments": {
        "fight": "",
        "Score": "",
        "fight_many": "",
        "replay": "",
        "Trajectory": "save load",
        "tournament": "",
        "Tournament": "ranking save",
        "knockouts": "",
        "Knockouts": "",
        "ArenaUsed": "",
    },
    "Evolution": {
        "evolve": "",
        "Settings": "load changed flat save",
        "Run": "generations fights_so_far species opponents champion population cells fighters "
        "table export",
        "Runs": "table export",
        "verify": "",
        "Verification": "sound",
    },
    "Your own strategy": {
        "Strategy": "init ask tell",
        "Turn": "founders random_creature mutate cross breed breed_apart",
        "Fights": "",
        "Generation": "",
    },
    "Your own game": {
        "Game": "",
        "End": "from_centre other over_floor closed",
        "Setup": "uniform",
        "Ball": "",
    },
    "Inside JAX": {
        "fight_function": "",
        "PackedFights": "",
        "unpack": "",
        "sim.make": "",
        "sim.advance": "",
        "sim.observe": "",
        "sim.results": "",
        "sim.Model": "",
        "sim.Data": "",
    },
    "Learning": {
        "learn": "",
        "Agent": "",
        "FightEnv": "dt reset step trajectory render",
        "envs.parallel_env": "",
    },
    "Errors": {"JaxgeneError": ""},
}
# Users are handed these, and never call them to make one.
HANDED = {
    *("Anatomy", "Score", "Trajectory", "Tournament", "Knockouts", "ArenaUsed", "Verification"),
    *("Strategy", "Turn", "End", "Setup", "PackedFights", "sim.Model", "sim.Data", "JaxgeneError"),
    "Creature",
}
FIELD = re.compile(
    r"^(?:    # (?P<above>.*)\n)?(?:    (?=\w+: )|        self\.)(?P<name>[a-z]\w*)(?:: | = )"
    r"(?:.*  # (?!type:)(?P<beside>.*))?",
    re.MULTILINE,
)


def find(name: str) -> Any:
    return functools.reduce(getattr, name.split("."), jaxgene)


def parameters(function: Any) -> list[inspect.Parameter]:
    # Pydantic gives `Settings` a signature of its sections, which is not how it is called.
    written = function.__init__ if function is jaxgene.Settings else function
    found = inspect.signature(written).parameters.values()
    return [each.replace(annotation=each.empty) for each in found if each.name != "self"]


def call(name: str, function: Any) -> str:
    return f"{name}{inspect.Signature(parameters(function))}"


def fields(kind: Any) -> dict[str, str]:
    """The comment beside or above each field, or beside an attribute that `__init__` sets."""
    found: dict[str, str] = {}
    own = (base for base in getattr(kind, "__mro__", ())[::-1] if "jaxgene" in base.__module__)
    for base in own:
        for match in FIELD.finditer(inspect.getsource(base)):
            if comment := match["beside"] or match["above"]:
                found[match["name"]] = comment
    return found


def link(found: re.Match[str]) -> str:
    """Named by the heading that it leads to."""
    page = (Path(__file__).parents[2] / "docs" / found[1]).read_text("utf-8")
    for heading in re.findall(r"^#+ (.*)", page, re.MULTILINE):
        if found[2] in (None, slugify(heading, "-")):
            return f"[{heading}]({found[0].removeprefix('docs/')})"
    raise ValueError(f"A docstring names {found[0]}, which has no such heading.")


def prose(text: str) -> str:
    """Makes links of the manual's pages, and code of shapes."""
    text = re.sub(r"docs/([\w-]+\.md)(?:#([\w-]+))?", link, text)
    return re.sub(
        r"(`[^`]*`)|(\[[A-Z\d][A-Z\d, +]*\])", lambda found: found[1] or f"`{found[2]}`", text
    )


def markdown(docstring: str) -> str:
    """An indented block is an example, and `Args:` heads a list of arguments."""
    parts = []
    for block in inspect.cleandoc(docstring).split("\n\n"):
        if block.startswith("Args:"):
            parts += ["| Argument | Meaning |\n|---|---|"]
            for item in re.split(r"\n    (?! )", block)[1:]:
                names, meaning = " ".join(item.split()).split(": ", 1)
                parts[-1] += f"\n| `{names.replace(', ', '`, `')}` | {prose(meaning)} |"
        elif not block.startswith("    "):
            parts += [prose(block)]
        elif parts[-1].endswith("```"):
            parts[-1] = f"{parts[-1][:-3]}\n\n{textwrap.dedent(block)}\n```"
        else:
            parts += [f"```python\n{textwrap.dedent(block)}\n```"]
    return "\n\n".join(parts)


def member(kind: Any, name: str) -> str:
    found = getattr(kind, name)
    title = call(name, found) if callable(found) else name
    return f"**`{title}`**\n\n{markdown(found.__doc__)}"


def entry(name: str, members: str) -> str:
    found = find(name)
    # A site gives `anatomy` and `Anatomy` one anchor, so the headings differ by more than case.
    parts = [f"### {'class ' * inspect.isclass(found)}`{name}`"]
    if name not in HANDED:
        parts += [f"`jaxgene.{call(name, found)}`"]
    parts += [markdown(found.__doc__)]
    if inspect.isclass(found) and (described := fields(found)):
        rows = [f"| `{field}` | {prose(text)} |" for field, text in described.items()]
        parts += ["\n".join(["| Field | Holds |\n|---|---|", *rows])]
    return "\n\n".join(parts + [member(found, each) for each in members.split()]) + "\n"


def page() -> str:
    lines = [INTRODUCTION]
    for heading, names in ENTRIES.items():
        lines += [f"## {heading}\n", *(entry(name, members) for name, members in names.items())]
    return "\n".join(lines)
