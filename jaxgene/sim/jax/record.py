"""Recording fights, by running a narrow tile one brain step at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from jaxgene.genome.neurons import SENSORS
from jaxgene.settings.rules import Rules
from jaxgene.sim.backend import Batch, Frames
from jaxgene.sim.jax import referee, rollout
from jaxgene.sim.jax.config import own_options
from jaxgene.sim.jax.queues import Queue, queues_of
from jaxgene.sim.jax.rollout import Parameters, Tile
from jaxgene.sim.jax.tiles import tile_program

_AT_ONCE = 32  # fights whose frames are held


def record(rules: Rules, device: Any, batch: Batch) -> Iterator[Frames]:
    for first in range(0, len(batch.seats), _AT_ONCE):
        recorded: dict[int, Frames] = {}
        for which, queue in queues_of(batch.only(slice(first, first + _AT_ONCE))):
            while queue.waiting:
                with own_options():
                    fights, *woken = begin(rules, device, queue)
                    recorded.update(zip(which[fights], _play(len(fights), *woken), strict=True))
        yield from (recorded[fight] for fight in sorted(recorded))


def begin(rules: Rules, device: Any, queue: Queue) -> tuple[np.ndarray, Callable, Any, Tile]:
    """Wake a tile of the queue's fights, with a function that takes it on by one brain step."""
    program = tile_program(rules.physics, queue)
    advance = program.on(device)
    parameters = Parameters.of(rules)._replace(max_finished=program.shape.width + 1)
    lineup, fights = program.shape.blank_lineup(), queue.take(program.shape.width)
    lineup.flags[rollout.VACANT] = 1
    queue.seat(lineup, np.arange(len(fights)), fights)
    lineup.flags[rollout.SEARCHES] = 1
    loaded = jax.device_put(lineup._replace(flags=lineup.flags.copy()), device)

    def run(packed: Any, **changes: Any) -> tuple[Any, Tile]:
        packed, _ = advance(loaded, packed, parameters._replace(**changes).packed())
        return packed, program.unpack(np.asarray(packed))

    packed, tile = run(program.blank_tile(), max_ticks=0)
    loaded = loaded._replace(flags=loaded.flags.at[rollout.FRESH].set(0))
    return fights, run, packed, tile


def _play(count: int, run: Any, packed: Any, tile: Any) -> list[Frames]:
    frames: list[list[tuple]] = [[] for _ in range(count)]
    while not tile.verdict.over.all():
        after_packed, after = run(packed)
        for lane in np.flatnonzero(~tile.verdict.over[0]):
            frames[lane].append(_frame(tile, after, lane))
            if after.verdict.over[0, lane]:
                # The tile has moved on past the deciding step, so take the last brain step again up
                # to it. The sensors of that instant come from one more, with no physics or referee.
                steps = after.verdict.steps[0, lane] - tile.verdict.steps[0, lane]
                ended, last = run(packed, steps_per_tick=steps)
                reopened = np.array(ended)
                reopened[-len(jax.tree.leaves(last.verdict))] = 0  # `over`, the verdict's first row
                frames[lane].append(_frame(last, run(reopened, steps_per_tick=0)[1], lane))
        packed, tile = after_packed, after
    return [
        Frames._make([*map(np.array, zip(*own, strict=True)), verdict])
        for own, verdict in zip(frames, referee.on_host(tile.verdict), strict=False)
    ]


def _frame(tile: Tile, after: Tile, lane: np.intp) -> tuple:
    """One row of `Frames`."""
    state, memory = tile.state, after.memory
    return (
        tile.verdict.steps[0, lane],
        np.stack([part[..., lane] for part in state.position.parts]).T,
        np.stack([part[..., lane] for part in state.orientation]).T,
        memory.sensors[..., lane].reshape(len(SENSORS), -1, 2).T.copy(),
        memory.motors[..., lane].T.copy(),
        memory.outputs[..., lane].reshape(-1, 2).T.copy(),
    )
