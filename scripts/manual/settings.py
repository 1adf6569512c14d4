"""docs/settings.md, from the fields of `Settings`."""

import json
import typing

from jaxgene.settings import SECTIONS, Settings

INTRODUCTION = """# Settings

An *experiment* is all the settings of a run. You can give each setting in three ways: in a TOML
file, as a flag such as `--max-spheres 12`, or as a keyword in Python. Flags and keywords override
the file. In the file, a setting may stand under its section or at the top. Case, hyphens and
underscores do not matter, and an unknown name is an error.

```toml
generations = 100
population = 80

[body]
max_spheres = 12
```

The defaults are the paper's rules. The paper gives no sizes, torques, time step or mutation rates,
so those are our own, chosen so that creatures evolve to hunt within 60 generations.
[The model](model.md) explains the words used here. [Beyond the paper's rules](variation.md) and
[Games](games.md) explain the settings that are off by default.
"""


def page() -> str:
    top = {name: field for name, field in Settings.model_fields.items() if name not in SECTIONS}
    lines, defaults = [INTRODUCTION], Settings().flat()
    tables = {"## Top level\n": top}
    tables |= {f"## [{n}]\n\n{kind.__doc__}\n": kind.model_fields for n, kind in SECTIONS.items()}
    for heading, fields in tables.items():
        lines += [heading, "| Setting | Default | Meaning |\n|---|---|---|"]
        for name, field in fields.items():
            default = json.dumps(defaults[name])
            meaning = field.description
            literal = typing.get_origin(field.annotation) is typing.Literal
            if choices := typing.get_args(field.annotation) if literal else field.examples:
                lead = "One of" if len(choices) > 1 else "For example,"
                meaning = f"{meaning} {lead} `{'`, `'.join(choices)}`."
            lines += [f"| `{name}` | `{default}` | {meaning} |"]
        lines += [""]
    return "\n".join(lines)
