"""A batch on a CPU: each thread runs one narrow tile, and refills a lane once its fight ends."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.core.cores import core_count
from jaxgene.sim.jax import rollout
from jaxgene.sim.jax.program import Shape, TileProgram, program_for
from jaxgene.sim.jax.queues import Queue, in_threads
from jaxgene.sim.jax.referee import on_host
from jaxgene.sim.jax.rollout import Parameters

WIDTH = 8  # one SIMD register's worth, which stays in cache and leaves few lanes idle at the end
_TICKS_A_CALL = 250  # bounds the wait for Ctrl-C


def tile_program(physics: str, queue: Queue) -> TileProgram:
    return program_for(TileProgram, Shape(physics, queue.size, queue.neuron_room, WIDTH))


class Tiles:
    def __init__(self, physics: str, local: Sequence[Any], threads: int | None) -> None:
        self.devices = [local[i % len(local)] for i in range(threads or core_count())]
        self._physics = physics

    def drain(self, queues: Sequence[Queue], parameters: Parameters, stop: threading.Event) -> None:
        """Run every fight of the queues, and fill in their results."""
        programs = {q: tile_program(self._physics, q) for q in queues}
        lock = threading.Lock()

        def work(device: Any) -> None:
            while not stop.is_set():
                with lock:
                    # The costliest first, so that the threads end together on cheap ones.
                    queue = max(queues, key=lambda q: q.waiting * q.size**1.5 / (1 + q.workers))
                    if not queue.waiting:
                        return
                    queue.workers += 1
                _run_tile(programs[queue], device, queue, parameters, stop)

        needed = [(p, device) for p in programs.values() for device in dict.fromkeys(self.devices)]
        in_threads(lambda item: item[0].on(item[1]), needed, len(self.devices), stop)
        in_threads(work, self.devices if queues else [], len(self.devices), stop)


def _run_tile(
    program: TileProgram, device: Any, queue: Queue, parameters: Parameters, stop: threading.Event
) -> None:
    """Keep one tile's lanes filled until the queue is empty and the last of them has finished."""
    width, advance = program.shape.width, program.on(device)
    # A settled pose is read from the tile, so the call must return before the lane moves on.
    patience = 1 if parameters.relaxing else max(1, width // 8)
    packed = parameters._replace(max_ticks=_TICKS_A_CALL, max_finished=patience).packed()
    lineup, tile = program.shape.blank_lineup(), program.blank_tile()
    fight = np.full(width, -1)
    while not stop.is_set():
        free = np.flatnonzero(fight < 0)
        lineup.flags[rollout.FRESH] = 0
        lineup.flags[rollout.VACANT, :, free] = 1
        taken = queue.take(len(free))
        if len(taken):
            fight[free[: len(taken)]] = taken
            queue.seat(lineup, free[: len(taken)], taken)
        elif len(free) == width:
            return
        tile, report = advance(lineup, tile, packed)
        verdict = program.verdict(report)
        done = np.flatnonzero(verdict.over[0] & (fight >= 0))
        queue.verdicts[fight[done]] = on_host(verdict)[done]
        if parameters.relaxing and len(done):
            poses = rollout.pose_rows(program.unpack(np.asarray(tile)).state, np)
            queue.last_poses[fight[done]] = poses[:, 0, done].T
        fight[done] = -1
