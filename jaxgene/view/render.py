"""A ray tracer for spheres on a floor, in NumPy. `js/scene.js` draws the same in a browser.

Pictures and rays are [3, H, W], since NumPy is several times slower over a last axis of three.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

# By side: the limbs, then the root. A ball is a third side.
COLOURS = np.array(
    [[(250, 190, 120), (220, 60, 20)], [(150, 200, 245), (20, 80, 205)], [(255, 255, 255)] * 2],
    np.float32,
)
_GRASS, _GOAL_DEPTH = np.array((150, 200, 150), np.float32), 0.5
GOLD = np.array((255, 215, 0), np.float32)
_SKY, _FLOOR, _LINE = np.array([(238, 241, 245), (222, 225, 228), (175, 180, 188)], np.float32)
_LIGHT = np.array((-0.3, -0.35, 0.887), np.float32)
_FOCAL = 2.2  # in picture heights
_OUTSIDE, _RING, _SPOT = np.array([(186, 191, 199), (179, 38, 30), (46, 160, 90)], np.float32)
_GHOST = 0.25  # the opacity of a sphere that has faded
YAW = 1.35  # radians, of a fight's camera


class Spheres(NamedTuple):
    position: np.ndarray  # [S, 3]
    orientation: np.ndarray  # [S, 4]
    radius: np.ndarray
    side: np.ndarray
    root: np.ndarray  # [S] bool
    marked: tuple[int, ...] = ()
    glowing: bool = False  # the marked ones are
    faded: float = 0.0  # from 0 to 1, the others are

    def with_ball(self, pose: np.ndarray, radius: float) -> "Spheres":
        """As the last of them, if it has a radius."""
        if not radius:
            return self
        added = zip(self, (pose[:3], pose[3:], radius, 2, False), strict=False)
        return Spheres._make([*(np.concatenate([x, [new]]) for x, new in added), *self[5:]])


class Floor(NamedTuple):
    """What is marked about the origin. Sizes are in metres, and 0 for none."""

    ring: float = 0.0  # its radius at waking
    shrink: float = 0.0  # m/s
    spot: float = 0.0
    pitch: tuple[float, ...] = (0.0, 0.0, 0.0)  # its length and width, and the goals' width
    left: int = 0  # the side whose goal is at -x

    def at(self, time: float) -> "Floor":
        return self._replace(ring=max(self.ring - self.shrink * time, 0.0))

    def patches(self) -> list[tuple[np.ndarray, list[float]]]:
        """The pitch and the goals: a colour, and the middle's x, half-length and half-width."""
        length, width, goal = self.pitch
        grass = [(_GRASS, [0, length / 2 or 1e3, width / 2 or 1e3])] * bool(length or width)
        middle = (length + _GOAL_DEPTH) / 2
        ends = [(COLOURS[k ^ self.left, 1], middle * (2 * k - 1)) for k in (0, 1) if goal]
        return grass + [(colour, [x, _GOAL_DEPTH / 2, goal / 2]) for colour, x in ends]


_BARE = Floor()


