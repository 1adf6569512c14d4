"""Launches on the JAX engine."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from jaxgene.core.cores import core_count
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.sim import devices
from jaxgene.sim.backend import Backend, Launch, largest_first, rounded_up, stacked
from jaxgene.sim.batch import Batch
from jaxgene.sim.build import Room, build_shared, unshared
from jaxgene.sim.kernel.library import UNCANCELLED
from jaxgene.sim.options import compiler_options
from jaxgene.sim.reference import fight


class ReferenceBackend(Backend):
    """Padding changes how it rounds, so a fight is padded by its own creatures' size alone. On a
    CPU every launch is equally wide, and each core takes its own."""

    name, ticks = "jax", 100  # which bounds the wait for Ctrl-C
    SIZES = np.array([4, 8, 12, 16, 24, 32])

    def __init__(self, physics: str, threads: int | None = None) -> None:
        self.engine, local = "brax" if physics == "brax" else "reference", devices.local()
        on_cores = [local[k % len(local)] for k in range(threads or core_count())]
        self.workers = on_cores if devices.on_cpu() else local[:threads]
        self.threads, self.widest = len(self.workers), 4 if devices.on_cpu() else 1 << 14

    def groups(self, batch: Batch) -> Iterator[np.ndarray]:
        order = largest_first(batch)
        classes = np.searchsorted(self.SIZES, batch.sizes.max(axis=1))[order]
        return (order[classes == k] for k in np.unique(classes)[::-1])

    def load(self, batch: Batch, device: Any, ticket: int = UNCANCELLED) -> Launch:
        fights, creatures, spheres, neurons = Room.least(batch)
        room = Room(
            min(rounded_up(fights, 256, 4), self.widest),
            creatures,
            int(self.SIZES[np.searchsorted(self.SIZES, spheres)]),
            128 if neurons <= 128 else MAX_NEURONS,
        )
        model = jax.device_put(unshared(*build_shared(batch, room, self.engine)), device)
        begin, advance = reference_programs(device)
        return Launch(
            lambda held, control: advance(model, begin(model) if held is None else held, control),
            lambda several: jax.tree.map(stacked, *several),
            lambda data: jax.device_put(data, device),
            room,
        )


@functools.cache
def reference_programs(device: Any) -> tuple[Any, ...]:
    options = compiler_options(device)
    return tuple(jax.jit(f, compiler_options=options) for f in (fight.begin, fight.advance))
