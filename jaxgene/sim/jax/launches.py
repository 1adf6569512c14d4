"""A batch on accelerators. It goes up once, runs as one program with a lane for every fight, and
comes down once. Only one that is too large for the memory is split."""

import logging
import threading
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.sim.jax import rollout
from jaxgene.sim.jax.program import Shape, WholeProgram, program_for
from jaxgene.sim.jax.queues import Queue, in_threads
from jaxgene.sim.jax.referee import on_host
from jaxgene.sim.jax.rollout import Parameters

log = logging.getLogger(__name__)
WIDTHS = (16, 64, 256, 1024, 4096, 16384, 65536)  # each is a program, and compiles anew


def width_for(fights: int, size: int, neurons: int, memory: int | None) -> int:
    """The narrowest from 256 up that holds the fights, within a quarter of the memory."""
    room = (memory or 8 << 30) // 4 // (8 * (100 * size * size + 40 * neurons + 2000))
    fitting = [width for width in WIDTHS if width <= room] or WIDTHS[:1]
    return next((width for width in fitting if width >= max(fights, 256)), fitting[-1])


class Launches:
    def __init__(self, physics: str, local: Sequence[Any], widest: int = WIDTHS[-1]) -> None:
        self.devices, self._physics, self._widest = list(local), physics, widest

    def drain(self, queues: Sequence[Queue], parameters: Parameters, stop: threading.Event) -> None:
        """Run every fight of the queues, and fill in their results."""
        count = len(self.devices)
        shares = {queue: np.array_split(queue.take(queue.waiting), count) for queue in queues}

        def work(k: int) -> None:
            for queue in queues:
                fights = shares[queue][k]
                while len(fights) and not stop.is_set():
                    fights = fights[self._launch(self.devices[k], queue, fights, parameters) :]

        in_threads(work, list(range(count)), count, stop)

    def _launch(self, device: Any, queue: Queue, fights: np.ndarray, parameters: Parameters) -> int:
        """Gives how many of the first fights it has run: none, if memory ran out."""
        memory = (device.memory_stats() or {}).get("bytes_limit")
        width = min(width_for(len(fights), queue.size, queue.neuron_room, memory), self._widest)
        program = program_for(
            WholeProgram, Shape(self._physics, queue.size, queue.neuron_room, width)
        )
        fights, lineup = fights[:width], program.shape.blank_lineup()
        lineup.flags[rollout.VACANT] = 1
        queue.seat(lineup, np.arange(len(fights)), fights)
        try:
            report, poses = jax.device_get(program.on(device)(lineup, parameters.packed()))
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            if "RESOURCE_EXHAUSTED" not in str(error):
                raise
            self._narrow(width)
            return 0
        queue.verdicts[fights] = on_host(program.verdict(report))[: len(fights)]
        queue.last_poses[fights] = poses.T[: len(fights)]
        return len(fights)

    def _narrow(self, width: int) -> None:
        if width <= WIDTHS[0]:
            raise JaxgeneError(
                f"the device has no memory for even {width} fights. Stop what else is using it."
            )
        self._widest = min(self._widest, max(w for w in WIDTHS if w < width))
        log.warning("The device ran out of memory. Going on with %d fights at once.", self._widest)
