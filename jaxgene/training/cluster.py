"""This host's place in a job, from flags or from Slurm. Imports no JAX."""

import ipaddress
import os
import re
from typing import NamedTuple

from jaxgene.core.errors import JaxgeneError

_STEP = ("SLURM_JOB_ID", "SLURM_STEP_NODELIST", "SLURM_NTASKS", "SLURM_PROCID", "SLURM_LOCALID")


class Place(NamedTuple):
    number: int  # host 0 leads, whatever index JAX gives its process
    total: int
    coordinator: str  # HOST:PORT
    job: str = ""  # its name, where the scheduler gives one

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.coordinator.rpartition(":")
        return host.strip("[]"), int(port)

    @property
    def on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.address[0]).is_loopback
        except ValueError:
            return self.address[0].lower() == "localhost"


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
        return _in_slurm()
    if not flagged:
        return None
    address, _, port = (coordinator or "").rpartition(":")
    reachable = address and re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 1 << 16
    if not (coordinator and reachable and hosts and number is not None and 0 <= number < hosts):
        raise JaxgeneError(
            "several hosts need --coordinator HOST:PORT, --hosts N and a --host-id from 0 to N-1."
        )
    return Place(number, hosts, coordinator) if hosts > 1 else None


def _in_slurm() -> Place | None:
    """The coordinator is the step's first node, at the port that JAX would choose."""
    job, nodes = os.environ["SLURM_JOB_ID"], os.environ["SLURM_STEP_NODELIST"]
    total = int(os.environ.get("SLURM_STEP_NUM_TASKS", os.environ["SLURM_NTASKS"]))
    first = re.sub(r"\[(\d+)[^]]*]", r"\1", nodes).partition(",")[0]  # of `a[07-09,12],b`
    alone = first == re.sub(r"[][]", "", nodes)
    port = os.environ.get("JAX_COORDINATOR_PORT") or 61440 + int(job) % 4096
    coordinator = os.environ.get("JAX_COORDINATOR_ADDRESS") or f"{first}:{port}"
    if alone:
        coordinator = f"127.0.0.1:{coordinator.rpartition(':')[2]}"
    return Place(int(os.environ["SLURM_PROCID"]), total, coordinator, job) if total > 1 else None
