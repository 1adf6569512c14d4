"""The frames of a video: where the camera is, and what is written over the picture."""

import dataclasses
import functools
import sys
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw
from rich.console import Console
from rich.progress import track
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from jaxgene.core.errors import one_line
from jaxgene.sim.recording import Recording
from jaxgene.view import fonts, labels, scene
from jaxgene.view.render import GOLD, YAW, Camera, Spheres

Size = tuple[int, int]
_NEAREST = 3.0  # m, that the camera comes
_WHOLE_RING = 4.0  # m; in a larger one the creatures would be too small to see
_CLOSE_UP = 3.4  # m, from a winning touch


class Film:
    """`follow` is the side that the camera stays with. Without it, it keeps all in view."""

    def __init__(self, fight: Recording, size: Size, follow: int | None = None) -> None:
        spare = zip(fight.names, getattr(fight, "file_names", ("", "")), "AB", strict=True)
        names, arena = tuple(fonts.legible(*each) for each in spare), getattr(fight, "arena", "")
        for name, shown in zip(fight.names[: 2 - fight.solo], names, strict=False):
            arena = arena.replace(f"of {one_line(name)}", f"of {shown}")
        self._fight, self._arena = dataclasses.replace(fight, names=names), fonts.legible(arena)
        self._finish, self._floor = scene.Finish.of(fight), scene.Floor.of(fight)
        self._camera = functools.lru_cache(2)(functools.partial(Camera, size))
        self.size, self.time = size, fight.time[: scene.frames_of(fight)]
        self._target, self._distance = self._path(follow)

    def _path(self, follow: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The camera's target [T, 3] and its distance [T], smoothed."""
        fight, floor = self._fight, self._floor
        seen = slice(None) if follow is None else fight.side == follow
        position, radius = fight.position[: len(self.time), seen], fight.radius[seen]
        if follow is None and floor.spot:
            position = np.pad(position, ((0, 0), (0, 1), (0, 0)))
            radius = np.append(radius, floor.spot)
        if follow is None and 0 < floor.ring <= _WHOLE_RING:
            turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
            rim = floor.ring * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
            position, radius = np.broadcast_to(rim, (len(self.time), *rim.shape)), 0 * turns
        frames = 0.5 * len(self.time) / max(self.time[-1], 0.5)
        smooth = functools.partial(gaussian_filter1d, sigma=frames, axis=0, mode="nearest")
        target = smooth((position.min(axis=1) + position.max(axis=1)) / 2)
        needed = self._camera(YAW).distance_to_fit(position, radius, target)
        wide = maximum_filter1d(np.maximum(needed, _NEAREST), 75)  # so that smoothing crops nothing
        return target, smooth(wide)

    def _closeness(self, time: float) -> float:
        """From 0 to 1 over the last second before a winning touch."""
        if len(self._finish.marked) < 2:
            return 0.0
        x = max(1 - (self.time[-1] - time) / np.clip(self.time[-1] / 2, 1e-9, 1), 0)
        return float(x * x * (3 - 2 * x))

    def frame(self, time: float) -> Image.Image:
        fight, marked = self._fight, self._finish.marked
        t = int(abs(self.time - time).argmin())
        last, close = t == len(self.time) - 1, self._closeness(self.time[t])
        pose = (fight.position[t], fight.orientation[t], fight.radius, fight.side, fight.parent < 0)
        spheres = Spheres(*pose, marked, last, close)
        camera = self._camera(YAW + close * self._finish.turn)
        target, distance = self._target[t], self._distance[t]
        if close:
            target = target + close * (fight.position[t, marked].mean(axis=0) - target)
            distance += close * (_CLOSE_UP - distance)
        floor = self._floor.at(self.time[t])
        picture = camera.draw(spheres, target, distance, floor.ring, floor.spot)
        discs = camera.discs(spheres, target, distance)
        (width, height), pen = picture.size, ImageDraw.Draw(picture)
        for i in marked * last:
            labels.ring(pen, discs[i], tuple(GOLD.astype(int)))
        size, edge = max(height // 24, 10), height // 40
        if last and len(marked) == 2:
            labels.spark(pen, discs[list(marked)], 0.7 * size)
        names = scene.shortened(scene.names_of(fight), max(width * 2 // (3 * size), 9))
        labels.name_bodies(picture, discs, fight.side, names, size)
        caption = scene.ending(fight) if last else f"{self.time[t]:.1f} s. {scene.rule(fight)}"
        labels.caption(picture, fonts.legible(caption), max(size * 4 // 5, 10))
        face = labels.font(max(size * 4 // 5, 10), self._arena)
        pen.text((edge, edge), labels.fitted(self._arena, face, 0.96 * width), labels.INK, face)
        return picture

    def frames(self, rate: int) -> Iterator[Image.Image]:
        """Up to and including the last instant."""
        times = [*np.arange(0, self.time[-1], 1 / rate), self.time[-1]]
        if not sys.stderr.isatty():
            print(f"Drawing {len(times)} frames...", file=sys.stderr)
        bar = track(times, "Drawing", console=Console(stderr=True), disable=not sys.stderr.isatty())
        return map(self.frame, bar)
