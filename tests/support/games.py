"""Creatures that sense the centre, and fights that use every part of the games' referee."""

import numpy as np

from jaxgene import Game, Settings
from jaxgene.games.starts import series
from jaxgene.phenotype import pack
from jaxgene.sim.arena import PLACEHOLDER
from jaxgene.sim.engines import open_arena
from jaxgene.sim.model import Batch
from tests.support import ball, cart, packed

RACE = Game("race", lambda end: -end.from_centre, winner=lambda end: end.arrived, goal=0.3)
NEAR = {"start_gap": 0.1, "fight_seconds": 0.8, "relax_seconds": 0}
CASES = [
    NEAR | {"game": "sumo", "ring_radius": 0.7, "ring_shrink": 0.2, "sensor_noise": 0.05},
    NEAR | {"game": "chase", "blind": True, "randomise": {"friction": (0.8, 1.2)}},
    NEAR | {"game": RACE},
    {"game": "walk", "fight_seconds": 0.5, "relax_seconds": 0, "sensor_noise": 0.01},
]


def listener(body):
    """The body, with a neuron that repeats each sensor of its last sphere. The centre's azimuth
    turns that sphere."""
    rows = [*(pack.FIRST_SENSOR + 32 * np.arange(9)), *(pack.FIRST_ADDED + 32 * np.arange(3))]
    numbers = np.array(rows) + body.size - 1
    neurons = np.zeros((len(numbers), pack.NEURON_COLUMNS))
    neurons[:, pack.SOURCES.start], neurons[:, pack.WEIGHTS.start] = numbers, 0.1  # type `add`
    spheres = body.spheres.copy()
    spheres[-1, [pack.MOTOR_SOURCE, pack.MOTOR_WEIGHT]] = numbers[-2], 0.1
    return pack.from_arrays(spheres, np.vstack([body.neurons, neurons]))


def all_games() -> Batch:
    """Four fights of each of `CASES`, in one batch."""
    creatures = [listener(packed(cart())), packed(ball(0.2)), listener(packed(cart(-1, 1)))]
    seats, starts = series(np.array([[0, 1], [2, 1]]), 2, 0, 5, False)
    each = [open_arena(Settings(**case).rules).place(creatures, seats, starts) for case in CASES]
    roster, poses = (
        np.concatenate([getattr(b, name) for b in each]) for name in ("roster", "poses")
    )
    groups = [vars(batch.model.world) | vars(batch.model.game) for batch in each]
    constants = {k: np.concatenate([np.broadcast_to(g[k], 4) for g in groups]) for k in groups[0]}
    roster[-4:, 0], roster[-4:, 1] = seats[:, 0], len(creatures)  # those of `walk`
    batch = Batch.of(Settings().rules, [*creatures, PLACEHOLDER], roster, poses).changed(
        **constants
    )
    return batch._replace(model=batch.model.replace(definition=RACE))
