"""Watching fights tick by tick: recording them, and probing the physics with given commands."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np

from jaxgene.games.judging import fighter_records
from jaxgene.games.poses import padded
from jaxgene.genome.neurons import SENSORS
from jaxgene.settings.world import MAX_STEPS
from jaxgene.sim.backend import Backend, Launch, refuse_unsound
from jaxgene.sim.batch import Batch
from jaxgene.sim.motion import Motion
from jaxgene.sim.options import own_options
from jaxgene.sim.policies import with_policies
from jaxgene.sim.recording import Frames
from jaxgene.sim.types import Data, Drive, Spheres

_AT_ONCE = 16  # fights whose frames are held
_TICKS = 32  # between two downloads


def record(backend: Backend, batch: Batch) -> Iterator[Frames]:
    """The fights in turn, each with the bits that it has when it is run whole.

    The ticks are taken in a loop on the host. A `scan` would have XLA start its compiler, which
    takes a training run an eighth more memory.
    """
    for first in range(0, len(batch.sides), _AT_ONCE):
        yield from _each(backend, batch.only(slice(first, first + _AT_ONCE)), _record)


@own_options()
def _each(backend: Backend, batch: Batch, play: Callable[..., Iterable]) -> list:
    """What `play` gives for each of the `fights` of a launch, in the batch's order."""
    found: dict[int, Any] = {}
    with jax.core.eval_context():
        for group in backend.groups(batch):
            for fights in backend.split(group):
                own = batch.only(fights)
                launch = with_policies(backend.load(own, backend.workers[0]), own)
                found.update(zip(fights, play(launch, batch, fights), strict=True))
    return [found[fight] for fight in sorted(found)]


def _record(launch: Launch, whole: Batch, fights: np.ndarray) -> Iterator[Frames]:
    batch, count, one_tick = whole.only(fights), len(fights), launch.control(1)
    sizes, brains = batch.sizes.max(axis=1), batch.neurons.max(axis=1)
    spheres, neurons = sizes.max(), brains.max()

    def frames_of(several: list[Any]) -> tuple[Data, list[np.ndarray]]:
        """For each but the last: the bodies, and what the brains made of them in the next tick."""
        data = launch.download(several)
        sensors = data.spheres.sensors[..., : batch.definition.sensor_columns]
        seen = data.spheres.position, data.spheres.orientation, sensors
        each = [data.steps[:-1, :count], *(x[:-1, :count, :, :spheres] for x in seen)]
        each += [data.signals.motors[1:, :count, :, :spheres]]
        each += [data.signals.outputs[1:, :count, :, :neurons]]
        return jax.tree.map(lambda x: x[-1], data), [x.copy() for x in each]

    held, parts = [launch.advance(None, launch.control(0))], []
    while True:
        held = held[-1:]
        for _ in range(_TICKS):
            held.append(launch.advance(held[-1], one_tick))
        last, part = frames_of(held)
        parts.append(part)
        if last.done.all():
            break
    refuse_unsound(last, count)
    # One tick past the end shows what the brains make of the last frame.
    reopened = launch.upload(last.replace(done=last.refused))
    parts.append(frames_of([held[-1], launch.advance(reopened, one_tick)])[1])

    steps, *of_spheres, outputs = (
        np.concatenate(x).swapaxes(0, 1) for x in zip(*parts, strict=True)
    )
    records = fighter_records(last.steps, last.stats)
    for k, (size, brain) in enumerate(zip(sizes, brains, strict=True)):
        shown = np.append(np.flatnonzero(steps[k] < steps[k, -1]), -1)
        own = [field[k, shown, :, :size] for field in of_spheres]
        yield Frames._make([steps[k, shown], *own, outputs[k, shown, :, :brain], records[k]])


def probe(
    backend: Backend,
    batch: Batch,
    commands: np.ndarray,
    powered: np.ndarray,
    constants: np.ndarray,
    prepare: Callable[[Data], Data] = lambda data: data,
) -> Motion:
    """See `Arena.probe`. `constants` are those that `Motion.of` takes."""
    endless = {"max_steps": MAX_STEPS, "speed_limit": np.inf, "ends_on_hit": False}
    room = commands.shape[-1]

    def play(launch: Launch, _: Batch, fights: np.ndarray) -> np.ndarray:
        woken, rows = launch.read(launch.advance(None, launch.control(0))), []
        refuse_unsound(woken, len(fights))
        held = launch.upload(prepare(woken))
        drives = np.where(powered[:, fights, None], Drive.actions, Drive.limp)
        for first in range(0, len(commands), _TICKS):
            several, steps = [], slice(first, first + _TICKS)
            for drive, actions in zip(drives[steps], commands[steps, fights], strict=True):
                several.append(held := launch.advance(held, launch.control(1, drive, actions)))
            rows.append(_motion_row(launch.download(several).spheres)[:, : len(fights), :, :room])
        return np.concatenate(rows).swapaxes(0, 1)

    each = _each(backend, batch.changed(steps_per_tick=1, **endless), play)
    rows = padded([own.swapaxes(0, 2) for own in each], room).transpose(3, 0, 2, 1, 4)
    return Motion.of(rows.astype(float), constants)


def _motion_row(seen: Spheres) -> np.ndarray:
    joint = np.stack([seen.sensors[..., SENSORS.index("joint_angle")], seen.rotor_speed], axis=-1)
    return np.concatenate([seen.position, seen.orientation, seen.velocity, seen.spin, joint], -1)
