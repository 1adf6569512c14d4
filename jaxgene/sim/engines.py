"""Choosing what runs the fights. Importing this loads no JAX."""

import functools
import logging
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from jaxgene.core.cores import core_count
from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.settings.rules import Rules
from jaxgene.sim.arena import Arena, Hosts, Stances
from jaxgene.sim.machine import placement

if TYPE_CHECKING:
    from jaxgene.sim.kernel.library import Library
    from jaxgene.sim.run import Backend

log = logging.getLogger(__name__)
Choice = Literal["auto", "kernel", "jax"]
CHOICES = get_args(Choice)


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
    from jaxgene.sim.machine import devices

    check_choice(backend, rules.physics)
    rules.game  # noqa: B018 (it raises, if a user's game has not been given)
    library = _kernel_for(backend) if rules.physics == "spheres" else None
    chosen = _on_kernel(library, threads) if library else _in_jax(rules.physics, threads)
    devices.warn_of_unused_gpu()
    return Arena(rules, chosen, hosts, _stances(rules, chosen.name))


def _on_kernel(library: "Library", threads: int | None) -> "Backend":
    """`library` is the CPU's, if JAX has that."""
    from jaxgene.sim.kernel import cards
    from jaxgene.sim.machine import devices
    from jaxgene.sim.run import Backend, Worker

    found, cpu = cards.among(devices.local())[:threads], devices.cpu()
    if placement.wanted() == "gpu":
        cards.need([card for card in found if not card.library], "Or use the device auto or cpu")
    own = [Worker(cpu, library, min(threads or core_count(), core_count()))] if cpu else []
    return Backend(own, found, placement.wanted() != "gpu")


def _in_jax(physics: str, threads: int | None) -> "Backend":
    from jaxgene.sim.machine import devices
    from jaxgene.sim.run import Backend, Worker

    local, engine = devices.local(), "brax" if physics == "brax" else "reference"
    on_cores = [local[k % len(local)] for k in range(threads or core_count())]
    used = on_cores if devices.on_cpu() else local[:threads]
    return Backend([Worker(device, None, 1, engine) for device in used])  # type: ignore[arg-type]


@functools.lru_cache(4)
def _stances(rules: Rules, backend: str) -> Stances:
    """Kept from call to call, so that an optimiser's one body settles once."""
    return Stances()


def _kernel_for(backend: Choice) -> "Library | None":
    if backend == "jax":
        return None
    if backend == "kernel":
        return need_kernel()
    library, error = find_kernel()
    if not library:
        _give_way(error)
    return library


def need_kernel() -> "Library":
    library, error = find_kernel()
    if not library:
        raise JaxgeneError(f"the kernel cannot be used: {error}. Or use the backend jax.")
    return library


def stepping_kernel() -> "Library":
    """For a user's JAX program, which runs on a GPU if there is one."""
    from jaxgene.sim.kernel import cards
    from jaxgene.sim.machine import devices

    if not (found := cards.among(devices.default())):
        return need_kernel()
    library = cards.need(found, "To use the CPU, pass --device cpu, or set JAX_PLATFORMS=cpu")
    if devices.cpu():
        library.serve_cpu_by(need_kernel())
    return library


class Attempt(NamedTuple):
    library: "Library | None"
    error: str = ""


@functools.cache
def find_kernel() -> Attempt:
    """The CPU's. A GPU's is built only once it is needed, or if JAX has no CPU."""
    from jaxgene.sim.kernel import cache, cards
    from jaxgene.sim.kernel.compiler import KernelError
    from jaxgene.sim.machine import devices

    device = devices.local()[0]
    if device.platform != "cpu" and not devices.is_nvidia(device):
        return Attempt(None, f"it runs on CPUs and NVIDIA GPUs, not on a {device.device_kind}")
    try:
        return Attempt(cache.load() if devices.cpu() else cards.need(cards.among(devices.local())))
    except KernelError as error:
        return Attempt(None, str(error))


@functools.cache
def _give_way(error: str) -> None:
    """Say once that `auto` takes the JAX engine. On a TPU that is as it should be."""
    from jaxgene.sim.machine import devices

    if devices.local()[0].platform != "tpu":
        log.warning("The kernel cannot be used: %s. Using the slower JAX engine.", error)
