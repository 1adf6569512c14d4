"""Fights on one device, stepped from Python. Training, replays and environments all go this way."""

import abc
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxgene.core.trees import FLOAT, INT
from jaxgene.games import compiled_as
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.sim import blocks, policies
from jaxgene.sim.kernel.library import Library
from jaxgene.sim.machine.options import compiler_options
from jaxgene.sim.model import Batch
from jaxgene.sim.types import Control, Data, Drive, Engine, Model, Shape

SIZES = np.array([4, 8, 12, 16, 24, 32])  # that the JAX engine pads bodies to


class Downloaded:
    """Stands for a launch's `Data` until its next call. A group comes to the host, as NumPy arrays,
    when it is first read."""

    def __init__(self, fetch: Callable[[str], dict[str, Any]]) -> None:
        self._fetch = fetch

    def __getattr__(self, name: str) -> Any:
        vars(self).update(self._fetch(name))
        return vars(self)[name]

    def replace(self, **changes: Any) -> Data:
        """All of it."""
        return Data(**{name: getattr(self, name) for name in Data.__match_args__} | changes)  # type: ignore[attr-defined]


class Launch(abc.ABC):
    """It has room for `shape.fights`. Rows that only fill it have nobody, and are refused."""

    def __init__(self, batch: Batch, shape: Shape, count: int) -> None:
        """With a `count`, it has so many rows, in which any of the batch's fights can be placed."""
        self.batch, self.shape, self.count = batch, shape, count or len(batch.roster)
        self.kept = blocks.DATA  # the groups of the data that its calls must give
        self._held: Any = None  # the data, in whatever form the engine likes, once they have begun
        self._roster = np.full((shape.fights, 2), -1, INT)
        self._steps_per_tick = np.ones(shape.fights, INT)
        if not count:
            self.place(batch, slice(self.count))

    def place(self, fights: Batch, rows: Any) -> None:
        """Puts fights among the same creatures in some rows, which are then to be restarted."""
        self._roster[rows] = fights.roster
        self._steps_per_tick[rows] = fights.model.game.steps_per_tick

    @abc.abstractmethod
    def _call(self, control: Control) -> None: ...

    @abc.abstractmethod
    def _fetch(self, name: str) -> dict[str, Any]:
        """That field of the data, and any that come with it."""

    @abc.abstractmethod
    def write(self, data: Data) -> None: ...

    def read(self) -> Any:
        return Downloaded(self._fetch)

    def each_tick(self, ticks: int) -> Data:
        """Advances one tick at a time. Gives the data before the first tick, and after each."""
        several = [self.read().replace()]
        for _ in range(ticks):
            self.advance(1)
            several.append(self.read().replace())
        return jax.tree.map(lambda *arrays: np.array(arrays), *several)

    def _control(
        self, ticks: Any, drive: Any = Drive.brain, actions: Any = None, restart: Any = False
    ) -> Control:
        count, (rows, _, spheres, _) = self.count, self.shape
        control = Control(
            *(np.zeros(rows, INT), np.zeros((rows, 2), INT)),
            *(np.zeros((rows, 2, spheres), FLOAT), np.zeros(rows, bool)),
        )
        control.ticks[:count], control.drive[:count] = ticks, drive
        control.restart[:count] = restart
        if actions is not None:
            control.actions[:count, :, : actions.shape[-1]] = actions[..., :spheres]
        return control

    def advance(
        self, ticks: Any, drive: Any = Drive.brain, actions: Any = None, restart: Any = False
    ) -> None:
        """The first call begins the fights. `ticks` and `restart` are broadcast to [F], `drive` to
        [F, 2], and `actions` [F, 2, S] is padded. Agents follow their policies where others follow
        their brains, and a side that is given NaN forfeits."""
        control = self._control(ticks, drive, actions, restart)
        if not (self.batch.policies or (actions is not None and np.isnan(actions).any())):
            return self._call(control)
        if self._held is None or control.restart.any():
            self._call(control.replace(ticks=0 * control.ticks))
        agents = policies.seated(self.batch.policies, self._roster)
        stride = math.gcd(*(agent.policy.action_repeat for agent in agents)) or control.ticks.max()
        left, sizes = control.ticks, self.batch.model.body.size[self._roster]
        while (left := left * ~(data := self.read()).done).any():
            tick = data.steps // self._steps_per_tick
            drive, actions, faulty = policies.steer(agents, data, control, tick, sizes, np)
            if (faulty := faulty & (left > 0)[:, None]).any():
                self.write(policies.forfeited(data, faulty))
            ticks = np.minimum(left, stride - tick % stride)
            self._call(Control(ticks, drive.astype(INT), actions, np.zeros_like(control.restart)))
            left = left - ticks


