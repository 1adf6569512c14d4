"""A batch as the kernel's input, and its frames as arrays. Imports no JAX."""

from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from jaxgene.games.poses import ANGLES
from jaxgene.genome.neurons import SENSORS
from jaxgene.settings.rules import Rules
from jaxgene.sim.backend import Batch, Frames
from jaxgene.sim.kernel.layout import NEURON, ORDERS, SEAT, SPHERE, WORLD, Mode

_FRAME_ROWS = np.cumsum([3, 4, len(SENSORS), 1])  # where each field of a recorded frame ends
_MOTION_ROWS = 15


class Request(NamedTuple):
    words: np.ndarray  # uint32, beginning with the orders
    frame_shape: tuple[int, int, int, int]  # fights, frames, 2 seats, floats

    @property
    def orders(self) -> np.ndarray:
        """A view, through which they can be changed."""
        return self.words[: ORDERS.itemsize // 4].view(ORDERS).reshape(())


def request(
    rules: Rules, batch: Batch, mode: Mode, frames: int = 0, drives: np.ndarray | None = None
) -> Request:
    """A probe's `drives` [F, 2, frames, 1 + S] say if the motors are on, then their commands."""
    used, who = np.unique(batch.seats, return_inverse=True)
    roster, who = [batch.creatures[i] for i in used], who.reshape(batch.seats.shape)
    sizes = np.array([creature.size for creature in roster])
    counts = np.array([len(creature.neurons) for creature in roster])
    orders, seats = orders_for(rules, mode), np.zeros(who.shape, SEAT)
    parts = [
        orders,
        seats,
        unstructured_to_structured(np.concatenate([c.spheres for c in roster]), SPHERE),
        unstructured_to_structured(np.concatenate([c.neurons for c in roster]), NEURON),
        np.ascontiguousarray(batch.poses, np.float32),
        np.ascontiguousarray([] if drives is None else drives, np.float32),
    ]
    ends = np.cumsum([part.nbytes // 4 for part in parts])
    seats_at, spheres_at, neurons_at, poses_at, drives_at, end = ends
    each = np.arange(who.size).reshape(who.shape)
    seats["sphere_count"], seats["neuron_count"] = sizes[who], counts[who]
    seats["spheres_at"] = spheres_at + (sizes.cumsum() - sizes)[who] * (SPHERE.itemsize // 4)
    seats["neurons_at"] = neurons_at + (counts.cumsum() - counts)[who] * (NEURON.itemsize // 4)
    seats["pose_at"] = poses_at + each * batch.poses.shape[-1]
    seats["commands_at"] = drives_at + each * ((end - drives_at) // who.size)

    room = int(sizes.max()) if drives is None else drives.shape[-1] - 1
    orders["fights"], orders["seats_at"], orders["frames"] = len(who), seats_at, frames
    orders["sphere_room"], orders["neuron_room"] = room, counts.max()
    if mode is Mode.probe:
        orders["max_steps"] = frames
    floats = {
        Mode.fight: 0,
        Mode.relax: ANGLES.start + room,
        Mode.record: _FRAME_ROWS[-1] * room + counts.max(),
        Mode.probe: _MOTION_ROWS * room,
    }[mode]
    words = np.concatenate([part.reshape(-1).view(np.uint32) for part in parts])
    return Request(words, (len(who), frames, 2, int(floats)))


def orders_for(rules: Rules, mode: Mode) -> np.ndarray:
    orders, arena, relaxing = np.zeros((), ORDERS), rules.arena, mode is Mode.relax
    values = {name: getattr(rules.world, name) for name in (*WORLD, "solver_sweeps")} | {
        "mode": mode,
        "max_steps": rules.steps(arena.relax_seconds if relaxing else arena.fight_seconds),
        "steps_per_tick": rules.steps_per_tick,
        "brain_step": 1 / arena.brain_rate,
        "damping": arena.relax_damping * relaxing,
        "speed_limit": arena.speed_limit,
    }
    for name, value in values.items():
        orders[name] = value
    return orders


def by_sphere(frames: np.ndarray, room: int) -> np.ndarray:
    """[..., rows * room] to [..., room, rows]."""
    return frames.reshape(*frames.shape[:-1], -1, room).swapaxes(-1, -2)


def recorded(steps: np.ndarray, frames: np.ndarray, room: int, verdict: np.ndarray) -> Frames:
    """From one fight's frames [T, 2, floats]."""
    spheres, neurons = np.split(frames, [_FRAME_ROWS[-1] * room], axis=-1)
    position, orientation, sensors, motors = np.split(
        by_sphere(spheres, room), _FRAME_ROWS[:-1], axis=-1
    )
    return Frames(steps, position, orientation, sensors, motors[..., 0], neurons, verdict)
