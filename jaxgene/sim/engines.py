"""Choosing what runs the fights. Importing this loads no JAX."""

import functools
import logging
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.settings.rules import Rules
from jaxgene.sim.arena import Arena, Hosts, Stances

if TYPE_CHECKING:
    from jaxgene.sim.kernel.library import Library

log = logging.getLogger(__name__)
Choice = Literal["auto", "kernel", "jax"]
CHOICES = get_args(Choice)
# Raised whenever the JAX engine's arithmetic is rearranged, which changes how it rounds.
JAX_ENGINE_VERSION = 2


def check_choice(backend: str, physics: str) -> None:
    """Refuse what no machine could do, without starting JAX."""
    if backend not in CHOICES:
        raise JaxgeneError(f"there is no backend {backend!r}. {suggest(str(backend), CHOICES)}")
    if backend == "kernel" and physics != "spheres":
        raise JaxgeneError(f"the kernel has no {physics} physics. Use the backend auto or jax.")


def open_arena(
    rules: Rules, backend: Choice = "auto", threads: int | None = None, hosts: Hosts | None = None
) -> Arena:
    """An arena on this host's devices, which shares its batches with the other `hosts`."""
    from jaxgene.sim import devices
    from jaxgene.sim.kernel.sharing import backend_for
    from jaxgene.sim.reference.backend import ReferenceBackend

    check_choice(backend, rules.physics)
    rules.game  # noqa: B018 (it raises, if a user's game has not been given)
    library = _kernel_for(backend) if rules.physics == "spheres" else None
    chosen = backend_for(library, threads) if library else ReferenceBackend(rules.physics, threads)
    devices.warn_of_unused_gpu()
    return Arena(rules, chosen, hosts, _stances(rules, chosen.name))


@functools.lru_cache(4)
def _stances(rules: Rules, backend: str) -> Stances:
    """Kept from call to call, so that an optimiser's one body settles once."""
    return Stances()


def _kernel_for(backend: Choice) -> "Library | None":
    if backend == "jax":
        return None
    if backend == "kernel":
        return need_kernel()
    library, obstacle = find_kernel()
    if not library:
        _give_way(obstacle)
    return library


def need_kernel() -> "Library":
    library, obstacle = find_kernel()
    if not library:
        raise JaxgeneError(f"the kernel cannot be used: {obstacle}. Or use the backend jax.")
    return library


def stepping_kernel() -> "Library":
    """For a user's JAX program, which runs on a GPU if there is one."""
    from jaxgene.sim import devices
    from jaxgene.sim.kernel import cards
    from jaxgene.sim.kernel.compiler import KernelError

    if not (found := cards.among(devices.default())):
        return need_kernel()
    try:
        library = cards.need(found)
    except KernelError as error:
        raise JaxgeneError(
            f"the kernel cannot be used {str(error).strip()}. To use the CPU, pass --device cpu, "
            "or set JAX_PLATFORMS=cpu."
        ) from None
    if devices.cpu():
        library.serve_cpu_by(need_kernel())
    return library


class Attempt(NamedTuple):
    library: "Library | None"
    obstacle: str = ""


@functools.cache
def find_kernel() -> Attempt:
    """The CPU's. A GPU's is built only once it is needed, or if JAX has no CPU."""
    from jaxgene.sim import devices
    from jaxgene.sim.kernel import cache, cards
    from jaxgene.sim.kernel.compiler import KernelError

    device = devices.local()[0]
    if device.platform != "cpu" and not devices.is_nvidia(device):
        return Attempt(None, f"it runs on CPUs and NVIDIA GPUs, not on a {device.device_kind}")
    try:
        return Attempt(cache.load() if devices.cpu() else cards.need(cards.among(devices.local())))
    except KernelError as error:
        return Attempt(None, str(error))


@functools.cache
def _give_way(obstacle: str) -> None:
    """Say once that `auto` takes the JAX engine. On a TPU that is as it should be."""
    from jaxgene.sim import devices

    if devices.local()[0].platform != "tpu":
        log.warning("The kernel cannot be used: %s. Using the slower JAX engine.", obstacle)
