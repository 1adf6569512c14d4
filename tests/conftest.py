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
