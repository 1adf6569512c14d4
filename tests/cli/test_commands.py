"""The commands as users type them, and the manual's own examples."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import jax
import pytest

import jaxgene
from jaxgene.cli.main import COMMANDS
from jaxgene.genome.neurons import NEURON_TYPES, SENSORS
from jaxgene.phenotype.develop import grow
from jaxgene.sim import devices
from jaxgene.store.names import built_in_creatures, built_in_experiments
from tests.support import ROOT, TINY, TINY_FLAGS, run_module


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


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


def test_the_readmes_commands_work(cli, tmp_path, monkeypatch):
    """As written, but that training is made tiny and `make` is asked what it would run."""
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    lines += subprocess.check_output(
        ["make", "-n", "-o", "setup", "run"], cwd=ROOT, text=True
    ).splitlines()
    monkeypatch.chdir(tmp_path)
    ran = set()
    for line in lines:
        line = line.replace("python -m jaxgene.train", "jaxgene train").removeprefix(".venv/bin/")
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "jaxgene" and words[0] != "studio":  # which would not return
            extra = {
                "train": [*TINY_FLAGS, "--generations", 2, *["--elite", 1] * ("racing" in words)],
                "audit": ["--starts", 2, "--fight-seconds", 0.2],
            }
            code, _, err = cli(*words, *extra.get(words[0], []))
            assert code == 0, (line, err)
            ran.add(words[0])
    assert (
        ran >= {"train", "fight", "replay", "report"}
        and (tmp_path / "runs/racing/report.html").exists()
    )


def test_the_readmes_python_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real = jaxgene.evolve
    monkeypatch.setattr(
        jaxgene, "evolve", lambda **k: real(**k | {"generations": 1, "max_spheres": 4})
    )
    for block in blocks("README.md", "python"):
        exec(block, {})
    assert list(tmp_path.rglob("*.html"))


@pytest.mark.parametrize("page", ["python", "strategies", "stepping"])
def test_the_manuals_python_works(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real, names, runs = jaxgene.evolve, {"jaxgene": jaxgene}, []
    monkeypatch.setattr(
        jaxgene, "evolve", lambda **k: runs.append(real(**k | TINY | {"generations": 2}))
    )
    for block in blocks(f"docs/{page}.md", "python"):
        exec(block, names)
    if page == "python":
        assert names["wins"].shape == (20,) and len(set(names["scores"].tolist())) > 1
    elif page == "stepping":
        assert names["positions"].shape[:3] == (1000, 8, 2) and names["data"].done.shape == (3,)
    else:
        assert [run.generations for run in runs] == [2, 2, 2]


def test_the_manuals_creature_and_scheme_work(tmp_path):
    [text] = blocks("docs/creatures.md", "json")
    assert len(grow(jaxgene.Creature.from_dict(json.loads(text)))) == 4
    done = subprocess.run(
        [sys.executable, ROOT / "examples/own_scheme.py", tmp_path], capture_output=True, check=True
    )
    assert b"Score(wins=" in done.stdout and jaxgene.Run(tmp_path).metrics[4]["fights"] == 80


def test_the_manual_covers_every_setting_neuron_and_built_in():
    manual = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    for name in (*NEURON_TYPES, *SENSORS, *built_in_creatures(), *built_in_experiments()):
        assert f"`{name}`" in manual
    for name, default in jaxgene.Settings().flat().items():
        assert f"| `{name}` | `{json.dumps(default)}` |" in manual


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
