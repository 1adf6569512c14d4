"""`jaxgene doctor`, its `--gpu-check`, and `--device`."""

import json
import os
import select
import subprocess
import sys
from importlib import metadata

import pytest

from jaxgene.api import doctor, gpu_check
from jaxgene.cli.main import COMMANDS
from jaxgene.core.children import start_time
from jaxgene.sim.engines import Attempt
from jaxgene.sim.kernel import check
from jaxgene.sim.machine import nvidia
from tests.support import ROOT, run_module
from tests.support.life_of_a_run import until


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


def test_doctor_gives_the_obstacle_and_the_line_that_installs_the_compiler(monkeypatch):
    monkeypatch.setattr(doctor, "find_kernel", lambda: Attempt(None, "its compiler is missing"))
    monkeypatch.setattr(doctor, "_installed", lambda module: False)
    text = doctor.describe(doctor.examine())
    assert "its compiler is missing" in text and f"{sys.executable} -m pip install ziglang" in text


SAME = metadata.version("jaxlib")
REMOVE_13 = "uninstall --yes jax-cuda13-plugin jax-cuda13-pjrt &&"


@pytest.mark.parametrize(
    ("cards", "plugins", "wanted", "advice"),
    [
        (["580.65.06, 9.0"], {}, "jax[cuda13]", "not being used. Run: "),
        (["550.54.15, 7.5"], {}, "jax[cuda12]", "install 'jax[cuda12]'"),
        (["580.65.06, 9.0", "580.65.06, 7.0"], {}, "jax[cuda12]", "install 'jax[cuda12]'"),
        (["580.65.06, 7.5"], {12: SAME}, "jax[cuda12]", "is installed. Unset CUDA_VISIBLE_DEVICES"),
        (["580.65.06, 7.5"], {12: "0.7.2"}, "jax[cuda12]", "of another JAX. Run: "),
        (["550.54.15, 7.5"], {12: SAME, 13: SAME}, "jax[cuda12]", REMOVE_13),
        (["580.65.06, 6.0"], {13: SAME}, "jax[cuda12]", REMOVE_13),
        (["520.61.05, 7.5"], {}, "", "needs driver 525"),
        (["Field compute_cap is not valid"], {}, "", "needs driver 525"),
        ([], {}, "", "No NVIDIA GPU was found"),
    ],
)
def test_the_extra_follows_the_driver_the_cards_and_what_is_installed(
    cards, plugins, wanted, advice, tmp_path, monkeypatch
):
    listed, asked = "".join(f"echo GPU {k};" for k in range(len(cards))), "\n".join(cards)
    script = f'#!/bin/sh\nif [ "$1" = -L ]; then {listed} :; else echo "{asked}"; fi\n'
    (tmp_path / "nvidia-smi").write_text(script)
    (tmp_path / "nvidia-smi").chmod(0o755)
    for cuda, version in plugins.items():
        (folder := tmp_path / f"jax_cuda{cuda}_plugin-{version}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: jax-cuda{cuda}-plugin\nVersion: {version}\n")
    found = metadata.distributions
    monkeypatch.setattr(metadata, "distributions", lambda name: found(name=name, path=[tmp_path]))
    monkeypatch.setattr(doctor.devices, "on_cpu", lambda: True)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("JAX_PLATFORMS", raising=False)
    assert nvidia.requirement() == wanted and advice in doctor._advice()[0]


@pytest.mark.parametrize(
    "command",
    sorted(set(COMMANDS) - {"show", "export", "status", "list"}),  # which do not fight
)
def test_every_command_that_fights_takes_a_device(command, cli):
    code, _, said = cli(command, "--device", "gpus")
    assert code == 2 and "--device: invalid choice: 'gpus'" in said


def test_a_device_that_is_not_there_is_an_error_that_starts_no_run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor.devices.jax, "default_backend", lambda: "cpu")
    code, _, said = cli("train", "--out", tmp_path / "run", "--device", "gpu")
    assert (
        code == 2
        and "JAX finds none" in said
        and [p.name for p in tmp_path.glob("*/*")] == [".lock"]
    )
    monkeypatch.setenv("JAXGENE_DEVICE", "cuda")
    code, _, said = cli("fight", "alpha", "beta")
    assert code == 2 and "JAXGENE_DEVICE names no device" in said


