"""A run is started and stopped in the studio, resumed and killed, here and on a Windows Python."""

import os
import shutil
import subprocess
import sys

import platformdirs
import pytest

import jaxgene
from tests.support import ROOT
from tests.support.life_of_a_run import GENERATIONS, SETTINGS, champions_of

pytestmark = pytest.mark.portability


def assert_lives_as_an_unbroken_run(python, folder):
    words = [python, "-m", "tests.support.life_of_a_run", os.path.relpath(folder, ROOT)]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    whole = jaxgene.evolve(out=folder / "whole", generations=GENERATIONS, **SETTINGS)
    assert done.stdout.split()[-1] == champions_of(whole.path)


@pytest.mark.skipif(sys.platform == "linux", reason="other tests cover each step on Linux")
def test_on_this_system(tmp_path):
    assert_lives_as_an_unbroken_run(sys.executable, tmp_path)


@pytest.mark.skipif(
    not all(map(shutil.which, ("wine", "micromamba"))),
    reason="Windows is not tried, since wine or micromamba is not installed",
)
def test_under_wine(tmp_path):
    # Not in the checkout: Wine links to the whole disk, and tools that search the checkout follow.
    folder = platformdirs.user_cache_path("jaxgene-wine")
    subprocess.run([ROOT / "tests" / "support" / "wine.sh", folder], cwd=ROOT, check=True)
    assert_lives_as_an_unbroken_run(folder / "python", tmp_path)
