"""This host's NVIDIA GPUs: building the kernel for each kind, checking it, and running on one."""

import functools
import math
import sys
import threading
import time
from collections.abc import Callable
from ctypes import CDLL, byref
from typing import Any

import numpy as np

from jaxgene.sim import devices, nvidia
from jaxgene.sim.batch import Batch
from jaxgene.sim.kernel import cache, check, driver, nvrtc
from jaxgene.sim.kernel.backend import KernelBackend
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.kernel.library import Library
from jaxgene.sim.pending import Pending
from jaxgene.sim.types import TO_THE_END, Data, Drive

# A launch cannot be stopped, and where a card drives a display, one of 2 s or more is killed.
LAUNCH_SECONDS = 0.5
# Until a launch has been timed: the physics steps that it takes in all, and in any one fight.
_FIRST_STEPS, _FIRST_DEPTH = 1 << 18, 512
_GROWTH = 8  # from one launch's ticks to the next's, at most
_preparing = threading.Lock()


class Card:
    """One GPU, for the life of the process. `ordinal` is the driver's number for it, and
    `capability` its compute capability, such as "9.0"."""

    def __init__(self, device: Any, name: str, ordinal: int, capability: str) -> None:
        self.device, self.name, self._ordinal, self._capability = device, name, ordinal, capability
        self.details: dict[str, Any] = {"compute_capability": capability}
        self.backend: KernelBackend | None = None  # once it is prepared
        self.obstacle = ""  # why it cannot be used
        self.longest_launch = 0.0  # seconds
        self.turn = threading.Lock()  # held for a launch, so that its time is its own

    def prepare(self) -> bool:
        """Loads the kernel, which is built and checked at the first use of this kind of card under
        this driver. Says whether the card can be used."""
        with _preparing:
            if not (self.backend or self.obstacle):
                try:
                    self.backend = self._load()
                except KernelError as error:
                    self.obstacle = str(error)
        return not self.obstacle

    def play(
        self, batch: Batch, drive: Drive, wanted: Callable[[], np.ndarray]
    ) -> tuple[Data, np.ndarray] | None:
        """Advances fights until each is done, or is no longer among the `wanted` [F]. Gives their
        data and which are done, or None if none is wanted."""
        assert self.backend
        launch, count = self.backend.load(batch, self.device), len(batch.sides)
        control = launch.control(0, drive)
        flags = slice(math.ceil(launch.room.fights / 4))  # the words of `done`, which comes first
        steps = min(_FIRST_STEPS // count, _FIRST_DEPTH)
        ticks = max(steps // int(batch.constants["steps_per_tick"].max()), 1)
        held, done = None, np.zeros(count, bool)
        while True:
            with self.turn:
                if not (going := wanted() & ~done).any():
                    break
                control.ticks[:count], started = going * ticks, time.perf_counter()
                held = launch.advance(held, control)
                done = np.asarray(held[flags]).view(bool)[:count]
                seconds = time.perf_counter() - started
            self.longest_launch = max(self.longest_launch, seconds)
            ticks = next_ticks(ticks, seconds)
        return (launch.read(held), done) if (done & wanted()).any() else None

    def _load(self) -> KernelBackend:
        cuda = driver.version()
        # Machine code needs a driver of its compiler's major version, or a later one.
        suited = [k for k, (_, least) in nvidia.NEEDS.items() if float(self._capability) >= least]
        compiler, library = nvrtc.find(*(k for k in suited if k <= cuda // 1000)), handler()
        self.details |= {"driver_cuda": cuda, "nvrtc": nvrtc.version(compiler)}
        keys = {lanes: cache.key(self.name, self.details, lanes) for lanes in sorted(nvrtc.CLASSES)}
        stored = [cache.read(key) for key in keys.values()]
        checked = all(stored)
        if checked:
            cubins = [cubin for cubin in stored if cubin]
        else:
            print(f"Building the kernel for the {self.name}, once...", file=sys.stderr)
            builds = [self._build(compiler, lanes) for lanes in keys]
            cubins = [each.result().cubin for each in builds]
        library.code.install(self._ordinal, byref(driver.load(self._ordinal, cubins)))
        backend = KernelBackend(library, device=self.device, widest=1 << 15)
        if not checked:
            try:
                check.verify(backend)
            except KernelError:
                library.code.install(self._ordinal, byref(driver.Loaded()))
                raise
            for key, cubin in zip(keys.values(), cubins, strict=True):
                cache.keep(key, cubin, ".cubin")
        return backend

    def _build(self, compiler: CDLL, lanes: int) -> Pending:
        """In a thread, so that the classes are built side by side and Ctrl-C need not wait."""
        return Pending(lambda _: nvrtc.build(self._capability, lanes, nvrtc=compiler))


def next_ticks(ticks: int, seconds: float) -> int:
    """For the launch after one of `ticks` that took `seconds`. It has no more fights than that."""
    growth = LAUNCH_SECONDS / max(seconds, LAUNCH_SECONDS / _GROWTH)
    return min(max(int(ticks * growth), 1), TO_THE_END)


@functools.cache
def handler() -> Library:
    """One serves every card."""
    return cache.load("gpu")


@functools.cache
def _card(device: Any) -> Card:
    return Card(device, device.device_kind, device.local_hardware_id, device.compute_capability)


def among(found: list[Any]) -> list[Card]:
    """The cards among JAX's devices."""
    return [_card(device) for device in found if devices.is_nvidia(device)]


def need(cards: list[Card]) -> Library:
    """The handler, with the kernel loaded on every one of the cards."""
    for card in cards:
        if not card.prepare():
            raise KernelError(f"on the {card.name}, {card.obstacle}")
    return handler()
