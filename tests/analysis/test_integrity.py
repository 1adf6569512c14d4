"""Each file of a run in turn is removed, cut short, or changed in one byte."""

import fnmatch
import json
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import jaxgene
from jaxgene.core import arrays
from tests.support import FIXTURES, TINY, ZOO, files_of, reseal

KINDS = {
    "paper": TINY | {"opponents": ["worm"], "opponent_starts": 1},
    "zoo": ZOO,
}
# Each command, and the generation and the arrays of the history that it cannot do without.
READERS = {
    "show {0}": None,
    "show {0}@0:1": (0, "genotypes"),
    "fight {0}@0 {0} --starts 1": None,
    "replay {0}@1 --fight 0 --out {0}.npz": (
        1,
        "outcomes",
        "genotypes",
        "guest_genotypes",
        "guest_labels",
    ),
    "export {0} --table metrics --out {0}.csv": None,
}


def removed(path, rng):
    path.unlink()


def cut(path, rng):
    path.write_bytes(path.read_bytes()[: rng.randrange(path.stat().st_size)])


def changed(path, rng):
    data = bytearray(path.read_bytes())
    data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


CASES = [
    ("history/0000.npz", removed),
    ("history/0001.npz", cut),
    ("config.toml", removed),
    ("run.json", changed),
    ("metrics.jsonl", cut),
    ("champions/0001.json", changed),
    ("trajectories/0001*", cut),
    ("checkpoints/2/arrays/*", changed),
]
FILES = [*(name for name, _ in CASES if name != "config.toml"), "history/run.json", "checkpoints/*"]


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


def still_holds(path, *names):
    """By NumPy alone. One changed byte may spare the arrays that a command needs."""
    try:
        with np.load(path) as stored:
            return all(stored[name].size for name in ("version", *names))
    except Exception:
        return False


def said_and_written(cli, words, out):
    code, said, err = cli(*words.format(out).split())
    written = Path(words.format(out).split()[-1]) if "--out" in words and not code else None
    return code, (said, written and written.read_bytes()), err


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        every = [(pattern, damage) for pattern in FILES for damage in (removed, cut, changed)]
        cases = every if metafunc.config.getoption("--all-damage") else CASES
        metafunc.parametrize("case", cases, ids=lambda case: f"{case[0]}-{case[1].__name__}")


@pytest.fixture
def damaged(runs, case, tmp_path):
    """A copy of the short run, and the name of its one damaged file."""
    (pattern, damage), rng = case, Random(0)
    name = rng.choice(fnmatch.filter(records(runs[0]), pattern))
    damage(shutil.copytree(runs[0], tmp_path / "r") / name, rng)
    return tmp_path / "r", name


def test_damage_stops_only_the_readers_that_need_the_file(runs, damaged, cli):
    out, name = damaged
    found = {words: said_and_written(cli, words, out) for words in READERS}
    lost = {
        words
        for words, needs in READERS.items()
        if needs
        and name == f"history/{needs[0]:04d}.npz"
        and not still_holds(out / name, *needs[1:])
    }
    shutil.copy(runs[0] / name, out / name)
    for words in lost:
        assert found[words][0] == 2 and name in found[words][2], words
    for words in READERS.keys() - lost:
        assert found[words][:2] == (0, said_and_written(cli, words, out)[1]), words


def test_a_table_of_fights_leaves_out_only_a_damaged_generation(damaged, cli, tmp_path):
    out, name = damaged
    whole = {g for g in (0, 1) if still_holds(out / f"history/{g:04d}.npz", "outcomes")}
    code, _, err = cli("export", out, "--table", "fights", "--out", tmp_path / "f.csv")
    assert code == 0 and set(pd.read_csv(tmp_path / "f.csv")["generation"]) == whole
    assert whole == {0, 1} or name in err


def test_a_report_does_without_a_lost_history(runs, cli, tmp_path):
    (shutil.copytree(runs[0], tmp_path / "r") / "history" / "0000.npz").unlink()
    words = ("--champions", 2, "--starts", 2, "--out", tmp_path / "r.html")
    assert cli("report", tmp_path / "r", *words)[0] == 0 and (tmp_path / "r.html").exists()


def test_a_resume_mends_all_but_a_history_and_ends_as_if_unbroken(runs, damaged, cli):
    (short, whole), (out, name) = runs, damaged
    code, _, err = cli("train", "--out", out, "--resume", "--generations", 3)
    lost = [name] * name.startswith("history/0")
    assert code == 0 and list(jaxgene.verify(out, fights=0).faults) == lost
    assert all(name in err for name in lost)
    for each in lost:
        shutil.copy(short / each, out / each)
    assert files_of(out) == whole


def test_a_resume_refuses_settings_that_contradict_the_run(runs, cli, tmp_path):
    config = shutil.copytree(runs[0], tmp_path / "r") / "config.toml"
    config.write_text(config.read_text().partition("[world]")[0] + "[wor")
    code, _, err = cli("train", "--out", config.parent, "--resume", "--generations", 3)
    assert code == 2 and config.name in err and jaxgene.Run(config.parent).generations == 2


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
