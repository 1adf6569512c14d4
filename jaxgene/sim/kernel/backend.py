"""The backend interface, over the kernel."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from jaxgene.core.cores import core_count
from jaxgene.core.errors import JaxgeneError
from jaxgene.games.poses import padded
from jaxgene.settings.rules import Rules
from jaxgene.sim import devices
from jaxgene.sim.backend import Batch, Frames, Pending
from jaxgene.sim.kernel.layout import REPORT, Mode
from jaxgene.sim.kernel.library import UNCANCELLED, Call, Library, new_ticket
from jaxgene.sim.kernel.request import Request, by_sphere, orders_for, recorded, request
from jaxgene.sim.kernel.traced import traced_fights
from jaxgene.sim.motion import Motion
from jaxgene.sim.motors import motor_constants

_LAUNCH = 1 << 15  # fights, at most, that a GPU is given at once, since it cannot be stopped


class KernelBackend:
    name = "kernel"

    def __init__(
        self, rules: Rules, library: Library, local: Sequence[Any], threads: int | None = None
    ) -> None:
        """On a CPU one call keeps every core busy. GPUs each take a share of a batch."""
        self.rules, self._library, self._on_cpu = rules, library, local[0].platform == "cpu"
        self._devices = local[: 1 if self._on_cpu else threads]
        self._threads = min(threads or core_count(), core_count())

    def describe(self) -> str:
        return devices.describe(self._threads if self._on_cpu else len(self._devices))

    def relax(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        last = np.zeros_like(batch.poses[:, 0])
        return last, self._share(batch, last).result()

    def fight(self, batch: Batch) -> Pending:
        return self._share(batch)

    def trace(self, spheres: Any, neurons: Any, counts: Any, poses: Any) -> dict[str, Any]:
        orders = orders_for(self.rules, Mode.fight)
        orders["threads"], orders["ticket"] = self._threads, UNCANCELLED
        return traced_fights(self._library, orders, spheres, neurons, counts, poses)

    def reports(self, batch: Batch) -> np.ndarray:
        """A whole `REPORT` for each fight, for benchmarks."""
        return self._share(batch, field=...).result()

    def record(self, batch: Batch) -> Iterator[Frames]:
        # Fighting first tells how much room the frames need.
        for k, last in enumerate(self.fight(batch).result()["steps"][:, 0]):
            steps = np.append(np.arange(0, last, self.rules.steps_per_tick), last)
            asked = request(self.rules, batch.only(slice(k, k + 1)), Mode.record, len(steps))
            [report], [frames] = self._alone(asked)
            yield recorded(steps, frames, int(asked.orders["sphere_room"]), report["verdicts"])

    def probe(
        self, batch: Batch, commands: np.ndarray, powered: np.ndarray, launch: float
    ) -> Motion:
        steps, room = len(commands), commands.shape[-1]
        on = np.broadcast_to(powered[..., None, None], (*commands.shape[:-1], 1))
        drives = np.concatenate([on, commands], axis=-1).transpose(1, 2, 0, 3)
        asked = request(self.rules, batch, Mode.probe, steps, drives)
        asked.orders["launch"] = launch
        rows = by_sphere(self._alone(asked)[1], room).swapaxes(0, 1).astype(float)
        each = [
            np.column_stack([c.radius, motor_constants(c, self.rules.world)[:, [0, 3]]])
            for c in batch.creatures
        ]
        return Motion.of(rows, padded(each, room)[batch.seats].astype(float))

    def _alone(self, asked: Request) -> Any:
        ticket = new_ticket()
        call = self._load(asked, self._devices[0], ticket)
        return Pending(lambda _: _checked(*call()), lambda: self._library.cancel(ticket)).result()

    def _share(
        self, batch: Batch, last: np.ndarray | None = None, field: Any = "verdicts"
    ) -> Pending:
        """Fight, or else relax and fill in the `last` poses. Gives that field of the reports.

        The input is laid out here: a thread that did so would wait for the interpreter at each
        operation, while the caller goes on with other work.
        """
        mode, frames = (Mode.fight, 0) if last is None else (Mode.relax, 1)
        # The largest first, so that the workers end together on small ones.
        order = np.argsort(-batch.sizes.sum(axis=1), kind="stable")
        reports, count, ticket = np.zeros(len(order), REPORT), len(self._devices), new_ticket()

        def load(which: np.ndarray, device: Any) -> tuple[np.ndarray, Call]:
            asked = request(self.rules, batch.only(which), mode, frames)
            return which, self._load(asked, device, ticket)

        most = _LAUNCH * (8 if self._on_cpu else 1)
        shares = [
            [load(mine[at : at + most], device) for at in range(0, len(mine), most)]
            for mine, device in ((order[k::count], self._devices[k]) for k in range(count))
        ]

        def launch(share: list[tuple[np.ndarray, Call]], stop: threading.Event) -> None:
            for which, call in itertools.takewhile(lambda _: not stop.is_set(), share):
                reports[which], poses = _checked(*call())
                if last is not None:
                    last[which, : poses.shape[-1]] = poses[:, 0, 0]

        def work(stop: threading.Event) -> np.ndarray:
            with ThreadPoolExecutor(count) as pool:
                others = pool.map(launch, shares[1:], itertools.repeat(stop))
                launch(shares[0], stop)
                list(others)
            return reports[field]

        return Pending(work, lambda: self._library.cancel(ticket))

    def _load(self, asked: Request, device: Any, ticket: int) -> Call:
        asked.orders["threads"], asked.orders["ticket"] = self._threads, ticket
        return self._library.load(asked, device)


def _checked(reports: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not reports["fought"].all():
        raise JaxgeneError(
            "the kernel refused a fight: a creature's arrays or the rules are out of its bounds. "
            "Make them with jaxgene's own functions."
        )
    return reports, frames
