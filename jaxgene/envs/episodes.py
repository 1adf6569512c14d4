"""An episode's states as a replay, or as pictures."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.envs.states import FightState
from jaxgene.games.judging import fighter_records
from jaxgene.phenotype.pack import Phenotype, joined_parents
from jaxgene.sim.recording import Frames
from jaxgene.view.render import Camera, Spheres


def stacked(states: Any) -> FightState:
    """A state, a list of them, or those that `scan` stacked, as NumPy arrays with time first."""
    parts = states if isinstance(states, Sequence) else [states]
    parts = jax.device_get([getattr(part, "pipeline_state", part) for part in parts])
    if not parts or not all(isinstance(part, FightState) for part in parts):
        raise JaxgeneError("give the states of one episode, from reset and step.")
    if parts[0].q.ndim == 2 and not isinstance(states, Sequence):
        return parts[0]
    if any(part.q.ndim > 1 for part in parts):
        raise JaxgeneError(
            "these states hold several episodes. Take one of them with jax.tree.map."
        )
    return jax.tree.map(lambda *leaves: np.stack(leaves), *parts)


def frames_of(states: FightState) -> Frames:
    """Up to the end of the fight."""
    data = states.data
    steps, over, seen = data.steps, data.done, data.spheres
    count = int(over.argmax()) + 1 if over.any() else len(over)
    if (np.diff(steps[:count]) <= 0).any():
        raise JaxgeneError(
            "these states do not follow each other. Record an episode without Brax's wrappers, "
            "which put a reset in place of its last state."
        )
    return Frames(
        steps=steps[:count],
        position=seen.position[:count],
        orientation=seen.orientation[:count],
        sensors=seen.sensors[:count],
        motors=data.signals.motors[np.minimum(np.arange(count) + 1, count - 1)],
        neurons=np.zeros((count, 2, 0), np.float32),
        stats=fighter_records(steps, data.stats)[count - 1],
    ).with_finite_end()


def pictures(
    states: FightState, pair: Sequence[Phenotype], size: tuple[int, int]
) -> list[np.ndarray]:
    camera, radius = Camera(size), np.concatenate([creature.radius for creature in pair])
    side, root = np.repeat([0, 1], [c.size for c in pair]), joined_parents(*pair) < 0
    drawn = []
    for position, orientation in zip(states.x.pos, states.x.rot, strict=True):
        target = (position.min(axis=0) + position.max(axis=0)) / 2
        distance = max(float(camera.distance_to_fit(position, radius, target)), 3.0)
        spheres = Spheres(position, orientation, radius, side, root)
        drawn.append(np.asarray(camera.draw(spheres, target, distance)))
    return drawn