class Camera:
    """Looks a fixed way, so that its rays are worked out once."""

    def __init__(self, size: tuple[int, int], yaw: float = YAW, pitch: float = 0.42) -> None:
        self.width, self.height = size
        flat = math.cos(pitch)
        forward = np.array([math.cos(yaw) * flat, math.sin(yaw) * flat, -math.sin(pitch)])
        right = np.array([math.sin(yaw), -math.cos(yaw), 0.0])
        self._axes = np.array([right, np.cross(forward, right), forward], np.float32)
        self._focal = _FOCAL * self.height
        x, y = np.meshgrid(*((np.arange(n) + 0.5 - n / 2) / self._focal for n in size))
        rays = np.tensordot(self._axes.T, [x, y, np.ones_like(x)], 1)
        self._rays = (rays / np.linalg.norm(rays, axis=0)).astype(np.float32)
        # From a height of 1: how far the floor is, and its metres of x and y in each pixel.
        self._depth = 1 / np.maximum(-self._rays[2], 1e-3)
        across, away = self._axes[0, :2], self._axes[0, 1::-1]  # away is foreshortened
        self._spans = np.hypot(_deep(across), _deep(away) * self._depth) * self._depth / self._focal

    def distance_to_fit(
        self, centres: np.ndarray, radius: np.ndarray, target: np.ndarray
    ) -> np.ndarray:
        """For centres [..., S, 3] and targets [..., 3], with a margin for captions and shadows."""
        local = (centres - target[..., None, :]) @ self._axes.T
        room = np.array([0.44 * self.width, 0.37 * self.height]) / self._focal
        needed = ((abs(local[..., :2]) + radius[:, None]) / room).max(axis=-1) - local[..., 2]
        return needed.max(axis=-1)

    def discs(self, spheres: Spheres, target: np.ndarray, distance: float) -> np.ndarray:
        """[S, 3] each sphere's x, y and radius in the picture that `draw` gives."""
        x, y, depth = ((spheres.position - target) @ self._axes.T + (0, 0, distance)).T
        scaled = np.column_stack([x, y, spheres.radius]) * self._focal / depth[:, None]
        return scaled + np.array([self.width / 2, self.height / 2, 0])

    def draw(
        self,
        spheres: Spheres,
        target: np.ndarray,
        distance: float,
        floor: Floor = _BARE,
    ) -> Image.Image:
        eye = (target - self._axes[2] * distance).astype(np.float32)
        picture = self._floor(eye, spheres, distance, floor)
        # Spheres that do not overlap hide each other in the order of their tangent lengths.
        order = ((spheres.position - eye) ** 2).sum(axis=1) - spheres.radius**2
        if spheres.faded > 0.5:
            order[list(spheres.marked)] -= np.ptp(order) + 1
        for i in np.argsort(-order):
            self._sphere(picture, eye, spheres, i)
        planes = picture.clip(0, 255, out=picture).astype(np.uint8)
        return Image.merge("RGB", list(map(Image.fromarray, planes)))

    def _floor(
        self, eye: np.ndarray, spheres: Spheres, distance: float, marked: Floor
    ) -> np.ndarray:
        reach, spans = self._depth * eye[2], self._spans * eye[2]
        x, y = (eye[k] + reach * self._rays[k] for k in range(2))
        floor = np.maximum(_lines(x, spans[0]), _lines(y, spans[1])) * _deep(_LINE - _FLOOR)
        floor += _deep(_FLOOR)
        for colour, (middle, length, width) in marked.patches():
            within = np.minimum((length - abs(x - middle)) / spans[0], (width - abs(y)) / spans[1])
            _paint(floor, colour, 0.7 * (within + 0.5).clip(0, 1))
        if (ring := marked.ring) or marked.spot:
            out = _length(x, y)
            soft = np.maximum(_length(*np.gradient(out)), 1e-6)  # metres outwards, in a pixel
            marks = [(_OUTSIDE, out - ring), (_RING, 0.04 - abs(out - ring))] * bool(ring)
            for colour, within in marks + [(_SPOT, marked.spot - out)] * bool(marked.spot):
                _paint(floor, colour, (within / soft + 0.5).clip(0, 1))
        shade = np.ones_like(x)
        for centre, radius in zip(spheres.position, spheres.radius.tolist(), strict=True):
            foot = (centre - _LIGHT * centre[2] / _LIGHT[2]).astype(np.float32)
            if box := self._box(foot - eye, 1.6 * radius):
                apart = _length(x[box] - foot[0], y[box] - foot[1])
                shade[box] = np.minimum(
                    shade[box], 0.68 + 0.32 * (apart / radius * 3 - 2.5).clip(0, 1)
                )
        floor *= shade
        _paint(floor, _SKY, (reach / (3 * float(distance)) - 0.4).clip(0, 1))
        return floor

    def _sphere(self, picture: np.ndarray, eye: np.ndarray, spheres: Spheres, i: int) -> None:
        centre, radius = (spheres.position[i] - eye).astype(np.float32), float(spheres.radius[i])
        glows = spheres.glowing and i in spheres.marked
        if not (box := self._box(centre, (1.7 if glows else 1.2) * radius)):
            return
        rays, picture = self._rays[box], picture[box]
        along, far = _dot(centre, rays), float(np.linalg.norm(centre))
        miss, pixel = _length(*(rays * along - _deep(centre))), far / self._focal
        depth = along - np.sqrt(np.maximum(radius**2 - miss**2, 0))
        normal = (rays * depth - _deep(centre)) / radius
        base = COLOURS[spheres.side[i], int(spheres.root[i])]
        spot = abs(_dot(_matrix(spheres.orientation[i]).T, normal)).max(axis=0)
        spot = ((spot - 0.94) * (3 * radius / pixel) + 0.5).clip(0, 1)
        colour = _deep(base) + spot * _deep((255 if spheres.root[i] else 0.62 * base) - base)
        halfway = _LIGHT - centre / far
        gleam = _dot(halfway / np.linalg.norm(halfway), normal).clip(0.5, 1) ** 40
        colour = colour * (0.68 + 0.36 * _dot(_LIGHT, normal)) + 55 * gleam
        if glows:
            _paint(picture, GOLD, (2.6 - 1.7 * miss / radius).clip(0, 0.9))
        cover = ((radius - miss) / pixel + 0.5).clip(0, 1)
        cover *= 1 - (1 - _GHOST) * spheres.faded * (i not in spheres.marked)
        _paint(picture, colour, cover)

    def _box(self, centre: np.ndarray, radius: float) -> tuple[Any, ...] | None:
        """The pixels that a ball about a point, taken from the eye, may cover."""
        x, y, depth = self._axes @ centre
        if not depth > radius:
            return None
        scale = self._focal / depth
        reach = radius * scale + 2
        middle = (self.height / 2 + y * scale, self.width / 2 + x * scale)
        rows, columns = (slice(max(int(m - reach), 0), max(int(m + reach), 0)) for m in middle)
        return ..., rows, columns


