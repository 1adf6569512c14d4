"""What runs fights. Importing this package loads no JAX."""

import functools
import logging
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from jaxgene.arena.arena import Arena, Hosts, Stances
from jaxgene.arena.backend import Backend
from jaxgene.arena.settings import Rules
from jaxgene.core.errors import JaxgeneError, suggest

if TYPE_CHECKING:
    from jaxgene.backends.kernel.library import Library

log = logging.getLogger(__name__)
Choice = Literal["auto", "kernel", "jax"]
CHOICES = get_args(Choice)


def check_choice(backend: str, physics: str) -> None:
    """Refuse what no machine could do, without starting JAX."""
    if backend not in CHOICES:
        raise JaxgeneError(f"there is no backend {backend!r}. {suggest(str(backend), CHOICES)}")
    if backend == "kernel" and physics != "spheres":
        raise JaxgeneError(f"the kernel has no {physics} physics. Use the backend auto or jax.")


def open_arena(rules: Rules, backend: Choice = "auto", threads: int | None = None) -> Arena:
    """An arena on this host's devices, shared with any other hosts of the job."""
    from jaxgene.backends import devices, hosts

    check_choice(backend, rules.physics)
    chosen = _open_backend(rules, backend, threads)
    devices.warn_of_unused_gpu()
    return Arena(chosen, Hosts(*hosts.rank(), hosts.exchange), _stances(rules, chosen.name))


@functools.lru_cache(4)
def _stances(rules: Rules, backend: str) -> Stances:
    """Kept from call to call, so that an optimiser's one body settles once."""
    return Stances()


def _open_backend(rules: Rules, backend: Choice, threads: int | None) -> Backend:
    if backend != "jax" and rules.physics == "spheres":
        from jaxgene.backends import devices
        from jaxgene.backends.kernel.backend import KernelBackend

        library, obstacle = find_kernel()
        if library:
            return KernelBackend(rules, library, devices.local(), threads)
        if backend == "kernel":
            raise JaxgeneError(f"the kernel cannot be used: {obstacle}. Or use the backend jax.")
        _give_way(obstacle)
    from jaxgene.backends.jax.backend import JaxBackend

    return JaxBackend(rules, threads)


class Attempt(NamedTuple):
    library: "Library | None"
    obstacle: str = ""


@functools.cache
def find_kernel() -> Attempt:
    from jaxgene.backends import devices
    from jaxgene.backends.kernel import cache
    from jaxgene.backends.kernel.compiler import KernelError

    device = devices.local()[0]
    if device.platform != "cpu" and not devices.is_nvidia(device):
        return Attempt(None, f"it runs on CPUs and NVIDIA GPUs, not on a {device.device_kind}")
    try:
        return Attempt(cache.load(device))
    except KernelError as error:
        return Attempt(None, str(error))


@functools.cache
def _give_way(obstacle: str) -> None:
    """Say once that `auto` takes the JAX engine. On a TPU that is as it should be."""
    from jaxgene.backends import devices
    from jaxgene.backends.jax import config

    config.prepare(quiet=True)
    if devices.local()[0].platform != "tpu":
        log.warning("The kernel cannot be used: %s. Using the slower JAX engine.", obstacle)
