"""Self-contained HTML: templates, with their style, scripts and pictures inside."""

import base64
import functools
import io
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from PIL import Image

from jaxgene.core.errors import printable
from jaxgene.sim.recording import Recording
from jaxgene.view import glossary
from jaxgene.view.packing import pack_fight

_HERE = Path(__file__).parent


def render(template: str, **values: Any) -> str:
    """With `fights`, its element of class `viewer` plays them."""
    return printable(templates().get_template(f"{template}.html").render(values))


@functools.cache
def templates() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    made.filters["address"] = _address
    made.globals |= {"style": Markup((_HERE / "page.css").read_text("utf-8")), "modules": modules}
    made.globals["words"] = glossary.everything()
    return made


def modules(package: Path = _HERE) -> dict[str, str]:
    """An import map's entries for a package's scripts, so that a page is one file with no build."""
    return {
        f"{package.name}/{path.name}": f"data:text/javascript;base64,{_base64(path.read_bytes())}"
        for path in sorted(package.glob("js/*.js"))
    }


def _address(picture: Image.Image | bytes) -> str:
    if isinstance(picture, Image.Image):
        buffer = io.BytesIO()
        picture.save(buffer, "PNG")
        picture = buffer.getvalue()
    return f"data:image/png;base64,{_base64(picture)}"


def replay_page(fight: Recording, follow: int | None = None) -> str:
    return render("replay", fights=[pack_fight(fight, 800_000)], follow=follow)


def inline_replay(fight: Recording) -> str:
    return render("inline", page=replay_page(fight))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
