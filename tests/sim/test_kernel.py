"""The kernel's boundary, its cache, and the choice of a backend."""

import functools
import os
import signal
import subprocess
import sys
import threading
import time
import types

import jax
import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError, Settings
from jaxgene.games.starts import series
from jaxgene.phenotype import pack
from jaxgene.settings.world import MAX_STEPS
from jaxgene.sim import blocks, engines
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import cache, compiler
from jaxgene.sim.machine import devices
from jaxgene.sim.model import Batch
from jaxgene.store import info
from tests.support import TINY, ball, cart, command, packed, run_module
from tests.support.data import control_for, joined

FIGHT = ("jaxgene", "fight", "alpha", "beta", "--starts", "2", "--backend", "kernel")


@pytest.fixture
def batch():
    pair = [packed(cart()), packed(ball())]
    return open_arena(Settings().rules).place(pair, *series(np.array([[0, 1]]), 1, 0, 0, False))


def test_a_creature_that_is_out_of_bounds_is_an_error_on_the_host(batch):
    spheres = batch.creatures[0].spheres.copy()
    spheres[1, pack.PARENT] = 1  # itself
    spoilt = [pack.from_arrays(spheres, batch.creatures[0].neurons), batch.creatures[1]]
    with pytest.raises(JaxgeneError, match="refused"):
        open_arena(Settings().rules, "kernel").backend.run(
            Batch.of(Settings().rules, spoilt, batch.roster, batch.poses), _steps
        ).result()


def _steps(data):
    return data.steps


@pytest.mark.parametrize("spoil", ["short model", "long model", "short roster", "other shape"])
def test_the_handler_refuses_arrays_of_the_wrong_size(batch, spoil):
    shape, roster, model = batch.shape, batch.roster.astype("i4"), blocks.expanded(batch, "kernel")
    sound = {"shape": shape, "roster": roster, "model": joined(model)}
    changes = {
        "short model": {"model": sound["model"][:-1]},
        "long model": {"model": np.pad(sound["model"], (0, 1))},
        "short roster": {"roster": roster[:, :1]},
        "other shape": {"shape": shape._replace(neurons=shape.neurons + 1)},
    }

    def call(shape, roster, model, control=control_for(model, 1)):  # noqa: B008
        schedule, library = np.array([1, -1], np.int32), engines.find_kernel().library
        return np.asarray(library.advance_packed(shape, schedule, roster, control, model, None)[0])

    assert blocks.unpack(blocks.DATA[0], call(**sound), shape)[2] == 2
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="wrong arrays"):
        call(**sound | changes[spoil])


def test_the_longest_settings_are_within_the_kernels_bounds():
    assert Settings(fight_seconds=600, time_step=1e-4).rules.steps(600) == MAX_STEPS


def test_ctrl_c_ends_fights_that_would_take_hours(batch):
    rules = Settings(fight_seconds=600, time_step=1e-4).rules
    idle = Batch.of(rules, [packed(ball())], np.zeros((5000, 2), int), batch.poses.repeat(5000, 0))
    pending = open_arena(rules, "kernel").backend.run(idle, _steps)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        pending.result()
    assert pending._future.result(timeout=60) is None  # the threads have given up
    # Nor does that stop the next batch.
    assert jaxgene.fight(cart(), ball(0.2), starts=1, jitter=0).results == ("win",)


def entries(folder):
    return sorted(folder.glob("*/kernel-*"))


def test_the_cache_survives_a_kill_two_builds_at_once_and_damage(tmp_path):
    """With no compiler on the path, and a home that cannot be written."""
    env = os.environ | {"JAXGENE_CACHE": str(tmp_path), "PATH": "", "HOME": os.devnull}
    options = {"env": env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command(*FIGHT), start_new_session=True, **options) as killed:
        while not list(tmp_path.glob("*/building-*/cpu.o")):
            assert killed.poll() is None
            time.sleep(0.02)
        os.killpg(killed.pid, signal.SIGKILL)
    [abandoned] = tmp_path.glob("*/building-*")
    assert not entries(tmp_path)

    both = [subprocess.Popen(command(*FIGHT), **options) for _ in range(2)]
    said = {process.communicate()[0] for process in both}
    assert len(said) == 1 and said.copy().pop().startswith("alpha against beta")
    built = {path: path.stat().st_mtime_ns for path in entries(tmp_path)}
    assert {run_module(*FIGHT, env=env).stdout} == said
    assert built and built == {path: path.stat().st_mtime_ns for path in entries(tmp_path)}

    for path in built:
        path.write_bytes(path.read_bytes()[:5000])
    os.utime(abandoned, (0, 0))
    assert {run_module(*FIGHT, env=env).stdout} == said
    assert all(path.stat().st_size > 5000 for path in entries(tmp_path)) and not abandoned.exists()


