"""Sharing batches between this host's GPUs and its CPU.

The cards start on a whole batch, from its largest fights, while the CPU works through it from the
smallest. Each drops what the other has finished, and the batch is over when every fight has a
result. Both give the same bits, so nothing needs to know which is faster, or which did what.
"""

import collections
import logging
import threading
from collections.abc import Callable
from concurrent import futures
from typing import Any

import jax
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.phenotype.policy import policy_of
from jaxgene.sim import devices, placement
from jaxgene.sim.backend import (
    DEVICE_ERRORS,
    in_order,
    is_out_of_memory,
    largest_first,
    refuse_unsound,
    summary,
)
from jaxgene.sim.batch import Batch
from jaxgene.sim.kernel.backend import KernelBackend
from jaxgene.sim.kernel.cards import Card, among, need
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.kernel.library import Library
from jaxgene.sim.options import own_options
from jaxgene.sim.pending import Pending
from jaxgene.sim.types import Data, Drive

log = logging.getLogger(__name__)
# Fights for each core that the CPU takes at a time. A batch that is no larger stays on the CPU,
# since a card gives a fight one warp, which is far slower than a core.
FIGHTS_A_CORE = 32


def backend_for(library: Library, threads: int | None) -> KernelBackend:
    """For the devices that may fight. `library` is the CPU's, if JAX has that."""
    if not (cards := among(devices.local())[:threads]):
        return KernelBackend(library, threads)
    if placement.wanted() == "gpu":
        try:
            need([card for card in cards if not card.backend])
        except KernelError as error:
            raise JaxgeneError(
                f"the kernel cannot be used {str(error).strip()}. Or use the device auto or cpu."
            ) from None
    return SharedBackend(library, cards, threads)


class SharedBackend(KernelBackend):
    """Its own launches, which record fights a tick at a time, are on the CPU if JAX has that."""

    def __init__(self, library: Library, cards: list[Card], threads: int | None = None) -> None:
        cpu = devices.cpu()
        super().__init__(library, threads, cpu or cards[0].device)
        self._cards, self.has_cpu = cards, cpu is not None
        self.cpu_helps = self.has_cpu and placement.wanted() == "auto"
        self.cpu_share = FIGHTS_A_CORE * self.threads

    def describe(self) -> str:
        kinds = collections.Counter(card.name for card in self._cards if not card.obstacle)
        parts = [f"{name}, {n} device{'s' * (n > 1)}" for name, n in kinds.items()]
        return ", and ".join(parts + [super().describe()] * (self.cpu_helps or not parts))

    def run(self, batch: Batch, read: Callable[[Data], Any], drive: Drive = Drive.brain) -> Pending:
        def on_cpu(part: Batch) -> Pending:
            return KernelBackend.run(self, part, read, drive)

        # A policy acts on the host, between any two ticks.
        has_agents = any(map(policy_of, batch.creatures))
        if has_agents or (self.cpu_helps and len(batch.sides) <= self.cpu_share):
            return on_cpu(batch)
        cards = [card for card in self._cards if self._is_ready(card)]
        if self.has_cpu and not cards:
            return on_cpu(batch)
        race = _Race(self, cards, batch, read, drive, on_cpu)
        return Pending(race.finish, race.cancel)

    def retire(self, card: Card, obstacle: str) -> None:
        card.obstacle = card.obstacle or obstacle
        if self.has_cpu or not all(other.obstacle for other in self._cards):
            log.warning(
                "The %s cannot be used: %s. Going on without it, with the same results.",
                *(card.name, card.obstacle.strip().rstrip(".")),
            )

    def _is_ready(self, card: Card) -> bool:
        if not card.obstacle and not card.prepare():
            self.retire(card, card.obstacle)
        return not card.obstacle

    def stranded(self) -> JaxgeneError:
        card = next(card for card in self._cards if card.obstacle)
        return JaxgeneError(
            f"the {card.name} cannot be used: {card.obstacle.strip().rstrip('.')}. For the CPU to "
            "take over, unset JAX_PLATFORMS, or add cpu to it."
        )


class _Race:
    """One batch on its way through the cards, each in a thread of its own, and the CPU."""

    def __init__(
        self,
        backend: SharedBackend,
        cards: list[Card],
        batch: Batch,
        read: Callable[[Data], Any],
        drive: Drive,
        on_cpu: Callable[[Batch], Pending],
    ) -> None:
        self._backend, self._cards, self._on_cpu = backend, cards, on_cpu
        self._batch, self._read, self._drive = batch, read, drive
        self._order = largest_first(batch)
        # Every card takes its share of both the large and the small fights.
        self._waiting = collections.deque(self._order[k :: len(cards)] for k in range(len(cards)))
        self._wanted = np.ones(len(self._order), bool)
        self._finished: list[tuple[np.ndarray, Any]] = []
        self._lock = threading.Lock()
        self._with_cpu: Pending | None = None

    def finish(self, stop: threading.Event) -> Any:
        pool = futures.ThreadPoolExecutor(max(len(self._cards), 1))
        working = {pool.submit(self._work, card) for card in self._cards}
        pool.shutdown(wait=False)  # a launch that is no longer wanted ends by itself
        try:
            while self._wanted.any():
                if self._backend.cpu_helps or (self._backend.has_cpu and not working):
                    self._take_a_share()
                elif not working:
                    raise self._backend.stranded()
                patience = 0 if self._backend.cpu_helps else None
                ended, working = futures.wait(working, patience, futures.FIRST_COMPLETED)
                for each in ended:
                    each.result()
        finally:
            self.cancel()
        return None if stop.is_set() else in_order(self._finished)

    def cancel(self) -> None:
        with self._lock:
            self._wanted[:] = False
        if self._with_cpu:
            self._with_cpu.cancel()

    def _take_a_share(self) -> None:
        fights = self._order[self._wanted[self._order]][-self._backend.cpu_share :]
        if len(fights):
            self._with_cpu = self._on_cpu(self._batch.only(fights))
            if not self._wanted.any():
                self._with_cpu.cancel()
            if (results := self._with_cpu.result()) is not None:
                self._deliver(fights, np.ones(len(fights), bool), results)

    def _deliver(self, fights: np.ndarray, done: np.ndarray, results: Any) -> None:
        with self._lock:
            new = np.flatnonzero(done & self._wanted[fights])
            self._finished.append((fights[new], jax.tree.map(lambda rows: rows[new], results)))
            self._wanted[fights[new]] = False
        if not self._wanted.any():
            self.cancel()

    @own_options()
    def _work(self, card: Card) -> None:
        assert card.backend
        while not card.obstacle:
            with self._lock:
                if not self._waiting:
                    return
                fights = self._waiting.popleft()
                fights, rest = np.split(fights[self._wanted[fights]], [card.backend.widest])
                self._waiting.extend([rest] * bool(len(rest)))
            if len(fights):
                self._launch(card, fights)

    def _launch(self, card: Card, fights: np.ndarray) -> None:
        assert card.backend
        try:
            played = card.play(self._batch.only(fights), self._drive, lambda: self._wanted[fights])
        except DEVICE_ERRORS as error:
            self._waiting.appendleft(fights)
            if not is_out_of_memory(error):
                self._backend.retire(card, summary(error))
            elif not card.backend.narrow(len(fights)):
                self._backend.retire(card, f"it has no memory for even {len(fights)} fights")
            return
        if played:
            data, done = played
            refuse_unsound(data, len(fights))
            self._deliver(fights, done, self._read(data))
