"""Self-contained HTML: the page's frame, and fights packed for `js/fight.js`."""

import base64
import functools
import io
import math
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image

from jaxgene.core.errors import printable
from jaxgene.genome.neurons import MOTOR, SENSORS
from jaxgene.sim.recording import Recording
from jaxgene.view.scene import Scene, ending

_HERE = Path(__file__).parent
_POSE_BYTES, _SIGNAL_BYTES = 10, 10  # of a sphere, in each frame
_LABEL_BYTES = 50  # of a neuron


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


def replay_page(fight: Recording) -> str:
    return render("replay", fights=[pack_fight(fight, 680_000)])


def inline_replay(fight: Recording) -> str:
    return render("inline", page=replay_page(fight))


def pack_fight(fight: Recording, budget: int, signals: bool = True) -> dict[str, Any]:
    """Rounded, and thinned to as many frames as fit in `budget` bytes. The viewer interpolates."""
    scene = Scene.of(fight)
    count = len(scene.time)
    labelled = len(fight.neuron_id) * signals
    frame = len(fight.radius) * (_POSE_BYTES + _SIGNAL_BYTES * signals) + labelled + 20
    stride = math.ceil(count * frame / max(budget - _LABEL_BYTES * labelled, budget // 4))
    frames = sorted({*range(0, count, stride), count - 1})
    read = np.concatenate([fight.sensors[frames], fight.motor_command[frames, :, None]], axis=-1)
    read = np.hstack([read.reshape(len(frames), -1), fight.neurons[frames, :labelled]])
    return {
        "names": fight.names,
        "ending": ending(fight),
        "arena": getattr(fight, "arena", ""),  # a page of many fights says it once, itself
        "touch": scene.touch,
        "radius": fight.radius.astype(float).round(4).tolist(),
        "side": fight.side.tolist(),
        "parent": fight.parent.tolist(),
        "signalNames": [*SENSORS, MOTOR],
        "neurons": list(zip(fight.neuron_sphere, fight.neuron_id, strict=True))[:labelled],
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
