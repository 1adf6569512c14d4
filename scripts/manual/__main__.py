"""`python -m scripts.manual` writes the manual's generated files again."""

from scripts.manual.generated import DOCS, GENERATED

for name, make in GENERATED.items():
    (DOCS / name).write_text(make(), "utf-8")
