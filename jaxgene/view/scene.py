"""What the renderer and the viewer both need to know about a fight or a body."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from jaxgene import games
from jaxgene.core.errors import one_line
from jaxgene.games import BUILT_IN, COMBAT
from jaxgene.phenotype.develop import Sphere
from jaxgene.sim.recording import Recording
from jaxgene.view.render import YAW, Floor, Spheres

_TOUCHING = 0.003  # m: the referee's 2 mm, and room for rounding
_SIDE_ON = math.radians(35)  # how far from side-on a winning touch may be seen
_TIME_UP = {
    "combat": "no root was touched first",
    "sumo": "both are still in the ring",
    "hill": "both are as near to the spot",
    "chase": "the time ran out before it was caught",
    "football": "there was no goal",
}
COLOURS = ("orange", "blue")


def floor_of(fight: Recording) -> Floor:
    left = int(fight.position[0, fight.parent < 0, 0].argmin())
    return Floor(fight.ring, fight.ring_shrink, fight.spot, fight.pitch[1:], left ^ flip(fight))


def landmarks(fight: Recording) -> list[list[float]]:
    """The x, y and radius of each fixed thing that a camera keeps in view."""
    _, length, _, goal = fight.pitch
    start = [[*fight.position[0, 0, :2].round(2).tolist(), 0.1]] * (fight.unit == "m")
    goals = [[x * length / 2, y * goal / 2, 0.3] for x in (-1, 1) for y in (-1, 1) if goal]
    return [[0, 0, fight.spot]] * bool(fight.spot) + start + goals


class Finish(NamedTuple):
    """How to show what decided a fight."""

    marked: tuple[int, ...] = ()  # in gold: a winning sphere and the root that it hit, or one root
    turn: float = 0.0  # radians by which the camera goes round, so that neither hides the other

    @classmethod
    def of(cls, fight: Recording) -> Self:
        if not (touch := _touch(fight)):
            roots, out = np.flatnonzero(fight.parent < 0), _out_of_ring(fight)
            return cls(tuple(roots[out[:1] or [fight.winner] * _by_spot(fight)].tolist()))
        sphere, root, _ = touch
        x, y, _ = fight.position[-1, sphere] - fight.position[-1, root]
        off = math.remainder(math.atan2(y, x) + math.pi / 2 - YAW, math.pi)
        return cls((sphere, root), round(off - min(max(off, -_SIDE_ON), _SIDE_ON), 3))


def flip(fight: Recording) -> int:
    """1 if the first creature is blue, since a role has one colour wherever it is listed."""
    game = games.find(fight.game) if games.is_known(fight.game) else COMBAT
    return int(getattr(fight, "blue", bool(game.roles) and fight.roles == game.roles[::-1]))


def frames_of(fight: Recording) -> int:
    """How many can be shown. An invalid fight's last frame is where the physics broke."""
    return max(len(fight.time) - fight.invalid, 1)


def _touch(fight: Recording) -> tuple[int, int, float] | None:
    """If a touch won: the winner's sphere, the loser's root, and the gap between them. Under sudden
    death, that is wider than a touch."""
    game = BUILT_IN.get(fight.game)  # a file holds only the name of a user's game
    if fight.winner < 0 or (game and not game.touch):
        return None
    if game and game.touch == "first" and fight.roles[fight.winner :][:1] != game.roles[:1]:
        return None
    root = int(np.flatnonzero(fight.side != fight.winner)[0])
    apart = np.linalg.norm(fight.position[-1] - fight.position[-1, root], axis=1)
    gaps = np.where(fight.side == fight.winner, apart - fight.radius - fight.radius[root], np.inf)
    touched = game is COMBAT or gaps.min() <= _TOUCHING
    return (int(gaps.argmin()), root, float(gaps.min())) if touched else None


def _from_centre(fight: Recording) -> np.ndarray:
    """Of each root at the end, over the floor."""
    return np.hypot(*fight.position[-1, fight.parent < 0, :2].T)


def _out_of_ring(fight: Recording) -> list[int]:
    """The sides that are."""
    if not fight.ring or fight.invalid:
        return []
    edge = floor_of(fight).at(fight.time[-1]).ring - 1e-4
    return np.flatnonzero(_from_centre(fight) > edge).tolist()


