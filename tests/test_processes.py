"""Training as a real process: resumed, stopped, killed, and spread over devices and hosts."""

import os
import random
import signal
import socket
import subprocess
import time

import pytest

import jaxgene
from tests.support import TINY, TINY_FLAGS, command, results_of, run_module

KILLS = int(os.environ.get("JAXGENE_KILLS", 4))


def start(out, generations, *words, **options):
    words = ("--out", out, "--resume", "--generations", generations, *TINY_FLAGS, *words)
    return subprocess.Popen(
        command("jaxgene.train", *words), stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(process, text):
    for line in process.stderr:
        if text in line:
            return
    raise AssertionError(f"it ended without printing {text!r}")


def assert_as_if_unbroken(out):
    """Fight one more generation, and compare with a run that was never stopped."""
    generations = jaxgene.Run(out).generations + 1
    jaxgene.evolve(out=out, resume=True, generations=generations)
    whole = jaxgene.evolve(out=out.with_name("whole"), generations=generations, **TINY)
    assert results_of(out) == results_of(whole.path)


def test_three_and_three_more_in_a_new_process_on_two_devices_equal_six(tiny_run, tmp_path):
    jaxgene.evolve(out=tmp_path, generations=3, **TINY)
    two = os.environ | {"JAX_NUM_CPU_DEVICES": "2"}
    done = run_module(
        "jaxgene", "train", "--out", tmp_path, "--resume", "--generations", 6, env=two
    )
    assert (
        done.returncode == 0
        and "generation 5/5" in done.stderr
        and "generation 2/" not in done.stderr
    )
    assert results_of(tmp_path) == results_of(tiny_run.path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_last_whole_generation_and_says_how_to_go_on(tiny_run, tmp_path, number):
    with start(tmp_path / "run", 10**6) as process:
        wait_for(process, "generation 2/")
        process.send_signal(number)
        assert "jaxgene train --out" in process.stderr.read() and process.wait() == 128 + number
    assert (
        tmp_path / "run" / "checkpoints" / str(jaxgene.Run(tmp_path / "run").generations)
    ).is_dir()
    assert_as_if_unbroken(tmp_path / "run")


def test_kills_at_random_moments_lose_nothing(tiny_run, tmp_path):
    rng, out = random.Random(0), tmp_path / "run"
    for kill in range(KILLS):
        with start(out, 10**6) as process:
            if kill % 2:
                wait_for(process, "generation ")
                time.sleep(rng.uniform(0, 0.15))
            else:  # within a save of a checkpoint
                pattern = "checkpoints/*tmp*"
                stale = {(path, path.stat().st_ctime_ns) for path in out.glob(pattern)}
                if stale or kill:
                    wait_for(process, "Running on")
                while process.poll() is None and not set(out.glob(pattern)) - {
                    path for path, _ in stale
                }:
                    time.sleep(0.001)
                time.sleep(rng.uniform(0, 0.02))
            assert process.poll() is None, process.stderr.read()
            process.kill()
    assert not (out / "damaged-checkpoints").exists()
    assert_as_if_unbroken(out)


def two_hosts(out, generations):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        job = ("--coordinator", f"127.0.0.1:{probe.getsockname()[1]}", "--hosts", 2, "--threads", 1)
    # Host 1 is given a folder of its own, to show that it needs no view of host 0's.
    return [
        start(folder, generations, *job, "--host-id", k)
        for k, folder in enumerate([out, out / "unused"])
    ]


def test_two_hosts_equal_one(tiny_run, tmp_path):
    jaxgene.evolve(out=tmp_path, generations=2, **TINY)
    processes = two_hosts(tmp_path, 6)
    errors = [process.communicate(timeout=300)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    assert "2 hosts" in errors[0] and not (tmp_path / "unused").exists()
    assert results_of(tmp_path) == results_of(tiny_run.path)


def test_a_lost_host_ends_the_job_which_then_resumes(tiny_run, tmp_path):
    first, second = two_hosts(tmp_path / "run", 10**6)
    with first, second:
        try:
            wait_for(first, "generation 1/")
            second.kill()
            assert "host of this job was lost" in first.stderr.read() and first.wait() == 1
        finally:
            first.kill()
            second.kill()
    assert_as_if_unbroken(tmp_path / "run")