def _deep(vector: np.ndarray) -> np.ndarray:
    """The same at every pixel."""
    return vector[:, None, None]


def _dot(vectors: np.ndarray, field: np.ndarray) -> np.ndarray:
    return np.einsum("...k,khw->...hw", vectors, field)


def _length(*parts: np.ndarray) -> np.ndarray:
    return np.sqrt(sum(part * part for part in parts))


def _paint(picture: np.ndarray, colour: np.ndarray, cover: np.ndarray) -> None:
    """In place. `colour` is one for all pixels, or one for each."""
    for plane, value in zip(picture, colour, strict=True):
        plane += cover * (value - plane)


def _lines(coordinate: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Coverage by a grid of one metre, fading where it gets too fine to draw."""
    away = abs(coordinate - np.round(coordinate))
    return (1.2 - away / pixel).clip(0, 1) * (1 - 4 * pixel).clip(0, 1)


def _matrix(quaternion: np.ndarray) -> np.ndarray:
    w, x, y, z = quaternion
    rows = [
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return np.array(rows, np.float32)


def portrait(spheres: Spheres, size: tuple[int, int]) -> Image.Image:
    camera, target, distance = sitting(spheres, size)
    return camera.draw(spheres, target, distance)


def sitting(spheres: Spheres, size: tuple[int, int]) -> tuple[Camera, np.ndarray, float]:
    """The camera, target and distance that show the most of one body."""
    target = (spheres.position.min(axis=0) + spheres.position.max(axis=0)) / 2
    flat = spheres.position[:, :2] - spheres.position[:, :2].mean(axis=0)
    x, y = np.linalg.eigh(flat.T @ flat)[1][:, 0]
    camera = Camera(size, math.atan2(-abs(y), x * (-1 if y > 0 else 1)) + math.pi + 0.35, 0.55)
    distance = camera.distance_to_fit(spheres.position, spheres.radius, target)
    return camera, target, float(distance)
