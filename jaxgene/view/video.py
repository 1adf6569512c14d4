"""A fight as `.mp4`, `.gif`, or a `.png` of key frames."""

import contextlib
import dataclasses
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw
from rich.console import Console
from rich.progress import track
from scipy.ndimage import maximum_filter1d

from jaxgene.core.errors import JaxgeneError, one_line
from jaxgene.sim.recording import Recording
from jaxgene.view import fonts, labels
from jaxgene.view.render import GOLD, Camera, Spheres
from jaxgene.view.scene import RULE, Scene, ending, smooth

Size = tuple[int, int]
_HOLD = 1.2  # seconds on the last frame


class Film:
    def __init__(self, fight: Recording, size: Size) -> None:
        spare = zip(fight.names, getattr(fight, "file_names", ("", "")), "AB", strict=True)
        names, arena = tuple(fonts.legible(*each) for each in spare), getattr(fight, "arena", "")
        for name, shown in zip(fight.names, names, strict=True):
            arena = arena.replace(f"of {one_line(name)}", f"of {shown}")
        self._fight, self._arena = dataclasses.replace(fight, names=names), fonts.legible(arena)
        self.scene, self._camera = Scene.of(fight), Camera(size)
        needed = self._camera.distance_to_fit(self.scene.position, fight.radius, self.scene.target)
        wide = maximum_filter1d(np.maximum(needed, 3.0), 75)  # so that smoothing crops nothing
        self._distance = smooth(wide, self.scene.time)

    def frame(self, time: float) -> Image.Image:
        fight, scene = self._fight, self.scene
        t = int(abs(scene.time - time).argmin())
        last = t == len(scene.time) - 1
        pose = (scene.position[t], scene.orientation[t], fight.radius)
        spheres = Spheres(*pose, fight.side, fight.parent < 0, scene.touch if last else ())
        picture = self._camera.draw(spheres, scene.target[t], self._distance[t])
        discs = self._camera.discs(spheres, scene.target[t], self._distance[t])
        (width, height), pen = picture.size, ImageDraw.Draw(picture)
        for i in spheres.glowing:
            labels.ring(pen, discs[i], tuple(GOLD.astype(int)))
        size, edge = max(height // 24, 10), height // 40
        labels.name_bodies(picture, discs, fight.side, fight.names, size)
        caption = ending(fight) if last else f"{scene.time[t]:.1f} s. {RULE}"
        for text, y, anchor in ((caption, height - edge, "ld"), (self._arena, edge, "la")):
            face = labels.font(max(size * 4 // 5, 10), text)
            pen.text((edge, y), labels.fitted(text, face, 0.96 * width), labels.INK, face, anchor)
        return picture

    def frames(self, rate: int) -> Iterator[Image.Image]:
        """Up to and including the last instant."""
        times = [*np.arange(0, self.scene.time[-1], 1 / rate), self.scene.time[-1]]
        if not sys.stderr.isatty():
            print(f"Drawing {len(times)} frames...", file=sys.stderr)
        bar = track(times, "Drawing", console=Console(stderr=True), disable=not sys.stderr.isatty())
        return map(self.frame, bar)


def _ffmpeg() -> str:
    with contextlib.suppress(RuntimeError):
        if program := shutil.which(imageio_ffmpeg.get_ffmpeg_exe()):
            return program
    raise JaxgeneError("an .mp4 needs ffmpeg, which was not found. Install it, or write a .gif.")


def write_mp4(fight: Recording, path: Path, size: Size) -> None:
    # Not through imageio's writer, which forks: that can hang once JAX has started its threads.
    rate = 25
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    coding = "-c:v libx264 -crf 20 -pix_fmt yuv420p -movflags +faststart -loglevel error -y"
    command = [_ffmpeg(), *source.split(), *coding.split(), "-f", "mp4", str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        with contextlib.suppress(BrokenPipeError):  # its own message says more
            for picture in Film(fight, size).frames(rate):
                ffmpeg.stdin.write(picture.tobytes())
            ffmpeg.stdin.write(picture.tobytes() * round(_HOLD * rate))
        message = ffmpeg.communicate()[1]
    if ffmpeg.returncode:
        raise OSError(f"ffmpeg failed ({message.decode(errors='replace').strip()[-200:]})")


def write_gif(fight: Recording, path: Path, size: Size) -> None:
    rate, film = 20, Film(fight, size)
    # One palette for all frames, or flat colours would flicker.
    palette = _sheet(film, size).quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (
        p.quantize(palette=palette, dither=Image.Dither.NONE) for p in film.frames(rate)
    )
    delays = [1000 // rate] * len(rest) + [round(1000 * _HOLD)]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=delays, loop=0)


def write_png(fight: Recording, path: Path, size: Size) -> None:
    _sheet(Film(fight, size), size).save(path, "PNG")


def _sheet(film: Film, size: Size) -> Image.Image:
    """Six frames from waking to the end, in reading order."""
    width, height = size[0] + 4, size[1] + 4
    sheet = Image.new("RGB", (3 * width - 4, 2 * height - 4), "white")
    for k, time in enumerate(np.linspace(0, film.scene.time[-1], 6)):
        sheet.paste(film.frame(time), (k % 3 * width, k // 3 * height))
    return sheet


WRITERS = {".mp4": write_mp4, ".gif": write_gif, ".png": write_png}
