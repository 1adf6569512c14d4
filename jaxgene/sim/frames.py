"""Watching fights tick by tick: recording them, and probing the physics with given commands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from jaxgene.games.poses import padded
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.world import MAX_STEPS
from jaxgene.sim.arena import Arena
from jaxgene.sim.launch import Launch
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.model import Batch
from jaxgene.sim.motion import Motion, motor_constants
from jaxgene.sim.recording import Frames
from jaxgene.sim.run import Backend, Queue, checked
from jaxgene.sim.types import Data, Drive

_TICKS = 100  # that are unpacked together
_AT_ONCE = 16  # fights whose frames are held


def record(backend: Backend, batch: Batch) -> Iterator[Frames]:
    """The fights in turn, each with the bits that it has when it is run whole.

    The ticks are taken in a loop on the host. A `scan` would have XLA start its compiler, which
    takes a training run an eighth more memory.
    """
    for first in range(0, len(batch.roster), _AT_ONCE):
        yield from _each(backend, batch.only(slice(first, first + _AT_ONCE)), _record)


@jax_defaults()
def _each(backend: Backend, batch: Batch, play: Callable[[Launch, np.ndarray], Iterable]) -> list:
    """What `play` gives for each of the fights of a launch, in the batch's order."""
    found: dict[int, Any] = {}
    queue, [worker, *_] = Queue(batch), backend.workers(len(batch.roster), on_host=True)
    with jax.core.eval_context():
        while len(fights := queue.take(worker, len(queue))):
            (launch := worker.launch(batch.only(fights))).advance(0)
            found.update(zip(fights, play(launch, fights), strict=True))
    return [found[fight] for fight in sorted(found)]


def _record(launch: Launch, fights: np.ndarray) -> Iterator[Frames]:
    model, count = launch.batch.model, len(fights)
    sizes, brains = (x.size[launch.batch.roster].max(axis=1) for x in (model.body, model.brain))
    spheres, neurons = (np.s_[:, :count, :, : most.max()] for most in (sizes, brains))
    columns, parts = len(model.definition.observed), []

    def watch(ticks: int) -> bool:
        """Keeps the bodies before each tick, and what the brains made of them in it."""
        data = launch.each_tick(ticks)
        seen, signals = data.spheres, data.signals
        each = seen.position, seen.orientation, seen.sensors[..., :columns]
        own = [data.steps[:-1, :count], *(x[spheres][:-1] for x in each)]
        own += [signals.motors[spheres][1:], signals.outputs[neurons][1:]]
        ball = np.concatenate([data.ball.position, data.ball.orientation], axis=-1)
        own += [data.stats.damage[:-1, :count], ball[:-1, :count]]
        parts.append([x.copy() for x in own])
        return data.done[-1].all()

    while not watch(_TICKS):
        pass
    # One tick past the end shows what the brains make of the last frame.
    launch.write((last := checked(launch).replace()).replace(done=last.refused))
    watch(1)
    steps, *of_spheres, outputs, damage, ball = (
        np.concatenate(x).swapaxes(0, 1) for x in zip(*parts, strict=True)
    )
    for k, (size, brain) in enumerate(zip(sizes, brains, strict=True)):
        shown = np.append(np.flatnonzero(steps[k] < steps[k, -1]), -1)
        own = [field[k, shown, :, :size] for field in of_spheres]
        stats = last.stats.map(lambda x: x[k].copy())  # noqa: B023
        own += [outputs[k, shown, :, :brain], damage[k, shown], ball[k, shown]]
        yield Frames._make([steps[k, shown], *own, stats])


def probe(
    arena: Arena,
    pairs: Sequence[Sequence[Phenotype]],
    start: np.ndarray,
    commands: np.ndarray,
    powered: np.ndarray | bool = True,
    prepare: Callable[[Data], Data] = lambda data: data,
) -> Motion:
    """Steps bodies from the poses `start` [F, 2, 7 + S], with no brains and no end. `commands`
    [T, F, 2, S] are shares of top speed for each physics step, and `powered` [T, F] says when
    the motors are on. `prepare` may change the data that they wake with."""
    creatures, size = [creature for pair in pairs for creature in pair], commands.shape[-1]
    batch = Batch.of(arena.rules, creatures, np.arange(len(creatures)).reshape(-1, 2), start)
    endless = {"max_steps": MAX_STEPS, "speed_limit": np.inf, "ends_on_hit": False}
    drives = np.where(np.broadcast_to(powered, commands.shape[:2]), Drive.actions, Drive.limp)

    def play(launch: Launch, fights: np.ndarray) -> np.ndarray:
        launch.write(prepare(checked(launch).replace()))
        rows = []
        for drive, actions in zip(drives[:, fights, None], commands[:, fights], strict=True):
            launch.advance(1, drive, actions)
            seen = launch.read().spheres
            angle = seen.sensors[..., ALL_SENSORS.index("joint_angle"), None]
            parts = [seen.position, seen.orientation, seen.velocity, seen.spin, angle]
            rows.append(np.concatenate([*parts, seen.rotor_speed[..., None]], -1)[:, :, :size])
        return np.stack(rows, axis=1)[: len(fights)]

    each = _each(arena.backend, batch.changed(steps_per_tick=1, **endless), play)
    rows = padded([own.swapaxes(0, 2) for own in each], size).transpose(3, 0, 2, 1, 4)
    constants = padded([motor_constants(c, arena.rules.world) for c in creatures], size)
    return Motion.of(rows.astype(float), constants[batch.roster].astype(float))