class KernelLaunch(Launch):
    """Padding changes no bit, so any fights share one. `schedule` holds how many threads a CPU is
    to use, and a ticket for `Library.cancel`."""

    def __init__(
        self, batch: Batch, device: Any, library: Library, schedule: list[int], count: int
    ) -> None:
        fights, creatures, spheres, neurons = batch.shape
        shape = Shape(
            count or rounded_up(fights, 1, 4 if fights <= 1024 else 2),
            *(rounded_up(creatures, 64), rounded_up(spheres, 16), rounded_up(neurons, 32)),
        )
        self._library, self._schedule = library, jax.device_put(np.array(schedule, INT), device)
        if device not in batch.uploaded:
            tables = blocks.pack(blocks.CREATURES, batch.model, shape)
            batch.uploaded[device] = jax.device_put(tables, device)
        self._model = batch.uploaded[device], blocks.pack(blocks.FIGHTS, None, shape)
        self._rows = blocks.unpack(blocks.FIGHTS, self._model[1], shape)
        super().__init__(batch, shape, count)

    def place(self, fights: Batch, rows: Any) -> None:
        super().place(fights, rows)
        blocks.fill(self._rows, [getattr(fights.model, name) for name in blocks.FIGHTS], rows)

    def _call(self, control: Control) -> None:
        self._call_with(self._schedule, self._roster, control, self._model)

    def _call_with(self, *given: Any) -> None:
        self._held = self._library.advance_packed(self.shape, *given, self._held, self.kept)

    def _fetch(self, name: str) -> dict[str, Any]:
        k = next(k for k, names in enumerate(blocks.DATA) if name in names)
        views = blocks.unpack(blocks.DATA[k], np.asarray(self._held[k]), self.shape)
        return dict(zip(blocks.DATA[k], views, strict=True))

    def each_tick(self, ticks: int) -> Data:
        """What every call is given goes to the device once, and the blocks are unpacked once."""
        given = self._schedule, self._roster, self._control(1), self._model
        given = jax.device_put(given, self._schedule.device)
        stacks = [np.empty((ticks + 1, len(block)), INT) for block in self._held]
        for tick in range(ticks + 1):
            if tick and self.batch.policies:
                self.advance(1)
            elif tick:
                self._call_with(*given)
            for stack, block in zip(stacks, self._held, strict=True):
                stack[tick] = block
        groups = map(blocks.unpack, blocks.DATA, stacks, [self.shape] * len(stacks))
        return Data(*itertools.chain(*groups))

    def write(self, data: Data) -> None:
        self._held = [blocks.pack(names, data, self.shape) for names in blocks.DATA]


class JaxLaunch(Launch):
    """Padding changes how it rounds, so it follows from the size of these fights' own creatures. On
    a CPU every launch of a batch is equally wide."""

    def __init__(self, batch: Batch, device: Any, engine: Engine, widest: int, count: int) -> None:
        fights, neurons = len(batch.roster), batch.model.brain.size[batch.roster].max()
        shape = batch.shape._replace(
            fights=count or max(min(rounded_up(fights, 256, 4), widest), fights),
            spheres=int(SIZES[np.searchsorted(SIZES, batch.sizes.max())]),
            neurons=128 if neurons <= 128 else MAX_NEURONS,
        )
        alike = compiled_as(batch.model.definition)
        self._device, self._rows = (
            device,
            blocks.zeros(Model, shape, engine).replace(definition=alike),
        )
        super().__init__(batch, shape, count)

    def place(self, fights: Batch, rows: Any) -> None:
        super().place(fights, rows)
        blocks.fill(self._rows, fights.unshared(), rows)
        self._model = jax.device_put(jax.tree.map(np.copy, self._rows), self._device)

    def _call(self, control: Control) -> None:
        begin, advance = reference_programs(self._device)
        if self._held is None:
            self._held = begin(self._model)
        elif control.restart.any():
            old, new = jax.tree.map(np.array, (self._held, begin(self._model)))
            blocks.fill(old, jax.tree.map(lambda x: x[control.restart], new), control.restart)
            self.write(old)
        self._held = advance(self._model, self._held, control)

    def _fetch(self, name: str) -> dict[str, Any]:
        return {name: jax.device_get(getattr(self._held, name))}

    def write(self, data: Data) -> None:
        self._held = jax.device_put(data, self._device)


@functools.cache
def reference_programs(device: Any) -> tuple[Any, ...]:
    from jaxgene.sim.reference import fight

    options = compiler_options(device)
    return tuple(jax.jit(f, compiler_options=options) for f in (fight.begin, fight.advance))


def rounded_up(size: int, least: int, factor: int = 2) -> int:
    return least if size <= least else rounded_up(size, least * factor, factor)
