"""The one table of who beat whom."""

import numpy as np

from jaxgene.analysis import matches
from jaxgene.games.outcomes import OUTCOME


def test_a_win_counts_from_either_seat_and_breaking_the_physics_loses():
    fights = [
        ((0, 1), 0, (False, False)),
        ((1, 0), 1, (False, False)),
        ((0, 2), -1, (False, False)),
        ((1, 2), -1, (True, False)),
        ((2, 0), -1, (True, True)),
    ]
    outcomes = np.zeros(len(fights), OUTCOME)
    outcomes["creatures"], outcomes["winner"], outcomes["broken"] = zip(*fights, strict=True)
    assert matches.table(outcomes, 3).tolist() == [[0, 2, 0], [0, 0, 0], [0, 1, 0]]
