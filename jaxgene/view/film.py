"""The frames of a video: where the camera is, and what is written over the picture."""

import dataclasses
import functools
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from jaxgene.core.errors import one_line
from jaxgene.sim.recording import Recording
from jaxgene.view import fonts, labels, scene, tally
from jaxgene.view.render import GOLD, YAW, Camera, Spheres

Size = tuple[int, int]
_NEAREST = 3.0  # m, that the camera comes
_WHOLE_RING = 4.0  # m; in a larger one the creatures would be too small to see
_CLOSE_UP = 3.4  # m, from a winning touch


class Film:
    """`follow` is the side that the camera stays with. Without it, it keeps all in view."""

    def __init__(
        self, fight: Recording, size: Size, follow: int | None = None, captions: bool = True
    ) -> None:
        self._captions, self._flip = captions, scene.flip(fight)
        spare = zip(fight.names, getattr(fight, "file_names", ("", "")), "AB", strict=True)
        names, arena = tuple(fonts.legible(*each) for each in spare), getattr(fight, "arena", "")
        for name, shown in zip(fight.names[: 2 - fight.solo], names, strict=False):
            arena = arena.replace(f"of {one_line(name)}", f"of {shown}")
        self._fight, self._arena = dataclasses.replace(fight, names=names), fonts.legible(arena)
        self._finish, self._floor = scene.Finish.of(fight), scene.floor_of(fight)
        self._tally, self._blows = tally.Tally.of(fight), tally.blows(fight)
        self._camera = functools.lru_cache(2)(functools.partial(Camera, size))
        self.size, self.time = size, fight.time[: scene.frames_of(fight)]
        self._target, self._distance = self._path(follow)

    def _path(self, follow: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The camera's target [T, 3] and its distance [T], smoothed."""
        fight, floor = self._fight, self._floor
        seen = slice(None) if follow is None else fight.side == follow
        position, radius = fight.position[: len(self.time), seen], fight.radius[seen]
        others: list[Any] = [
            ((x, y, 0), size) for x, y, size in scene.landmarks(fight) if follow is None
        ]
        others += [(fight.ball[: len(self.time), None, :3], fight.pitch[0])] * bool(fight.ball.size)
        for place, size in others:
            position = np.hstack([position, np.broadcast_to(place, (len(self.time), 1, 3))])
            radius = np.append(radius, np.float64(size))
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
        side = fight.side ^ self._flip
        pose = (fight.position[t], fight.orientation[t], fight.radius, side, fight.parent < 0)
        spheres = Spheres(*pose, marked, last, close).with_ball(
            fight.ball[t : t + 1].ravel(), fight.pitch[0]
        )
        camera = self._camera(YAW + close * self._finish.turn)
        target, distance = self._target[t], self._distance[t]
        if close:
            target = target + close * (fight.position[t, marked].mean(axis=0) - target)
            distance += close * (_CLOSE_UP - distance)
        picture = camera.draw(spheres, target, distance, self._floor.at(self.time[t]))
        discs = camera.discs(spheres, target, distance)
        (width, height), pen = picture.size, ImageDraw.Draw(picture)
        if spot := self._floor.spot:  # over everything, since a body may hide it
            turns = np.linspace(0, 2 * np.pi, 24)
            rim = spot * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
            drawn = camera.discs(spheres._replace(position=rim, radius=turns), target, distance)
            pen.line(drawn[:, :2].ravel().tolist(), labels.SPOT, 2)
        for i in marked * last:
            labels.ring(pen, discs[i], tuple(GOLD.astype(int)))
        size, edge = max(height // 24, 10), height // 40
        if last and len(marked) == 2:
            labels.spark(pen, discs[list(marked)], 0.7 * size)
        names = scene.shortened(scene.names_of(fight), max(width * 2 // (3 * size), 9))
        labels.name_bodies(
            picture, discs, spheres.side, ([*names, ""][:2])[:: 1 - 2 * self._flip], size
        )
        for blow in self._blows:
            if 0 <= (age := (self.time[t] - blow.time + 1e-3) / tally.BLOW_SECONDS) < 1:
                pair = discs[[blow.sphere, blow.struck]]
                labels.blow(pen, pair, size, age, f"+{blow.damage}", side[blow.sphere])
        if not self._captions:
            return picture
        caption = scene.ending(fight) if last else f"{self.time[t]:.1f} s. {scene.rule(fight)}"
        labels.caption(picture, fonts.legible(caption), max(size * 4 // 5, 10))
        for k, line in enumerate(
            filter(None, (self._arena, self._tally.words(t, scene.COLOURS[:: 1 - 2 * self._flip])))
        ):
            face = labels.font(max(size * 4 // 5, 10), line)
            pen.text(
                (edge, edge + k * size), labels.fitted(line, face, 0.96 * width), labels.INK, face
            )
        return picture
