"""Prints docs/settings.md: `python scripts/settings_table.py > docs/settings.md`."""

import json

from jaxgene.settings import SECTIONS, Settings

print("""# Settings

An experiment file is TOML. Every setting also has a flag, such as `--max-spheres`, and a keyword in
Python. Flags override the file. A setting may stand under its section or at the top of the file.
Case, hyphens and underscores in keys and choices do not matter; an unknown key is an error.

```toml
generations = 100
population = 80

[body]
max_spheres = 12
```

The paper gives no sizes, torques, time step or mutation rates. Those defaults are our own, chosen
so that creatures evolve to hunt within 60 generations.""")
top = {name: field for name, field in Settings.model_fields.items() if name not in SECTIONS}
tables = {"Top level": top} | {f"[{name}]": kind.model_fields for name, kind in SECTIONS.items()}
for title, fields in tables.items():
    print(f"\n## {title}\n")
    if kind := SECTIONS.get(title[1:-1]):
        print(f"{kind.__doc__}\n")
    print("| Setting | Default | Meaning |\n|---|---|---|")
    for name, field in fields.items():
        print(f"| `{name}` | `{json.dumps(field.default)}` | {field.description} |")