def _by_spot(fight: Recording) -> bool:
    return bool(fight.spot and fight.winner == _from_centre(fight).argmin())


def names_of(fight: Recording) -> list[str]:
    """Of those that take part, with their roles. Two of one name are told apart by colour."""
    names = list(map(one_line, fight.names[: 2 - fight.solo]))
    marks = fight.roles or COLOURS * (len(set(names)) < len(names))
    return [
        name if name.endswith(f":{mark}") else f"{name} ({mark})"
        for name, mark in zip(names, marks, strict=False)
    ] or names


def shortened(names: Sequence[str], most: int) -> list[str]:
    """To about so many characters. Each keeps its start, and the place where it differs from the
    likest of the others."""
    order, shared = sorted(names), dict.fromkeys(names, 0)
    for a, b in itertools.pairwise(order):
        same = next((k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(a))
        shared |= {name: max(shared[name], same) for name in (a, b)}
    head, tail = most // 3, most - most // 3

    def short(name: str) -> str:
        end = len(name) if shared[name] < head else min(shared[name] + tail // 2, len(name))
        start = max(end - tail, head)
        kept = name[:head] + "…" * (start > head) + name[start : start + tail]
        return kept + "…" * (start + tail < len(name))

    return list(map(short, names))


def rule(fight: Recording) -> str:
    """What wins, and what the marks on the floor are."""
    marks = ["The ring is red."] * bool(fight.ring) + ["The spot is green."] * bool(fight.spot)
    marks += ["Each defends the goal of its own colour."] * bool(fight.pitch[3])
    if fight.solo and not marks:
        marks = ["The lines are a metre apart."]
    return " ".join([one_line(fight.wins), *marks])


def ending(fight: Recording) -> str:
    """How it ended, and why."""
    after, names = f"after {fight.time[-1]:.2f} s", names_of(fight)
    if fight.invalid:
        return f"Invalid {after}: the physics broke."
    if fight.solo:
        return f"{fight.summary}."
    summary = f"{names[fight.winner]} wins {after}" if fight.winner >= 0 else f"Draw {after}"
    if touch := _touch(fight):
        sphere, _, gap = touch
        number = sphere - np.flatnonzero(fight.side == fight.winner)[0]
        part = f"its sphere {number}" if number else "its root"
        if gap > _TOUCHING:
            near = f"{100 * gap:.1f} cm"
            return f"{summary}, by sudden death: {part} came within {near} of the root (in gold)."
        return f"{summary}: {part} touched the root (in gold)."
    return f"{summary}: {_cause(fight, names)}."


def _cause(fight: Recording, names: list[str]) -> str:
    """Of an end without a touch."""
    out, away = _out_of_ring(fight), _from_centre(fight)
    if out:
        return "both left the ring" if out[1:] else f"{names[out[0]]} left the ring (root in gold)"
    if _by_spot(fight):
        return (
            f"its root (in gold) is {away.min():.2f} m from the middle of the spot, and the "
            f"other's {away.max():.2f} m"
        )
    if fight.pitch[3] and abs(fight.ball[-1, 0]) > fight.pitch[1] / 2:
        return "a goal"
    if fight.damage.size:
        game, dealt = BUILT_IN.get(fight.game), sorted(fight.damage[-1], reverse=True)
        how = "a knockout, with " * bool(game and dealt[0] >= game.knockout)
        return how + "{:.0f} J of damage to {:.0f} J".format(*dealt)
    scores = "the scores are {:.0f} and {:.0f}".format(*fight.fitness)
    return _TIME_UP.get(fight.game, scores)


def standing(body: tuple[Sphere, ...]) -> Spheres:
    """A body as it grew, with every joint at angle 0, set down on the floor."""
    position, radius = (
        np.array([s.position for s in body], float),
        np.array([s.radius for s in body]),
    )
    position[:, 2] += (radius - position[:, 2]).max()
    orientation, index = np.array([s.orientation for s in body]), np.arange(len(body))
    return Spheres(position, orientation, radius, 0 * index, index == 0)