def test_a_cuda_plugin_that_cannot_start_is_one_line_and_the_cpu_goes_on(tmp_path):
    (tmp_path / "jax_plugins").mkdir()
    plugin = "def initialize(): raise RuntimeError('Unable to load cuPTI')"
    (tmp_path / "jax_plugins" / "xla_cuda99.py").write_text(plugin)
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])

    def fight(platforms, *flags):
        env = os.environ | {"PYTHONPATH": paths, "PATH": "", "JAX_PLATFORMS": platforms}
        done = run_module("jaxgene", "fight", "alpha", "beta", "--starts=1", *flags, env=env)
        return done.returncode, done.stderr.splitlines()

    code, [warning, error] = fight("cuda")
    assert code == 2 and "no NVIDIA driver" in warning and "JAX could not start" in error
    assert fight("cuda", "--device", "cpu") == (0, [warning])


def test_a_part_of_the_gpu_check_that_fails_or_hangs_keeps_its_rows(monkeypatch):
    def part(then, limit=600):
        row = json.dumps({"hardware": "CPU", "accelerated": False})
        program = f"import sys; sys.stdout.write({row!r} + chr(10)); {then}"
        return gpu_check.run_part([sys.executable, "-uc", program], limit)

    def once_it_has_printed(process, timeout=None, communicate=subprocess.Popen.communicate):
        if timeout:
            select.select([process.stdout], [], [])
        return communicate(process, timeout=timeout)

    monkeypatch.setattr(subprocess.Popen, "communicate", once_it_has_printed)
    sound, failed = part(""), part("exit('differ')")
    slow = part("import time; time.sleep(999)", 0.1)
    assert [r["verdict"] for r in (sound, failed, slow)] == ["passed", "FAILED", "ran out of time"]
    assert sound["rows"] == failed["rows"] == slow["rows"] and failed["messages"] == ["differ"]

    def report(**others):
        return gpu_check.report(dict.fromkeys(gpu_check.PARTS, sound) | others)

    assert report(brax=slow)["passed"] and report()["summary"].startswith("No GPU is in use")
    assert not any(report(**one)["passed"] for one in ({"brax": failed}, {"bits": slow}))
    assert sum(part.seconds for part in gpu_check.PARTS.values()) < 300


def test_a_part_of_the_gpu_check_that_dies_leaves_no_child_behind():
    child = [sys.executable, "-c", "import time; time.sleep(999)"]
    program = (
        f"import json, subprocess as s; child = s.Popen({child}, stdout=-3, stderr=-3); "
        "print(json.dumps({'child': child.pid})); exit(1)"
    )
    [row] = gpu_check.run_part([sys.executable, "-c", program], 600)["rows"]
    until(lambda: start_time(row["child"]) is None)


def test_the_gpu_check_leaves_one_file_and_replaces_no_other(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = {"verdict": "FAILED", "seconds": 1, "rows": [], "messages": ["no driver"]}
    monkeypatch.setattr(gpu_check, "run_part", lambda *_: result)
    for _ in range(2):
        code, out, said = cli("doctor", "--gpu-check", "--json")
        [path] = tmp_path.iterdir()
        assert code == 1 and "no driver" in said and path.name in said
        assert json.loads(out).items() <= json.loads(path.read_text()).items()
    path.write_text("mine")
    assert cli("doctor", "--gpu-check")[0] == 2 and path.read_text() == "mine"


def test_a_cuda_plugin_of_another_release_is_not_loaded(tmp_path):
    plugin = tmp_path / "jax_plugins" / "xla_cuda13"
    plugin.mkdir(parents=True)
    (plugin / "__init__.py").write_text("import os; os.abort()")
    (about := tmp_path / "jax_cuda13_plugin-0.1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: jax-cuda13-plugin\nVersion: 0.1.0")
    with_it = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    done = run_module("jaxgene", "fight", "dummy", "dummy", "--starts", 1, env=with_it)
    assert done.returncode == 0 and "-m pip install 'jax[cuda13]==" in done.stderr
