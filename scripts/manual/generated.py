"""The files in docs/ that nobody edits by hand, and what makes each."""

from pathlib import Path

from scripts.manual import api, commands, notebook, settings

DOCS = Path(__file__).parents[2] / "docs"
NOTICE = "<!-- Generated from the code by `make reference`. Do not edit. -->\n\n"
GENERATED = {
    "api.md": lambda: NOTICE + api.page(),
    "cli.md": lambda: NOTICE + commands.page(),
    "settings.md": lambda: NOTICE + settings.page(),
    "tutorial.ipynb": lambda: notebook.of((DOCS / "tutorial.md").read_text("utf-8")),
}
