"""Each file of a run in turn is removed, cut short, or changed in one byte."""

import json
import shutil
from random import Random

import pytest

import jaxgene
from jaxgene.core import arrays
from tests.support import FIXTURES, TINY, ZOO, files_of, reseal

KINDS = {
    "paper": TINY | {"opponents": ["worm"], "opponent_starts": 1},
    "zoo": ZOO,
}
READERS = (
    "show {0}",
    "show {0}@0:1",
    "fight {0}@0 {0} --starts 1",
    "replay {0}@1 --fight 0 --out {0}.npz",
    "export {0} --table fights --out {0}.csv",
)


def removed(path, rng):
    path.unlink()


def cut(path, rng):
    path.write_bytes(path.read_bytes()[: rng.randrange(path.stat().st_size)])


def changed(path, rng):
    data = bytearray(path.read_bytes())
    data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


@pytest.fixture(scope="module", params=KINDS)
def runs(request, tmp_path_factory):
    """One of two generations, and the files that it should have after a third."""
    folder, settings = tmp_path_factory.mktemp("damage"), KINDS[request.param]
    settings = settings | {"trajectory_every": 1, "keep_checkpoints": 2, "fight_seconds": 1}
    whole = files_of(jaxgene.evolve(out=folder / "whole", generations=3, **settings).path)
    return jaxgene.evolve(out=folder / "short", generations=2, **settings).path, whole


def records(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
    return sorted(path.relative_to(folder).as_posix() for path in found)


@pytest.mark.parametrize("damage", [removed, cut, changed])
def test_verify_names_each_file(runs, damage, tmp_path):
    out, rng = shutil.copytree(runs[0], tmp_path / "r"), Random(0)
    assert jaxgene.verify(out).sound and len(records(out)) > 12
    for name in records(out):
        damage(out / name, rng)
        assert list(jaxgene.verify(out, fights=0).faults) == [name]
        shutil.copy(runs[0] / name, out / name)


def test_no_command_fails_unexplained_and_a_resume_is_exact_or_refused(
    runs, cli, tmp_path, request
):
    short, whole = runs
    cases = [(name, damage) for name in records(short) for damage in (removed, cut, changed)]
    every = request.config.getoption("--all-damage")
    for k, (name, damage) in enumerate(cases if every else Random(0).sample(cases, 6)):
        out = shutil.copytree(short, tmp_path / str(k))
        damage(out / name, Random(k))
        reports = ["report {0} --champions 2 --starts 2 --out {0}.html"] * (every or k == 0)
        for words in (*READERS, *reports):
            code, _, err = cli(*words.format(out).split())
            assert code == 0 or (code == 2 and name in err), (name, damage, words, err)
        code, _, err = cli("train", "--out", out, "--resume", "--generations", 3)
        assert code == 0 or (code == 2 and name in err), (name, damage, err)
        if code == 0 and (lost := list(jaxgene.verify(out, fights=0).faults)):
            assert lost == [name] and name.startswith("history/0") and name in err
            shutil.copy(short / name, out / name)
        assert code or files_of(out) == whole, (name, damage)


def test_verify_repeats_fights_and_finds_results_that_other_rules_gave(copy, cli):
    code, out, _ = cli("verify", copy, "--fights", 30, "--json")
    assert code == 0 and json.loads(out)[0]["fights_repeated"] == 30
    reseal(copy, friction=0.3)
    code, out, _ = cli("verify", copy)
    assert code == 1 and "does not end as it is logged" in out


def test_verify_says_what_it_cannot_check_in_a_run_of_format_1():
    found = jaxgene.verify(FIXTURES / "format-1" / "run")
    assert found.sound and not found.fights_repeated
    assert "no checksums" in found.unchecked[0] and "physics version 1" in found.unchecked[1]


def test_a_history_from_another_run_is_found(copy, tmp_path):
    other = jaxgene.evolve(out=tmp_path / "other", generations=3, seed=1, **TINY)
    shutil.copy(other.path / "history/0002.npz", copy / "history")
    assert arrays.is_as_written((copy / "history/0002.npz").read_bytes())
    assert list(jaxgene.verify(copy, fights=0).faults) == ["history/0002.npz"]
