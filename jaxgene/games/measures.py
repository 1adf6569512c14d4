"""The table of what the referee measures of each side, until a step breaks the physics.

`Data.stats`, the kernel's header, a game's `End`, a run's history and the columns of results all
follow from it.
"""

import dataclasses
from typing import Any

from jaxgene.core.trees import BOOL, FLOAT, INT, Arrays, array


class Measures(Arrays):
    """Those that games are told of. A `column` is also one of every table of fights."""

    hit: Any = array(BOOL)  # whether it touched the other's root, in a game that this ends
    out: Any = array(BOOL)  # whether its root left the ring
    arrived: Any = array(BOOL)  # whether its root reached the goal
    root: Any = array(FLOAT, 3)  # [F, 2, 3] m, the last position of its root: x, y and height
    centre: Any = array(FLOAT, 3)  # [F, 2, 3] m, the last position of its centre of mass
    reach: Any = array(FLOAT)  # m, from its nearest surface to that of the other's root
    apart: Any = array(FLOAT)  # m, between the two centres of mass
    first_root: Any = array(FLOAT, 3)  # m, `root` at the start
    first_centre: Any = array(FLOAT, 3)  # m, `centre` at the start
    first_reach: Any = array(FLOAT)  # m, `reach` at the start
    first_apart: Any = array(FLOAT)  # m, `apart` at the start
    work: Any = array(FLOAT, column=True)  # J, done by its motors; braking counts for nothing
    path: Any = array(FLOAT, column=True)  # m, that its centre of mass travelled
    # m, from where its centre of mass began to where it ended
    displacement: Any = array(FLOAT, column=True)
    closest: Any = array(FLOAT, column=True)  # m, the least `reach` of the whole fight
    contact_seconds: Any = array(FLOAT, column=True)  # seconds for which it touched the other
    # seconds for which no sphere of it touched the floor
    airborne_seconds: Any = array(FLOAT, column=True)
    mean_height: Any = array(FLOAT, column=True)  # m, of its centre of mass
    damage: Any = array(FLOAT, column=True)  # J, that it dealt by blows
    ball: Any = array(FLOAT, 3)  # [F, 2, 3] m, where the ball ended, alike for both; 0 if none
    ball_closest: Any = array(FLOAT)  # m, the nearest that its surface came to the ball's
    scored: Any = array(BOOL)  # whether the ball went into the goal that it attacks


class Stats(Measures):
    """With those that only the referee needs."""

    conceded: Any = array(BOOL)  # set by whoever ends its fight from outside, so that it loses
    broken: Any = array(BOOL)  # its state is not finite, or a sphere is too fast or has sunk
    overflow: Any = array(INT)  # contacts that found no slot
    height_sum: Any = array(FLOAT)  # what `mean_height` is worked out from,
    airborne_steps: Any = array(INT)  # and `airborne_seconds`


TOLD = tuple(field.name for field in dataclasses.fields(Measures))  # type: ignore[arg-type]
COLUMNS = tuple(f.name for f in dataclasses.fields(Stats) if "column" in f.metadata)  # type: ignore[arg-type]
