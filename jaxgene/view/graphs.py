"""Drawing directed graphs of boxes, laid out in columns. Lengths are inches."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

INK, GREY = "#1e2228", "#9aa1ab"
_BOX_HEIGHT, _LANE, _LETTER, _LABEL_ROOM = 0.42, 0.2, 0.072, 0.85


class Box(NamedTuple):
    text: str
    column: int
    colour: str
    live: bool = True


class Arrow(NamedTuple):
    source: Hashable
    target: Hashable
    text: str
    live: bool = True
    dashed: bool = False


class Graph:
    """Every box has a row to itself, with a lane for each arrow that enters it. An arrow drops from
    its source's column to its lane and runs along that, so no line or label meets another box."""

    def __init__(self, boxes: dict[Hashable, Box], arrows: list[Arrow]) -> None:
        self._boxes, self._arrows = boxes, arrows
        entering = Counter(arrow.target for arrow in arrows)
        gap = max([_LABEL_ROOM, *(len(arrow.text) * _LETTER * 0.85 + 0.55 for arrow in arrows)])
        self._left: dict[int, float] = {}
        self._wide: dict[int, float] = {}
        self.width = 0.1
        for column in sorted({box.column for box in boxes.values()}):
            texts = [box.text for box in boxes.values() if box.column == column]
            letters = max(len(line) for text in texts for line in text.splitlines())
            self._left[column], self._wide[column] = self.width, letters * _LETTER + 0.25
            self.width += self._wide[column] + gap
        self._top: dict[Hashable, float] = {}
        self._tall: dict[Hashable, float] = {}
        self.height = 0.05
        for key, box in boxes.items():
            lines = box.text.count("\n") + 1
            self._top[key] = self.height
            self._tall[key] = max(_BOX_HEIGHT * lines / 2 + 0.03, entering[key] * _LANE + 0.08)
            self.height += self._tall[key] + 0.07

    def draw(self, axes: Axes, x: float, y: float) -> None:
        """With its top left corner at x, y, on axes whose y runs downward."""
        for key, box in self._boxes.items():
            left, wide = x + self._left[box.column], self._wide[box.column]
            top, tall, ink = y + self._top[key], self._tall[key], INK if box.live else GREY
            fill = box.colour if box.live else "#f4f5f7"
            shape = "round,pad=0,rounding_size=0.06"
            axes.add_patch(
                FancyBboxPatch((left, top), wide, tall, shape, fc=fill, ec=ink, zorder=3)
            )
            axes.text(
                left + wide / 2,
                top + tall / 2,
                box.text,
                size=8,
                color=ink,
                ha="center",
                va="center",
            )
        seen: Counter[Hashable] = Counter()
        entering = Counter(arrow.target for arrow in self._arrows)
        for arrow in self._arrows:
            seen[arrow.target] += 1
            share = (seen[arrow.target] - 0.35) / (entering[arrow.target] + 0.2)
            self._draw_arrow(
                axes, arrow, x, y, self._top[arrow.target] + share * self._tall[arrow.target]
            )

    def _draw_arrow(self, axes: Axes, arrow: Arrow, x: float, y: float, lane: float) -> None:
        source, target = self._boxes[arrow.source], self._boxes[arrow.target]
        peers = [key for key, box in self._boxes.items() if box.column == source.column]
        edge = x + self._left[source.column] + self._wide[source.column]
        trunk = edge + 0.08 + 0.3 * (len(peers) - peers.index(arrow.source)) / len(peers)
        level = y + self._top[arrow.source] + 0.05
        forward = target.column > source.column
        end = x + self._left[target.column] + (0 if forward else self._wide[target.column])
        points = [(edge, level), (trunk, level), (trunk, y + lane), (end, y + lane)]
        ink = INK if arrow.live else GREY
        style: dict[str, Any] = {
            "color": ink,
            "lw": 0.9,
            "ls": "--" if arrow.dashed else "-",
            "zorder": 1 + arrow.live,
        }
        axes.add_patch(
            FancyArrowPatch(path=Path(points), arrowstyle="-|>", mutation_scale=8, **style)
        )
        if forward:
            axes.text(
                end - 0.12, y + lane - 0.015, arrow.text, size=7, color=ink, ha="right", va="bottom"
            )
        else:
            axes.text(
                end + 0.44, y + lane - 0.015, arrow.text, size=7, color=ink, ha="left", va="bottom"
            )
