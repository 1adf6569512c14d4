"""Several hosts, as processes on loopback."""

import contextlib
import inspect
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from types import SimpleNamespace

import jax
import psutil
import pytest

import jaxgene
from jaxgene.training import cluster, credentials, hosts
from tests.support import (
    TINY,
    TINY_FLAGS,
    assert_as_if_unbroken,
    command,
    files_of,
    results_of,
    wait_for,
)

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


STRANGER = """
import sys
from types import SimpleNamespace
import jax
jax.distributed.initialize(
    sys.argv[1], 2, 1, cluster_detection_method="deactivate", initialization_timeout=2
)
print("joined")
"""
with_tls = pytest.mark.skipif(
    "mtls_cert_file" not in inspect.signature(jax.distributed.initialize).parameters,
    reason="this JAX has no mutual TLS, so several hosts are refused",
)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(path))
    monkeypatch.delenv(credentials.VARIABLE, raising=False)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_hosts(out, *words, delay=0):
    """Host 1 has more devices, and a folder of its own, since it needs no view of host 0's."""
    job = ("--coordinator", f"127.0.0.1:{free_port()}", "--hosts", 2, "--threads", 1)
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


@with_tls
@pytest.mark.portability
def test_two_unequal_hosts_equal_one_however_slow_the_first_is(tiny_run, tmp_path):
    jaxgene.evolve(out=tmp_path, generations=2, trajectory_every=0, **TINY)
    words = ("train", "--resume", "--generations", 6, "--trajectory-every", 50)
    assert "2 hosts" in finish(two_hosts(tmp_path, *words, delay=PATIENCE + 2))
    assert files_of(tmp_path) == files_of(tiny_run.path) and not (tmp_path / "unused").exists()


@with_tls
def test_hosts_that_end_in_the_midst_of_a_pulse_end_cleanly():
    program = f"""
import sys, time
from jaxgene.training import cluster, hosts
hosts.PATIENCE = 1
hosts.join(cluster.Place(int(sys.argv[1]), 2, "127.0.0.1:{free_port()}"))
hosts.exchange(b"both are here")
hosts.PATIENCE = 0
time.sleep(0.2)
"""
    words = [sys.executable, "-c", program]
    finish([subprocess.Popen([*words, k], stderr=subprocess.PIPE, text=True) for k in "01"])


@with_tls
@pytest.mark.portability
def test_two_hosts_resume_a_hall_of_fame(tmp_path):
    jaxgene.evolve(out=tmp_path / "run", generations=3, hall_of_fame=2, **TINY)
    finish(two_hosts(tmp_path / "run", "train", "--resume", "--generations", 5))
    assert_as_if_unbroken(tmp_path / "run", TINY | {"hall_of_fame": 2})


@with_tls
@pytest.mark.portability
def test_a_sweep_runs_on_two_hosts(tiny_run, tmp_path):
    finish(two_hosts(tmp_path, "sweep", "paper", "--vary", "elite=1,2,0", "--generations", 6))
    assert results_of(tmp_path / "paper,elite=0") == results_of(tiny_run.path)
    assert jaxgene.Run(tmp_path / "paper,elite=2").generations == 6


@with_tls
@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
@pytest.mark.portability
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


