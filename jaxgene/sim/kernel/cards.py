"""This host's NVIDIA GPUs: building the kernel for each kind, checking it and loading it."""

import functools
import sys
import threading
from ctypes import CDLL, byref
from typing import Any

from jaxgene.sim.kernel import cache, check, driver, nvrtc
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.kernel.library import Library
from jaxgene.sim.machine import devices, nvidia
from jaxgene.sim.pending import Pending
from jaxgene.sim.run import Worker

_preparing = threading.Lock()


class Card(Worker):
    """One GPU, for the life of the process. `ordinal` is the driver's number for it, and
    `capability` its compute capability, such as "9.0"."""

    def __init__(self, device: Any, name: str, ordinal: int, capability: str) -> None:
        super().__init__(device, None)  # it has a library once it is prepared
        self.name, self._ordinal, self._capability = name, ordinal, capability
        self.details: dict[str, Any] = {"compute_capability": capability}
        self.on_cpu, self.widest, self.fought = False, 1 << 15, 2000
        # Batches take their turns, but the next is already with the driver when one ends.
        self.turn = threading.Semaphore(2)

    def prepare(self) -> bool:
        """Loads the kernel, which is built and checked at the first use of this kind of card under
        this driver. Says whether the card can be used."""
        with _preparing:
            if not (self.library or self.error):
                try:
                    self._load()
                except KernelError as error:
                    self.library, self.error = None, str(error)
        return not self.error

    def _load(self) -> None:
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
        self.library = library
        if not checked:
            try:
                check.verify(self)
            except KernelError:
                library.code.install(self._ordinal, byref(driver.Loaded()))
                raise
            for key, cubin in zip(keys.values(), cubins, strict=True):
                cache.keep(key, cubin, ".cubin")

    def _build(self, compiler: CDLL, lanes: int) -> Pending:
        """In a thread, so that the classes are built side by side and Ctrl-C need not wait."""
        return Pending(lambda _: nvrtc.build(self._capability, lanes, nvrtc=compiler))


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


def need(cards: list[Card], mend: str = "") -> Library:
    """The handler, with the kernel loaded on every one of the cards. With a `mend`, the error is a
    whole message."""
    for card in cards:
        if not card.prepare():
            cause = f"on the {card.name}, {card.error.strip()}"
            raise KernelError(f"the kernel cannot be used {cause}. {mend}." if mend else cause)
    return handler()
