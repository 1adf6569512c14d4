"""A fight as `.mp4`, `.gif`, or a `.png` of key frames."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import imageio_ffmpeg
import numpy as np
from PIL import Image
from rich.console import Console
from rich.progress import track

from jaxgene.core.errors import JaxgeneError

_HOLD = 1.2  # seconds on the last frame


class Film(Protocol):
    size: tuple[int, int]
    time: np.ndarray  # whose last is its end

    def frame(self, time: float) -> Image.Image: ...


def _frames(film: Film, rate: int) -> Iterator[Image.Image]:
    """Up to and including the last instant."""
    times = [*np.arange(0, film.time[-1], 1 / rate), film.time[-1]]
    if not sys.stderr.isatty():
        print(f"Drawing {len(times)} frames...", file=sys.stderr)
    bar = track(times, "Drawing", console=Console(stderr=True), disable=not sys.stderr.isatty())
    return map(film.frame, bar)


def _ffmpeg() -> str:
    with contextlib.suppress(RuntimeError):
        if program := shutil.which(imageio_ffmpeg.get_ffmpeg_exe()):
            return program
    raise JaxgeneError("an .mp4 needs ffmpeg, which was not found. Install it, or write a .gif.")


def write_mp4(film: Film, path: Path) -> None:
    # Not through imageio's writer, which forks: that can hang once JAX has started its threads.
    rate, size = 25, film.size
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    coding = "-c:v libx264 -crf 20 -pix_fmt yuv420p -movflags +faststart -loglevel error -y"
    command = [_ffmpeg(), *source.split(), *coding.split(), "-f", "mp4", str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        with contextlib.suppress(BrokenPipeError):  # its own message says more
            for picture in _frames(film, rate):
                ffmpeg.stdin.write(picture.tobytes())
            ffmpeg.stdin.write(picture.tobytes() * round(_HOLD * rate))
        message = ffmpeg.communicate()[1]
    if ffmpeg.returncode:
        raise OSError(f"ffmpeg failed ({message.decode(errors='replace').strip()[-200:]})")


def write_gif(film: Film, path: Path) -> None:
    rate = 20
    # One palette for all frames, or flat colours would flicker.
    palette = _sheet(film).quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (
        p.quantize(palette=palette, dither=Image.Dither.NONE) for p in _frames(film, rate)
    )
    delays = [1000 // rate] * len(rest) + [round(1000 * _HOLD)]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=delays, loop=0)


def write_png(film: Film, path: Path) -> None:
    _sheet(film).save(path, "PNG")


def _sheet(film: Film) -> Image.Image:
    """Six frames from waking to the end, in reading order."""
    width, height = film.size[0] + 4, film.size[1] + 4
    sheet = Image.new("RGB", (3 * width - 4, 2 * height - 4), "white")
    for k, time in enumerate(np.linspace(0, film.time[-1], 6)):
        sheet.paste(film.frame(time), (k % 3 * width, k // 3 * height))
    return sheet


WRITERS = {".mp4": write_mp4, ".gif": write_gif, ".png": write_png}