@pytest.mark.portability
def test_it_is_built_for_this_process_alone_where_there_can_be_no_cache():
    env = {k: v for k, v in os.environ.items() if k not in ("JAXGENE_CACHE", "XDG_CACHE_HOME")}
    done = run_module(*FIGHT, env=env | {"HOME": os.devnull})
    assert (done.returncode, done.stderr) == (0, "")


def test_each_processor_has_its_own_entries(tmp_path, monkeypatch):
    monkeypatch.setenv("JAXGENE_CACHE", str(tmp_path))
    here, listed = devices.cache_folder(), devices._cpu_info
    monkeypatch.setattr(devices, "_cpu_info", lambda key: listed(key) + " more" * (key == "flags"))
    assert devices.cache_folder() != here


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """As in a new process with an empty cache."""
    monkeypatch.setattr(cache, "key", lambda *kind: f"{os.getpid()}{tmp_path.name}")
    monkeypatch.setattr(engines, "find_kernel", functools.cache(engines.find_kernel.__wrapped__))
    engines._give_way.cache_clear()


def no_compiler(monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)


def failing_compiler(monkeypatch):
    monkeypatch.setattr(compiler, "native_flags", lambda: ["-march=nonesuch"])


def other_rounding(monkeypatch):
    flags = [*compiler.native_flags(), "-O1", "-ffp-contract=fast"]
    monkeypatch.setattr(compiler, "native_flags", lambda: flags)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (no_compiler, "pip install"),
        (failing_compiler, "nonesuch"),
        pytest.param(other_rounding, "stored fights", marks=pytest.mark.portability),
    ],
)
def test_auto_says_once_why_it_takes_jax_and_kernel_is_an_error(
    fresh, spoil, reason, monkeypatch, caplog
):
    spoil(monkeypatch)
    assert [open_arena(Settings().rules).backend.name for _ in range(2)] == ["jax", "jax"]
    assert len(caplog.records) == 1 and reason in caplog.text
    with pytest.raises(JaxgeneError, match=reason):
        open_arena(Settings().rules, "kernel")
    assert not list(devices.cache_folder().glob(f"kernel-{cache.key()}-*"))


def test_auto_takes_jax_for_brax_and_on_a_tpu_without_a_word(fresh, monkeypatch, caplog):
    assert open_arena(Settings(physics="brax").rules).backend.name == "jax"
    client = types.SimpleNamespace(platform_version="libtpu")
    tpu = types.SimpleNamespace(platform="tpu", device_kind="TPU v5", client=client)
    monkeypatch.setattr(devices, "local", lambda: [tpu])
    assert open_arena(Settings().rules).backend.name == "jax" and not caplog.records


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "kernal"}, "Did you mean 'kernel'"),
        ({"backend": "kernel", "physics": "brax"}, "no brax"),
    ],
)
def test_an_impossible_backend_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(JaxgeneError, match=message):
        jaxgene.evolve(out=tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())


def test_a_run_records_what_fought_it_and_replays_on_that(tmp_path, caplog):
    jaxgene.evolve(out=tmp_path, generations=1, backend="jax", **TINY)
    run = jaxgene.evolve(out=tmp_path, generations=2, resume=True)
    assert [entry["backend"] for entry in run.info["history"]] == ["jax", "kernel"]
    assert "last ran with backend jax, and now with kernel" in caplog.text
    for generation in (0, 1):
        fights = run.table("fights", generation)
        k = int(fights["fitness_a"].argmax())
        assert (
            jaxgene.replay(f"{tmp_path}@{generation}", fight=k).fitness[0] == fights["fitness_a"][k]
        )
    assert len(caplog.records) == 1


def test_a_run_of_an_earlier_jax_engine_is_sound_and_says_that_its_course_changes(tmp_path, caplog):
    run = jaxgene.evolve(out=tmp_path, generations=1, backend="jax", **TINY)
    assert jaxgene.verify(run, fights=3).fights_repeated == 3
    del run.info["history"][0]["jax_engine_version"]  # which format 2 did not record
    info.write(run.layout, run.info, run.settings)
    found = jaxgene.verify(tmp_path, fights=3)
    assert (
        found.sound and not found.fights_repeated and "version 1 of the JAX" in found.unchecked[0]
    )
    jaxgene.evolve(out=tmp_path, generations=2, backend="jax", resume=True)
    assert "last ran with jax engine version 1, and now with 2" in caplog.text


def test_the_kernel_leaves_jax_as_the_user_set_it():
    program = (
        "import os, jax, jaxgene; jax.config.update('jax_enable_x64', True);"
        "before = dict(jax.config.values);"
        "print(jaxgene.fight('alpha', 'beta', starts=2)); assert 'XLA_FLAGS' not in os.environ;"
        "assert before == jax.config.values"
    )
    env = {k: v for k, v in os.environ.items() if k != "XLA_FLAGS"}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (str(jaxgene.fight("alpha", "beta", starts=2)), "")
