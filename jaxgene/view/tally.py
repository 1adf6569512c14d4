"""Who is ahead at each moment of a fight, and the blows that land."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from jaxgene.games import BUILT_IN
from jaxgene.sim.recording import Recording

BLOW_SECONDS = 0.3  # for which a blow is shown, as in `js/fight.js`
_SOFTEST_SHOWN = 1.0  # J


class Tally(NamedTuple):
    """The measure that a game turns on. That of a user's game is guessed from what it has."""

    what: str
    unit: str
    values: np.ndarray  # [T, 2], or [T, 1] if it is the same for both
    better: int  # 1 if more leads, -1 if less does, and 0 if that is not known

    @classmethod
    def of(cls, fight: Recording) -> Self:
        roots, game = fight.position[:, fight.parent < 0, :2], BUILT_IN.get(fight.game)
        away, known = np.linalg.norm(roots, axis=-1), int(game is not None)
        if fight.damage.size:
            return cls("Damage dealt", "J", fight.damage, known)
        if fight.ball.size:
            ball, (_, length, _, goal) = fight.ball[:, None, :2], fight.pitch
            goals = -np.sign(roots[0]) * (length / 2, 0)
            apart = np.linalg.norm(ball - (goals if goal else roots), axis=-1)
            return cls("Ball to goal" if goal else "Root to ball", "m", apart, -known)
        if fight.solo:
            middle = np.average(fight.position[..., :2], 1, fight.mass)[:, None]
            return cls("From the start", "m", np.linalg.norm(middle - middle[0], axis=-1), 0)
        if fight.spot:
            return cls("Root to the spot", "m", away, -known)
        if game and game.touch == "first" and fight.roles:
            gaps = _reaches(fight)[:, [fight.roles.index(game.roles[0])]]
            return cls(f"The {game.roles[1]} keeps its root clear by", "m", gaps, 0)
        if fight.ring:
            edge = np.maximum(fight.ring - fight.ring_shrink * fight.time, 0)[:, None]
            return cls("Root inside the ring by", "m", edge - away, known)
        return cls("Short of the other's root by", "m", _reaches(fight), -known)

    @property
    def digits(self) -> int:
        return 2 * (self.unit == "m")

    def words(self, frame: int, names: Sequence[str]) -> str:
        """As in `js/fight.js`."""
        values = self.values[frame].astype(float).round(self.digits) + 0.0
        first, *second = (f"{value:.{self.digits}f} {self.unit}" for value in values)
        if not second:
            return f"{self.what} {first}."
        text = f"{self.what}: {names[0]} {first}, {names[1]} {second[0]}."
        if lead := self.better * (values[0] - values[1]):
            text += f" {names[int(lead < 0)]} leads by {abs(lead):.{self.digits}f} {self.unit}."
        return text


def _reaches(fight: Recording) -> np.ndarray:
    """[T, 2] from each side's nearest surface to that of the other's root."""
    root = np.flatnonzero(fight.parent < 0)[1 - fight.side]
    apart = np.linalg.norm(fight.position - fight.position[:, root], axis=-1)
    gaps = np.maximum(apart - fight.radius - fight.radius[root], 0)
    return np.column_stack([gaps[:, fight.side == k].min(axis=1) for k in (0, 1)])


class Blow(NamedTuple):
    time: float
    sphere: int  # that struck
    struck: int
    damage: int  # J


def blows(fight: Recording) -> list[Blow]:
    """A recording has only the totals, so each is placed at the two spheres that were nearest."""
    dealt, found = np.diff(fight.damage, axis=0), []
    for t, side in zip(*np.nonzero(dealt >= _SOFTEST_SHOWN), strict=True):
        at, ours = fight.position[t : t + 2], fight.side == side
        gaps = np.linalg.norm(at[:, :, None] - at[:, None], axis=-1).min(axis=0)
        gaps = np.where(ours[:, None] > ours, gaps - fight.radius - fight.radius[:, None], np.inf)
        sphere, struck = divmod(int(gaps.argmin()), len(ours))
        found.append(
            Blow(round(float(fight.time[t + 1]), 3), sphere, struck, round(dealt[t, side]))
        )
    return found
