"""Words and marks on a rendered picture."""

import functools
import textwrap
from collections.abc import Collection, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from jaxgene.core.errors import printable
from jaxgene.view import fonts
from jaxgene.view.render import COLOURS, Spheres, sitting

INK, ALARM, SPOT = (30, 34, 40), (179, 38, 30), (20, 110, 55)


_face = functools.cache(ImageFont.truetype)


def font(size: int, text: str = "") -> ImageFont.FreeTypeFont:
    """One that has all of `text`, which `fonts.legible` has passed."""
    return _face(fonts.font_for(text), size)


def fitted(text: str, face: ImageFont.FreeTypeFont, width: float) -> str:
    """Shortened in the middle, since names often differ only at the end."""
    whole = text = printable(" ".join(text.split()))
    kept = min(len(whole) // 2, 100)
    while kept > 1 and face.getlength(text) > width:
        kept -= 1
        text = f"{whole[:kept]}…{whole[-kept:]}"
    return text


def ring(pen: ImageDraw.ImageDraw, disc: np.ndarray, colour: tuple[int, ...]) -> None:
    """Over everything, so that it shows where a hidden sphere is."""
    x, y, radius = disc.tolist()
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), None, colour, 3)


def spark(pen: ImageDraw.ImageDraw, discs: np.ndarray, size: float) -> None:
    """A star where two discs [2, 3] meet."""
    point = discs[::-1, 2] @ discs[:, :2] / discs[:, 2].sum()
    turns, reach = np.arange(16) * np.pi / 8, np.resize([size, 0.4 * size], 16)
    corners = point + reach[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    pen.polygon(corners.ravel().tolist(), "white", INK)


def blow(
    pen: ImageDraw.ImageDraw, discs: np.ndarray, size: int, age: float, text: str, side: int
) -> None:
    """A star that shrinks as its `age` goes from 0 to 1, and a number that rises."""
    spark(pen, discs, size * (1 - age))
    place, colour = discs[:, :2].mean(axis=0) - (0, size * (1 + age)), COLOURS[side, 1].astype(int)
    pen.text(
        tuple(place), text, tuple(colour), font(size), "mm", stroke_width=2, stroke_fill="white"
    )


def caption(picture: Image.Image, text: str, size: int) -> None:
    """At the foot, on up to two lines."""
    face, room, edge = font(size, text), 0.96 * picture.width, picture.height // 40
    first, *rest = textwrap.wrap(text, max(int(0.95 * len(text) * room / face.getlength(text)), 1))
    pen, lines = ImageDraw.Draw(picture), [first, *[" ".join(rest)] * bool(rest)]
    for k, line in enumerate(reversed(lines)):
        place = (edge, picture.height - edge - 1.25 * size * k)
        pen.text(
            place, fitted(line, face, room), INK, face, "ld", stroke_width=2, stroke_fill="white"
        )


def name_bodies(
    picture: Image.Image, discs: np.ndarray, side: np.ndarray, names: Sequence[str], size: int
) -> None:
    """Each name above its body. If the two would meet, the second is lifted."""
    pen, taken = ImageDraw.Draw(picture), None
    for k, name in enumerate(names):
        face = font(size, name)
        own, text = discs[side == k], fitted(name, face, 0.45 * picture.width)
        if not (own := own[own[:, 2] > 0]).size or not 0 <= own[:, 0].mean() <= picture.width:
            continue  # it is out of the picture
        half = face.getlength(text) / 2 + 2
        x = float(np.clip(own[:, 0].mean(), half, picture.width - half))
        y = max(float((own[:, 1] - own[:, 2]).min()) - 2, 2.6 * size)
        if taken and abs(x - taken[0]) < half + taken[2] and abs(y - taken[1]) < 1.3 * size:
            y = taken[1] - 1.3 * size
        colour, taken = tuple(COLOURS[k, 1].astype(int)), (x, y, half)
        pen.text((x, y), text, colour, face, "md", stroke_width=2, stroke_fill="white")


def numbered(spheres: Spheres, size: tuple[int, int], marked: Collection[int]) -> Image.Image:
    """A portrait with each sphere's number, even where another hides it."""
    camera, target, distance = sitting(spheres, size)
    picture = camera.draw(spheres, target, distance)
    pen, face = ImageDraw.Draw(picture), font(size[1] // 26)
    discs = camera.discs(spheres, target, distance)
    for i in marked:
        ring(pen, discs[i], ALARM)
    for i, (x, y, _) in enumerate(discs.tolist()):
        pen.text((x, y), str(i or "root"), INK, face, "mm", stroke_width=2, stroke_fill="white")
    return picture
