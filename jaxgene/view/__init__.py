"""Pictures, videos and pages. Needs no display, no OpenGL and no network."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jaxgene.core.errors import JaxgeneError

if TYPE_CHECKING:
    from jaxgene.sim.recording import Recording


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,5})[x,](\d{1,5})", text.strip().lower())
    if not match:
        raise JaxgeneError(f"a size is WIDTHxHEIGHT, such as 1280x720, not {text!r}.")
    return _checked((int(match[1]), int(match[2])))


def _checked(size: tuple[int, int]) -> tuple[int, int]:
    if np.shape(size) != (2,) or not all(side in range(64, 4097, 2) for side in size):
        raise JaxgeneError(f"width and height must be even and from 64 to 4096, not {size}.")
    return int(size[0]), int(size[1])


def write_fight(
    trajectory: "Recording",
    path: Path,
    ending: str,
    size: tuple[int, int],
    follow: int | None,
    captions: bool = True,
) -> None:
    if ending == ".npz":
        path.write_bytes(trajectory.to_npz())
    elif ending == ".html":
        from jaxgene.view.page import replay_page

        path.write_bytes(replay_page(trajectory, follow).encode())
    else:
        from jaxgene.view import film, video

        video.WRITERS[ending](film.Film(trajectory, _checked(size), follow, captions), path)
