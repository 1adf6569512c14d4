"""A hook for MkDocs. The manual links to files outside docs/, as is right in the repository. This
gives each of those a page of the site, so that such links work there too and are checked."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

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


def on_files(files: Files, config: Any) -> Files:
    pages = [*(ROOT / name for name in PAGES), *(ROOT / "docs").glob("*.md")]
    linked = {
        (page.parent / link).resolve()
        for page in pages
        for link in LINK.findall(page.read_text("utf-8"))
    }
    for path in sorted(linked | set(pages)):
        if path.is_file() and not path.is_relative_to(ROOT / "docs"):
            text = path.read_text("utf-8")
            if path.suffix == ".md":
                text = relinked(text, path.parent)
            else:
                text = f"# {path.relative_to(ROOT).as_posix()}\n\n````{path.suffix[1:]}\n{text}````"
            files.append(File.generated(config, address(path), content=text))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    return markdown if page.file.generated_by else relinked(markdown, ROOT / "docs")
