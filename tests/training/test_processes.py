"""Training as a real process: resumed, stopped, killed, and spread over cores and devices."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import jaxgene
from jaxgene.core.cores import core_count
from tests.support import (
    ROOT,
    TINY,
    assert_as_if_unbroken,
    command,
    files_of,
    flags_of,
    results_of,
    run_module,
    start,
    wait_for,
)

KILLS = int(os.environ.get("JAXGENE_KILLS", 4))
LARGE = TINY | {"population": 160, "fight_seconds": 0.2, "relax_seconds": 0.1}
LARGE_FLAGS = flags_of(LARGE)
with_workers = pytest.mark.skipif(
    core_count() < 2 or sys.platform != "linux", reason="needs two cores, and /proc"
)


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


def children_of(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


def workers_of(process):
    """The other children remove loky's semaphores once the trainer has ended."""
    commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in children_of(process)}
    return [pid for pid, words in commands.items() if "resource_tracker" not in words]


def assert_gone(pids):
    def alive(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    deadline = time.monotonic() + 60
    while any(map(alive, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@with_workers
def test_one_worker_or_several_and_a_run_inside_seeds_give_the_same_files(cli, tmp_path):
    words = ("train", *LARGE_FLAGS, "--generations", 3, "--out")
    assert cli(*words, tmp_path / "one", "--seed", 1, "--threads", 1)[0] == 0
    assert cli(*words, tmp_path / "all", "--seeds", 0, 1, 2)[0] == 0
    assert files_of(tmp_path / "one") == files_of(tmp_path / "all" / "seed-1")
    script = (
        f"import jaxgene; print('ran'); jaxgene.evolve(out='own', generations=3, seed=1, **{LARGE})"
    )
    (tmp_path / "unguarded.py").write_text(script)
    assert subprocess.check_output([sys.executable, "unguarded.py"], cwd=tmp_path) == b"ran\n"
    assert files_of(tmp_path / "one") == files_of(tmp_path / "own")


@with_workers
def test_workers_load_no_jax_and_a_lost_one_is_an_error(tmp_path):
    with start(tmp_path, 10**6, *LARGE_FLAGS) as process:
        wait_for(process, "generation 1/")
        workers, children = workers_of(process), children_of(process)
        assert len(workers) > 1
        assert not any("jaxlib" in Path(f"/proc/{pid}/maps").read_text() for pid in children)
        os.kill(workers[0], signal.SIGKILL)
        said = process.stderr.read()
        assert "a breeding worker was lost" in said and process.wait() == 1
        assert "Traceback" not in said and "Warning" not in said
    assert_gone(children)


@with_workers
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_workers_leave_a_signal_for_all_to_the_trainer(tmp_path, number):
    with start(tmp_path, 10**6, *LARGE_FLAGS, start_new_session=True) as process:
        wait_for(process, "generation 1/")
        children = children_of(process)
        for pid in workers_of(process):
            os.kill(pid, number)
        last = jaxgene.Run(tmp_path).generations + 2
        while process.poll() is None and jaxgene.Run(tmp_path).generations < last:
            time.sleep(0.05)
        os.killpg(process.pid, number)
        said = process.stderr.read()
        assert "Stopped" in said and process.wait() == 128 + number
        assert "Traceback" not in said and "Warning" not in said
    assert_gone(children)


@with_workers
def test_workers_bear_a_sitecustomize_that_prints_and_a_users_random_py(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("print('hello', flush=True)")
    (tmp_path / "random.py").write_text("raise SystemExit(3)")
    path = os.pathsep.join([str(tmp_path / "site"), str(ROOT)])
    words = ("train", *flags_of(LARGE | {"population": 130}), "--generations", "2", "--out", "run")
    done = subprocess.run(
        [sys.executable, "-P", "-m", "jaxgene", *words],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert done.stdout.count("hello") > 2 and len(jaxgene.Run(tmp_path / "run").population()) == 130


@with_workers
def test_kills_of_a_run_with_workers_lose_nothing_and_leave_no_process(tmp_path):
    rng, out, seen = random.Random(1), tmp_path / "run", []
    for _ in range(KILLS // 2):
        with start(out, 10**6, *LARGE_FLAGS) as process:
            wait_for(process, "generation " if rng.random() < 0.7 or not seen else "Running on")
            time.sleep(rng.uniform(0, 0.5))
            seen += children_of(process)
            process.kill()
        assert_gone(seen)
    assert seen and not (out / "damaged-checkpoints").exists()
    assert_as_if_unbroken(out, LARGE)


@with_workers
@pytest.mark.parametrize("name", ["racing", "zoo"])
def test_an_experiment_killed_on_every_core_ends_as_it_does_unbroken_on_one(name, cli, tmp_path):
    flags = flags_of(LARGE | {"max_spheres": 12, "fight_seconds": 1, "start_gap": 0.1})
    words = ("train", name, *flags, "--trajectory-every", 0, "--resume", "--out")
    with subprocess.Popen(
        command("jaxgene", *words, tmp_path / "all"), stderr=subprocess.PIPE, text=True
    ) as process:
        wait_for(process, "generation 2/")
        process.kill()
    end = ("--generations", jaxgene.Run(tmp_path / "all").generations + 1)
    assert cli(*words, tmp_path / "all", *end)[0] == 0
    assert cli(*words, tmp_path / "one", *end, "--threads", 1)[0] == 0
    assert files_of(tmp_path / "one") == files_of(tmp_path / "all")
