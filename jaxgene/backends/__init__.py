"""What runs fights. Importing this package loads no JAX."""

from jaxgene.arena.arena import Arena, Hosts
from jaxgene.arena.settings import Rules


def open_arena(rules: Rules, threads: int | None = None) -> Arena:
    """An arena on this host's devices, shared with any other hosts of the job."""
    from jaxgene.backends import hosts
    from jaxgene.backends.jax.backend import JaxBackend

    return Arena(JaxBackend(rules, threads), Hosts(*hosts.rank(), hosts.exchange))
