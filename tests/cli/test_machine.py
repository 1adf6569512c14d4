"""`jaxgene doctor`, and the runner of `make gpu-check`."""

import json
import os
import sys

import pytest

from benchmarks import gpu_check
from jaxgene.api import doctor
from jaxgene.sim.engines import Attempt
from jaxgene.sim.kernel import check


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(doctor, "_SECONDS", 0.01)


def test_doctor_names_the_backend_and_checks_and_times_it(cli):
    code, out, _ = cli("doctor", "--json")
    found = json.loads(out)
    assert (code, found["backend"], found["self_check"]) == (0, "kernel", "passed")
    assert found["simulated_seconds_per_second"] > found["fights_per_second"] > 0
    assert "auto takes kernel" in cli("doctor")[1]


def test_doctor_checks_a_cached_kernel_again(monkeypatch):
    doctor.find_kernel()
    monkeypatch.setattr(check, "DIGESTS", {})
    assert doctor.examine()["self_check"].startswith("failed: it fought the stored fights")


def test_doctor_gives_the_obstacle_and_the_line_that_installs_what_is_missing(
    tmp_path, monkeypatch
):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: made up'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(doctor.devices, "on_cpu", lambda: True)
    monkeypatch.setattr(doctor, "find_kernel", lambda: Attempt(None, "its compiler is missing"))
    monkeypatch.setattr(doctor, "_installed", lambda module: False)
    text = doctor.describe(doctor.examine())
    assert "its compiler is missing" in text and f"{sys.executable} -m pip install ziglang" in text
    assert f"not being used. Run: {sys.executable} -m pip install 'jax[cuda13]'" in text


def test_a_part_of_the_gpu_check_that_fails_or_hangs_keeps_its_rows():
    def part(what, value, then):
        row = json.dumps({"what": what, "is": value})
        return [sys.executable, "-uc", f"print({row!r}); {then}"]

    hardware = json.dumps({"what": "hardware", "is": "CPU"})
    results = {
        "machine": gpu_check.run_part(part("devices", "cpu", f"print({hardware!r})"), 60),
        "bits": gpu_check.run_part(part("one", 1, "raise SystemExit('<differ>')"), 60),
        "brax": gpu_check.run_part(part("two", 2, "import time; time.sleep(99)"), 2),
    }
    assert [r["verdict"] for r in results.values()] == ["passed", "FAILED", "ran out of time"]
    page = gpu_check.check_page(results)
    assert "No GPU is in use" in page and "&lt;differ&gt;" in page and "<td>two</td>" in page
