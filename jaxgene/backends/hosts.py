"""Several hosts, through `jax.distributed`.

Every host runs the same evolution from the same seed, fights its share of each batch, and learns
the rest of the outcomes from the others.
"""

import os

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxgene.backends.jax import config
from jaxgene.core.errors import JaxgeneError

_PATIENCE = 60  # seconds of silence after which a host counts as lost


def join(coordinator: str | None, hosts: int | None, host_id: int | None) -> None:
    """Join the job: at `coordinator` (HOST:PORT of host 0), or with None, as Slurm describes it."""
    config.prepare()
    if coordinator is None:
        if "SLURM_PROCID" not in os.environ:
            raise JaxgeneError("--slurm needs a Slurm job step. Start the command with srun.")
        jax.distributed.initialize(heartbeat_timeout_seconds=_PATIENCE)
        return
    address, _, port = coordinator.rpartition(":")
    if not (address and port.isdigit() and hosts and host_id is not None and 0 <= host_id < hosts):
        raise JaxgeneError(
            "several hosts need --coordinator HOST:PORT, --hosts N and a --host-id from 0 to N-1."
        )
    if address in ("127.0.0.1", "localhost"):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    jax.distributed.initialize(
        coordinator,
        hosts,
        host_id,
        cluster_detection_method="deactivate",
        coordinator_bind_address=coordinator,
        heartbeat_timeout_seconds=_PATIENCE,
    )


def rank() -> tuple[int, int]:
    """This host's number, and how many hosts there are."""
    return (
        (jax.process_index(), jax.process_count()) if jax.distributed.is_initialized() else (0, 1)
    )


def exchange(message: bytes) -> list[bytes]:
    """Every host's message, in the hosts' order. Every host must call this."""
    if rank()[1] == 1:
        return [message]
    try:
        lengths = multihost_utils.process_allgather(np.int32(len(message)))
        # Powers of two, because each new length is compiled.
        padded = message.ljust(1 << max(int(lengths.max()), 1 << 16).bit_length(), b"\0")
        rows = multihost_utils.process_allgather(np.frombuffer(padded, np.uint8))
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise HostLostError(
            "another host of this job was lost. Start the job again with --resume."
        ) from error
    return [row[:length].tobytes() for row, length in zip(rows, lengths, strict=True)]


class HostLostError(JaxgeneError):
    """The job cannot go on, but its checkpoint is whole."""

    exit_code = 1
