"""Several hosts, as processes on loopback."""

import os
import signal
import socket
import subprocess
import sys

import pytest

import jaxgene
from jaxgene.training import cluster, hosts
from tests.support import TINY, TINY_FLAGS, assert_as_if_unbroken, files_of, results_of, wait_for

PATIENCE = 4
STEP = {
    "SLURM_JOB_ID": "7",
    "SLURM_STEP_NODELIST": "localhost",
    "SLURM_NTASKS": "2",
    "SLURM_PROCID": "1",
    "SLURM_LOCALID": "1",
}
PROGRAM = f"""
import time
from jaxgene.training import hosts
from jaxgene.cli.main import main
hosts.PATIENCE, join = {PATIENCE}, hosts.join
hosts.join = lambda place: (join(place), time.sleep(DELAY))
main()
"""


def two_hosts(out, *words, delay=0):
    """Host 1 has more devices, and a folder of its own, since it needs no view of host 0's."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        job = ("--coordinator", f"127.0.0.1:{probe.getsockname()[1]}", "--hosts", 2, "--threads", 1)
    return [
        subprocess.Popen(
            [
                *(sys.executable, "-c", PROGRAM.replace("DELAY", str(delay * (k == 0)))),
                *map(str, (*words, *TINY_FLAGS, *job, "--host-id", k, "--out", folder)),
            ],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"JAX_NUM_CPU_DEVICES": str(1 + 2 * k)},
        )
        for k, folder in enumerate([out, out / "unused"])
    ]


def finish(processes):
    errors = [process.communicate(timeout=300)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    return errors[0]


def test_two_unequal_hosts_equal_one_however_slow_the_first_is(tiny_run, tmp_path):
    jaxgene.evolve(out=tmp_path, generations=2, trajectory_every=0, **TINY)
    words = ("train", "--resume", "--generations", 6, "--trajectory-every", 50)
    assert "2 hosts" in finish(two_hosts(tmp_path, *words, delay=PATIENCE + 2))
    assert files_of(tmp_path) == files_of(tiny_run.path) and not (tmp_path / "unused").exists()


def test_a_sweep_runs_on_two_hosts(tiny_run, tmp_path):
    finish(two_hosts(tmp_path, "sweep", "paper", "--vary", "elite=1,2,0", "--generations", 6))
    assert results_of(tmp_path / "paper,elite=0") == results_of(tiny_run.path)
    assert jaxgene.Run(tmp_path / "paper,elite=2").generations == 6


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_lost_host_ends_the_job_which_then_resumes(tmp_path, number, code):
    first, second = two_hosts(tmp_path / "run", "train", "--generations", 10**6)
    with first, second:
        try:
            wait_for(first, "generation 1/")
            second.send_signal(number)
            assert second.wait(60) == code
            assert "host of this job was lost" in first.stderr.read() and first.wait() == 1
        finally:
            first.kill()
            second.kill()
    assert_as_if_unbroken(tmp_path / "run")


def test_slurm_needs_a_step(cli, tmp_path, monkeypatch):
    for name, value in STEP.items():
        monkeypatch.setenv(name, value)
    assert cluster.find(True, None, None, None) == (1, 2, None)
    monkeypatch.delenv("SLURM_STEP_NODELIST")
    code, _, err = cli("train", "--slurm", "--out", tmp_path / "run")
    assert code == 2 and "srun" in err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("coordinator", "bound"), [("first-host:7000", None), ("localhost:7000", "localhost:7000")]
)
def test_the_coordinator_listens_where_the_others_can_reach_it(coordinator, bound):
    assert hosts.bind_address(cluster.Place(0, 2, coordinator)) == bound
