"""The backend interface, over the compiled rollout."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxgene.games.combat import VERDICT
from jaxgene.settings.rules import Rules
from jaxgene.sim import devices
from jaxgene.sim.backend import Batch, Frames, Pending
from jaxgene.sim.jax import config
from jaxgene.sim.jax.launches import Launches
from jaxgene.sim.jax.probe import probe
from jaxgene.sim.jax.queues import queues_of
from jaxgene.sim.jax.record import record
from jaxgene.sim.jax.rollout import Parameters
from jaxgene.sim.jax.tiles import Tiles
from jaxgene.sim.jax.traced import traced_fights
from jaxgene.sim.motion import Motion


class JaxBackend:
    name = "jax"

    def __init__(
        self, rules: Rules, threads: int | None = None, workers: Tiles | Launches | None = None
    ) -> None:
        config.prepare()
        self.rules, local = rules, devices.local()
        self._workers = workers or (
            Tiles(rules.physics, local, threads)
            if devices.on_cpu()
            else Launches(rules.physics, local[:threads])
        )

    def describe(self) -> str:
        return devices.describe(len(self._workers.devices))

    def relax(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        last = np.zeros_like(batch.poses[:, 0])
        return last, Pending(lambda stop: self._run(batch, stop, last)).result()

    def fight(self, batch: Batch) -> Pending:
        return Pending(lambda stop: self._run(batch, stop))

    @config.own_options()
    def trace(self, spheres: Any, neurons: Any, counts: Any, poses: Any) -> dict[str, Any]:
        return traced_fights(self.rules, spheres, neurons, counts, poses)

    def record(self, batch: Batch) -> Iterator[Frames]:
        return record(self.rules, self._workers.devices[0], batch)

    @config.own_options()
    def probe(
        self, batch: Batch, commands: np.ndarray, powered: np.ndarray, launch: float
    ) -> Motion:
        return probe(self.rules, batch, commands, powered, launch)

    @config.own_options()
    def _run(
        self, batch: Batch, stop: threading.Event, relaxed: np.ndarray | None = None
    ) -> np.ndarray:
        """Fight, or else relax and fill in the last poses."""
        queues, verdicts = queues_of(batch), np.zeros(batch.seats.shape, VERDICT)
        parameters = Parameters.of(self.rules, relaxing=relaxed is not None)
        self._workers.drain([queue for _, queue in queues], parameters, stop)
        for which, queue in queues:
            verdicts[which] = queue.verdicts
            if relaxed is not None:
                relaxed[which, : 7 + queue.size] = queue.last_poses[:, : relaxed.shape[1]]
        return verdicts
