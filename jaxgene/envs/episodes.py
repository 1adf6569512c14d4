"""An episode's states as a replay, or as pictures."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.envs.pairings import Episode, Pairings
from jaxgene.sim.recording import SPOT, Frames, from_frames, pitch_of
from jaxgene.view.render import Camera, Floor, Spheres
from jaxgene.view.trajectory import Trajectory


def stacked(states: Any) -> Episode:
    """NumPy arrays with time first, from a Brax state, a list of them, or a stack from `scan`."""
    parts = states if isinstance(states, Sequence) else [states]
    parts = [getattr(part, "pipeline_state", part) for part in parts]
    parts = jax.device_get([getattr(part, "episode", None) for part in parts])
    if not parts or not all(isinstance(part, Episode) for part in parts):
        raise JaxgeneError("give the states of one episode, from reset and step.")
    if parts[0].start.ndim == 1 and not isinstance(states, Sequence):
        return parts[0]
    if any(part.start.ndim for part in parts):
        raise JaxgeneError(
            "these states hold several episodes. Take one of them with jax.tree.map."
        )
    return jax.tree.map(lambda *leaves: np.stack(leaves), *parts)


def trajectory(pairings: Pairings, states: Episode) -> Trajectory:
    pairing = int(states.pairing[0])
    pair = [pairings.phenotypes[i].motionless() for i in pairings.pairs[pairing]]
    rules, names = pairings.settings.rules, pairings.names(pairing)
    density = pairings.rows(pairings.batch, pairing, states.start[0]).model.world.density
    seen = from_frames(_frames(states, len(pairings.sensors)), pair, rules, density=density)
    seen = dataclasses.replace(seen, names=(names[0], "" if seen.solo else names[1]))
    return Trajectory(**vars(seen), arena=str(pairings.arena))


def _frames(states: Episode, sensors: int) -> Frames:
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
        sensors=seen.sensors[:count, ..., :sensors],
        motors=data.signals.motors[np.minimum(np.arange(count) + 1, count - 1)],
        neurons=np.zeros((count, 2, 0), np.float32),
        damage=data.stats.damage[:count],
        ball=np.hstack([data.ball.position, data.ball.orientation])[:count],
        stats=data.stats.map(lambda x: x[count - 1]),
    ).with_finite_end()


def pictures(pairings: Pairings, states: Episode, size: tuple[int, int]) -> list[np.ndarray]:
    """One for each of `states`, which are NumPy arrays with one leading axis."""
    camera, seen, drawn = Camera(size), states.data.spheres, []
    rules, game, ball = pairings.settings.rules, pairings.game, states.data.ball
    ball_radius, *pitch = pitch_of(game)
    floor = Floor(rules.ring, rules.arena.ring_shrink, game.goal or SPOT * game.spot, tuple(pitch))
    for k, pairing in enumerate(states.pairing.tolist()):
        pair = [pairings.phenotypes[i] for i in pairings.pairs[pairing]]
        pair = pair[: 2 - game.solo]
        real = np.arange(seen.position.shape[2]) < pairings.sizes[pairing, :, None]
        real[1] &= not game.solo
        position, orientation = np.nan_to_num(seen.position[k][real]), seen.orientation[k][real]
        radius, (side, number) = np.concatenate([c.radius for c in pair]), np.nonzero(real)
        spheres = Spheres(position, orientation, radius, side, number == 0)
        spheres = spheres.with_ball(np.append(ball.position[k], ball.orientation[k]), ball_radius)
        target = (spheres.position.min(axis=0) + spheres.position.max(axis=0)) / 2
        distance = max(float(camera.distance_to_fit(spheres.position, spheres.radius, target)), 3.0)
        now = floor._replace(left=int(states.data.stats.first_root[k, :, 0].argmin()))
        now = now.at(float(states.data.seconds[k]))
        drawn.append(np.array(camera.draw(spheres, target, distance, now)))
    return drawn
