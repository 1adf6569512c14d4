"""Self-contained HTML: the page's frame, and fights packed for `viewer.js`."""

import base64
import io
import json
import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from jaxgene.arena.recording import Recording
from jaxgene.genome.neurons import SENSORS
from jaxgene.view.render import COLOURS
from jaxgene.view.scene import Scene

_HERE = Path(__file__).parent
_POSE_BYTES, _SIGNAL_BYTES = 10, 10  # of a sphere, in each frame
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def page(title: str, body: str, fights: list[dict[str, Any]] | None = None) -> str:
    """`body` is HTML. With `fights`, its element of class `viewer` plays them."""
    scripts = ""
    if fights:
        data = json.dumps(fights, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        scripts = (
            f'<script type="application/json" id="fights">{data}</script>\n'
            f"<script>{(_HERE / 'viewer.js').read_text('utf-8')}</script>"
        )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,"><title>{escape(title)}</title>
<style>{(_HERE / "page.css").read_text("utf-8")}</style></head>
<body>{body}
{scripts}</body></html>
"""


def viewer(extra_class: str = "") -> str:
    return (_HERE / "viewer.html").read_text("utf-8").replace("{class}", extra_class)


def replay_page(fight: Recording) -> str:
    return page(" against ".join(fight.names), viewer("whole"), [pack_fight(fight, 680_000)])


def inline_replay(fight: Recording) -> str:
    """In a frame of its own, so that a notebook may show several."""
    frame = 'sandbox="allow-scripts" style="width:100%;height:480px;border:0"'
    return f'<iframe {frame} srcdoc="{escape(replay_page(fight))}"></iframe>'


def image(picture: Image.Image | bytes, alt: str) -> str:
    if isinstance(picture, Image.Image):
        buffer = io.BytesIO()
        picture.save(buffer, "PNG")
        picture = buffer.getvalue()
    return f'<img alt="{escape(alt)}" src="data:image/png;base64,{_base64(picture)}">'


def text(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def table(head: list[str], rows: Iterable[Sequence[Any]]) -> str:
    def row(cells: Sequence[Any], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row(cells, "td") for cells in rows)
    return f'<div class="scroll"><table>{row(head, "th")}{body}</table></div><p></p>'


def pack_fight(fight: Recording, budget: int, signals: bool = True) -> dict[str, Any]:
    """Rounded, and thinned to as many frames as fit in `budget` bytes. The viewer interpolates."""
    scene = Scene.of(fight)
    count = len(scene.time)
    stride = math.ceil(
        count * (len(fight.radius) * (_POSE_BYTES + _SIGNAL_BYTES * signals) + 20) / budget
    )
    frames = sorted({*range(0, count, stride), count - 1})
    read = np.concatenate([fight.sensors, fight.motor_command[..., None]], axis=-1)[frames]
    return {
        "names": fight.names,
        "summary": fight.summary,
        "touch": scene.touch,
        "radius": fight.radius.astype(float).round(4).tolist(),
        "side": fight.side.tolist(),
        "parent": fight.parent.tolist(),
        "colours": COLOURS.tolist(),
        "signalNames": [*SENSORS, "motor"],
        "time": scene.time[frames].round(4).tolist(),
        "target": _rounded(scene.target[frames], "<u2", (0,)),
        "position": _rounded(scene.position[frames], "<u2", (0, 1)),
        "orientation": _rounded(scene.orientation[frames], "u1", (0, 1)),
        "signals": _rounded(np.nan_to_num(read), "u1", (0,)) if signals else None,
    }


def _rounded(values: np.ndarray, kind: str, axes: tuple[int, ...]) -> dict[str, Any]:
    """Whole numbers that span the values' range along `axes`."""
    low, high = values.min(axes).astype(float), values.max(axes).astype(float)
    step = np.maximum(high - low, 1e-9) / np.iinfo(kind).max
    data = np.round((values - low) / step).astype(kind)
    short = [[float(f"{x:.6g}") for x in part.ravel()] for part in (low, step)]
    return {
        "low": short[0],
        "step": short[1],
        "bytes": data.itemsize,
        "data": _base64(data.tobytes()),
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
