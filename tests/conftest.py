import gc
import os
import shutil
import signal
from pathlib import Path

# Processes of the tests share what they compile, and so do runs of them.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parent.parent / ".jax_cache"))

import pytest
from hypothesis import settings

import jaxgene
from tests.support import TINY

gc.set_threshold(50_000)  # or searching JAX's objects for garbage takes a twentieth of the time
# A shell starts its background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--all-damage", action="store_true", help="Try every damage on each kind of file."
    )


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """Six generations of small creatures. Tests must not change it."""
    return jaxgene.evolve(out=tmp_path_factory.mktemp("runs") / "tiny", generations=6, **TINY)


@pytest.fixture
def copy(tiny_run, tmp_path):
    return shutil.copytree(tiny_run.path, tmp_path / "copy")


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process, and gives its exit code, output and errors."""
    from jaxgene.cli.main import run

    def call(*words):
        capsys.readouterr()
        return run([str(word) for word in words]), *capsys.readouterr()

    return call


# Each compiles an engine for itself alone, or builds the kernel several times over.
THOROUGH = """
test_the_pure_function_fights_as_the_batch_does_under_jit_vmap_and_scan[jax]
test_work_is_the_energy_that_a_motor_gives_a_body_in_free_flight[brax]
test_known_answers[spheres_jax-flat_worm]
test_known_answers[spheres_jax-flight_in_mujoco]
test_a_restart_replaces_only_its_own_rows[jax]
test_the_cache_survives_a_kill_two_builds_at_once_and_damage
test_every_engine_takes_its_constants_from_each_row[brax]
test_brax_plays_the_games_too
test_the_env_rewards_an_agent_that_drives_at_the_enemy[brax]
test_the_library_cross_builds_without_warnings[aarch64-linux-gnu-\\x7fELF]
test_an_example_runs_on_what_jaxgene_exports[map_elites
""".split()  # noqa: SIM905


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name.split()[0] in THOROUGH:
            item.add_marker(pytest.mark.thorough)
        # Only CI installs a browser. One worker takes a file, whose tests share a window.
        if {"browser", "tab"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.portability)
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
        # These engines take many seconds to compile, so one worker runs all of an engine's cases.
        case = item.callspec.id.split("-") if hasattr(item, "callspec") else []
        for engine in {"jax", "spheres_jax", "brax"}.intersection(case):
            item.add_marker(pytest.mark.portability)
            item.add_marker(pytest.mark.xdist_group(engine.removeprefix("spheres_")))
