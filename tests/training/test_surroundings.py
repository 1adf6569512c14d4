"""What terminals, notebooks, images and users' scripts do to a process."""

import errno
import multiprocessing
import os
import pty
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import pytest

import jaxgene
from jaxgene.sim import engines
from jaxgene.sim.kernel import cache, check, compiler
from jaxgene.sim.machine import devices
from jaxgene.sim.run import Worker
from tests.support import ROOT, TINY, TINY_FLAGS, command, results_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs terminals, and forks")


def training(out, generations, *words):
    return command("jaxgene.train", "--out", out, "--generations", generations, *words)


def test_a_terminal_that_closes_stops_the_run_at_a_checkpoint(tmp_path):
    ours, theirs = pty.openpty()
    login = (  # the tests themselves may be under nohup
        "import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    )
    words = training(tmp_path, 10**6, *TINY_FLAGS, "--population", 130, "--fight-seconds", 0.2)
    with subprocess.Popen([sys.executable, "-c", login, *words], stdin=theirs) as process:
        try:
            os.close(theirs)
            while not (tmp_path / "history" / "0002.npz").exists():
                os.read(ours, 1 << 16)
            os.close(ours)
            assert process.wait(60) == 128 + signal.SIGHUP
        finally:
            process.kill()
    assert (tmp_path / "checkpoints" / str(jaxgene.Run(tmp_path).generations)).is_dir()


def test_under_nohup_and_with_no_reader_it_goes_on(tiny_run, tmp_path):
    words = ["nohup", *training(tmp_path, 6, *TINY_FLAGS)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
        while process.poll() is None and not (tmp_path / "run.json").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0 and results_of(tmp_path) == results_of(tiny_run.path)


def test_a_command_runs_with_its_streams_closed():
    words = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *command("jaxgene", "--version")]
    assert subprocess.run(words, check=False).returncode == 0


def test_the_compiler_and_the_workers_find_packages_that_are_only_on_sys_path(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    program = f"""
import pathlib, sys
sys.path += {[str(ROOT), sysconfig.get_path("purelib")]}
import jaxgene
from jaxgene.evolution.breeder import Breeder
from jaxgene.sim.kernel import compiler
print(len(Breeder(2).founders(jaxgene.Settings(**{TINY | {"population": 130}}))))
print(compiler.clang(pathlib.Path.cwd(), "--version"))
"""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    words = [tmp_path / "bare" / "bin" / "python", "-c", program]
    done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout.startswith("130\nclang version") and not done.stderr, done.stderr


@pytest.fixture
def warmed(tmp_path, monkeypatch):
    """The one entry of a cache of the test's own."""
    engines.need_kernel()
    entry = min(devices.cache_folder().glob(f"kernel-{cache.key('cpu')}-*"))
    monkeypatch.setenv("JAXGENE_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "build_for_cpu", lambda *_: pytest.fail("it was built again"))
    return Path(shutil.copy(entry, devices.cache_folder()))


def test_a_read_only_cache_is_used(warmed):
    """Root may write there all the same, so the times show that nothing did."""
    warmed.parent.chmod(0o555)
    for path in (warmed, warmed.parent):
        os.utime(path, (0, 0))
    check.verify(Worker(devices.cpu(), cache.load()))
    assert warmed.stat().st_mtime == warmed.parent.stat().st_mtime == 0


@pytest.mark.parametrize("temporary_too", [False, True])
def test_a_cache_on_a_noexec_mount_is_used(warmed, temporary_too, monkeypatch):
    real, barred = cache.Library, tempfile.gettempdir() if temporary_too else warmed.parent

    def library(path, platform):
        if path == warmed or path.is_relative_to(barred):
            raise OSError(f"{path}: failed to map segment from shared object")
        return real(path, platform)

    monkeypatch.setattr(cache, "Library", library)
    check.verify(Worker(devices.cpu(), cache.load()))


def test_a_cache_that_is_over_its_quota_costs_no_kernel(warmed, monkeypatch):
    built = warmed.rename(warmed.with_name("built.so"))

    def build(folder, _):
        if folder.is_relative_to(warmed.parent):
            raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))
        return built

    monkeypatch.setattr(compiler, "build_for_cpu", build)
    assert cache.load()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_pool_that_is_forked_after_a_fight_raises_with_the_mend():
    jaxgene.fight("worm", "dummy", starts=1, fight_seconds=0.1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        asked = pool.apply_async(jaxgene.fight, ("worm", "dummy"))
        with pytest.raises(jaxgene.JaxgeneError, match=r'get_context\("spawn"\)'):
            asked.get(30)
