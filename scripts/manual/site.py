"""`python -m scripts.manual.site` gathers the site's pages in build/manual.

The manual links to files outside docs/, as is right in the repository. This gives each of those a
page of the site, so that such links work there too and are checked.
"""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")
LINK = re.compile(r"(?<=\]\()(?!\w+:|#)[^)#]+")


def address(path: Path) -> str:
    """Where a file of the repository is in the site, which is flat."""
    if path.is_relative_to(ROOT / "docs"):
        return path.relative_to(ROOT / "docs").as_posix()
    name = "-".join(path.relative_to(ROOT).with_suffix("").parts)
    return f"project-{name.lower()}.md"


def relinked(text: str, folder: Path) -> str:
    return LINK.sub(lambda link: address((folder / link[0]).resolve()), text)


def gather(out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(ROOT / "docs", out)
    pages = [*(ROOT / name for name in PAGES), *(ROOT / "docs").glob("*.md")]
    linked = {
        (page.parent / link).resolve()
        for page in pages
        for link in LINK.findall(page.read_text("utf-8"))
    }
    for path in linked | set(pages):
        if path in pages:
            (out / address(path)).write_text(
                relinked(path.read_text("utf-8"), path.parent), "utf-8"
            )
        elif not path.is_relative_to(ROOT / "docs"):
            title, text = path.relative_to(ROOT).as_posix(), path.read_text("utf-8")
            (out / address(path)).write_text(
                f"# {title}\n\n````{path.suffix[1:]}\n{text}````", "utf-8"
            )


if __name__ == "__main__":
    gather(ROOT / "build" / "manual")
