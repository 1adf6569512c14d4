"""This host's place in a job, from flags or from Slurm. Imports no JAX."""

import os
from typing import NamedTuple

from jaxgene.core.errors import JaxgeneError

_STEP = ("SLURM_JOB_ID", "SLURM_STEP_NODELIST", "SLURM_NTASKS", "SLURM_PROCID", "SLURM_LOCALID")


class Place(NamedTuple):
    number: int  # host 0 leads, whatever index JAX gives its process
    total: int
    coordinator: str | None  # HOST:PORT; None where JAX reads it from Slurm


def find(
    slurm: bool, coordinator: str | None, hosts: int | None, number: int | None
) -> Place | None:
    """None for a host by itself."""
    flagged = coordinator is not None or hosts is not None or number is not None
    if slurm and flagged:
        raise JaxgeneError("--slurm finds the hosts itself. Leave out the other flags for them.")
    if slurm:
        if not all(name in os.environ for name in _STEP):
            raise JaxgeneError("--slurm needs a Slurm job step. Start the command with srun.")
        total = os.environ.get("SLURM_STEP_NUM_TASKS", os.environ["SLURM_NTASKS"])
        return Place(int(os.environ["SLURM_PROCID"]), int(total), None)
    if not flagged:
        return None
    address, _, port = (coordinator or "").rpartition(":")
    if not (address and port.isdigit() and hosts and number is not None and 0 <= number < hosts):
        raise JaxgeneError(
            "several hosts need --coordinator HOST:PORT, --hosts N and a --host-id from 0 to N-1."
        )
    return Place(number, hosts, coordinator)