def answer_to(port, made=None):
    """What the test's own coordinator first says over TLS, to a client with those certificates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    if made:
        context.load_cert_chain(credentials.nameless_file(made["cert"] + made["key"]))
    with (
        contextlib.suppress(ssl.SSLError, ConnectionError),
        context.wrap_socket(socket.create_connection(("127.0.0.1", port), 30)) as connection,
    ):
        return connection.recv(100)
    return b""


@with_tls
def test_a_slurm_job_on_one_node_stays_on_loopback_and_lets_no_stranger_in(
    tiny_run, tmp_path, cli, monkeypatch
):
    port, out = free_port(), tmp_path / "run"
    step = STEP | {"SLURM_STEP_NODELIST": "node7", "JAX_COORDINATOR_PORT": str(port)}
    words = ("train", "--slurm", *TINY_FLAGS, "--generations", 6, "--threads", 1, "--out", out)

    def task(number):
        env = os.environ | step | {"SLURM_PROCID": str(number)}
        return subprocess.Popen(
            command("jaxgene", *words), stderr=subprocess.PIPE, text=True, env=env
        )

    with task(0) as first:
        try:
            while not (ports := psutil.Process(first.pid).net_connections()):
                assert first.poll() is None, first.stderr.read()
                time.sleep(0.05)
            assert all(each.laddr.ip.endswith("127.0.0.1") for each in ports)

            # Host 1's place is still free, so only the credentials keep these out.
            plain = subprocess.run(
                [sys.executable, "-c", STRANGER, f"127.0.0.1:{port}"], capture_output=True
            )
            assert plain.returncode and b"DEADLINE_EXCEEDED" in plain.stderr and not plain.stdout
            own, wrong = credentials.secret(make=False), "x" * 32
            assert answer_to(port, credentials.certificates(own, "7"))
            assert not answer_to(port)
            assert not answer_to(port, credentials.certificates(own, "8"))
            assert not answer_to(port, credentials.certificates(wrong.encode(), "7"))
            with monkeypatch.context() as patch:
                for name, value in (step | {credentials.VARIABLE: wrong}).items():
                    patch.setenv(name, value)
                code, _, err = cli(*words)
            assert code == 2 and "this host's secret" in err

            assert "2 hosts" in finish([first, task(1)])
        finally:
            first.kill()
    assert results_of(out) == results_of(tiny_run.path)


def test_a_host_starts_its_devices_without_waiting_for_the_others(monkeypatch):
    job, seen = SimpleNamespace(client="joined", process_id=1, num_processes=2), []
    monkeypatch.setattr(hosts, "_job", lambda: job)
    monkeypatch.setattr(hosts.devices, "default", lambda: seen.append(job.client))
    hosts._start_devices()
    assert seen == [None] and (job.client, *hosts.rank()) == ("joined", 1, 2)


def test_the_secret_is_its_owners_alone_and_cannot_be_guessed(monkeypatch):
    with pytest.raises(jaxgene.JaxgeneError, match="share no home folder"):
        credentials.secret(make=False)
    assert credentials.secret(make=True) == credentials.secret(make=True)
    assert credentials.secret_file().stat().st_mode & 0o777 == 0o600
    credentials.secret_file().chmod(0o644)
    with pytest.raises(jaxgene.JaxgeneError, match="other users can open"):
        credentials.secret(make=True)
    monkeypatch.setenv(credentials.VARIABLE, "password")
    with pytest.raises(jaxgene.JaxgeneError, match="too short"):
        credentials.secret(make=True)


def test_a_jax_without_mutual_tls_is_refused(monkeypatch):
    monkeypatch.setattr(jax.distributed, "initialize", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(jaxgene.JaxgeneError, match="cannot keep strangers out"):
        hosts.join(cluster.Place(0, 2, "127.0.0.1:7000"))


@pytest.mark.parametrize(
    ("nodes", "host"),
    [("n[07]", "127.0.0.1"), ("n[07-09,12],m", "n07"), ("a,b", "a"), ("r[1-2]n[3,5]", "r1n3")],
)
def test_slurms_first_node_coordinates_and_one_task_opens_no_port(nodes, host, monkeypatch):
    for name, value in (STEP | {"SLURM_STEP_NODELIST": nodes}).items():
        monkeypatch.setenv(name, value)
    assert cluster.find(True, None, None, None).address == (host, 61447)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "1")
    assert cluster.find(True, None, None, None) is cluster.find(False, "a:7000", 1, 0) is None


def test_slurm_needs_a_step(cli, tmp_path, monkeypatch):
    for name, value in STEP.items():
        monkeypatch.setenv(name, value)
    assert cluster.find(True, None, None, None) == (1, 2, "127.0.0.1:61447", "7")
    monkeypatch.delenv("SLURM_STEP_NODELIST")
    code, _, err = cli("train", "--slurm", "--out", tmp_path / "run")
    assert code == 2 and "srun" in err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("coordinator", "bound"), [("first-host:7000", None), ("localhost:7000", "localhost:7000")]
)
def test_the_coordinator_listens_where_the_others_can_reach_it(coordinator, bound):
    assert hosts.bind_address(cluster.Place(0, 2, coordinator)) == bound
