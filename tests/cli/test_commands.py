"""The commands as users type them."""

import json
import os
import shutil
import subprocess
import sys

import jax
import pytest

import jaxgene
from jaxgene.cli.main import COMMANDS
from jaxgene.sim.machine import devices
from tests.support import ROOT, run_module


def test_help_and_import_load_no_jax():
    code = f"""
import contextlib, sys, jaxgene
from jaxgene.cli.main import run
for name in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        run([name, "--help"])
run(["--version"])
sys.exit("jax" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.count("usage:") == len(COMMANDS) and jaxgene.__version__ in done.stdout
    assert all(
        f"--{name.replace('_', '-')}" in done.stdout for name in list(jaxgene.Settings().flat())[1:]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("figth", "Did you mean 'fight'"),
        ("train", "--out"),
        ("train --out r --populaton 4", "Did you mean '--population'"),
        ("train --out r --population many", "population: must be a valid integer"),
        ("train --out r --seeds 1 1", "each seed once"),
        ("train missing.toml --out r", "no file, folder or built-in experiment"),
        ("fight dummy dummy --starts 0", "from 1 to"),
        ("fight . dummy", "not a run folder"),
        ("replay dummy dummy --out f.avi", "end the name in .html"),
        ("replay dummy --out f.html", "either two creatures"),
        ("replay dummy dummy --out f.mp4 --size 3x3", "even"),
        ("show hedgehog --max-spheres 4", "grows past max_spheres"),
        ("sweep paper --out r --vary friction=1,-1", "friction"),
    ],
)
def test_a_mistake_exits_2_with_one_message_and_leaves_nothing(
    cli, tmp_path, monkeypatch, words, message
):
    monkeypatch.chdir(tmp_path)
    code, out, err = cli(*words.split())
    assert (code, out, len(err.splitlines())) == (2, "", 1) and message in err
    assert not list(tmp_path.iterdir())


def test_a_gpu_that_jax_cannot_use_is_warned_of(tmp_path, monkeypatch, caplog):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: made up'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(devices, "local", lambda: jax.devices("cpu"))
    devices.warn_of_unused_gpu.cache_clear()
    for _ in range(2):
        jaxgene.fight("dummy", "dummy", starts=1, fight_seconds=0.1)
    assert caplog.text.count("NVIDIA GPU that JAX is not using") == 1


def test_the_example_of_a_scheme_works(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/own_scheme.py", tmp_path], capture_output=True, check=True
    )
    assert b"Score(wins=" in done.stdout and jaxgene.Run(tmp_path).metrics[4]["fights"] == 80


def test_the_benchmark_reports_every_peer_that_is_there(tmp_path):
    words = (
        "--quick",
        "--json",
        "--workloads",
        "8+8",
        "--engines",
        "mujoco",
        "ode",
        "--out",
        tmp_path / "b",
    )
    done = run_module("benchmarks.fights", *words, cwd=ROOT)
    engines = json.loads(done.stdout)["workloads"]["8+8"]
    assert (
        engines["spheres"]["mean_sphere_speed"] > 0.1 and engines["mujoco"]["fights_per_second"] > 0
    )
    # The quick plan has two rounds, so the ratio of the median rates lies between theirs.
    rates = [engines[name]["simulated_seconds_per_second"] for name in ("spheres", "mujoco")]
    ratio = engines["mujoco"]["spheres_is_faster_by"]
    assert 0.95 * ratio["min"] <= rates[0] / rates[1] <= 1.05 * ratio["max"]
    assert engines["spheres"]["backend"] == "kernel"
    assert engines["spheres_jax"] is None and engines["brax"] is None
    link = ["cc", "-x", "c", "-", "-lode", "-o", tmp_path / "probe"]
    source = b"#include <ode/ode.h>\nint main(void) { dInitODE(); }"
    if shutil.which("cc") and not subprocess.run(link, input=source, check=False).returncode:
        assert engines["ode"]["fights_per_second"] > 0 and "libode-dev" not in done.stderr
    else:
        assert engines["ode"] is None and "libode-dev" in done.stderr
    assert (tmp_path / "b.png").stat().st_size > 5000 and "| 8+8 |" in (
        tmp_path / "b.md"
    ).read_text()
