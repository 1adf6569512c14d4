"""Each file of a run in turn is removed, cut short, or changed in one byte."""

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


def contradicts(config, settings):
    try:
        return config.exists() and jaxgene.Settings.load(config) != settings
    except jaxgene.JaxgeneError:
        return True


def said_and_written(cli, words, out):
    code, said, err = cli(*words.format(out).split())
    written = Path(words.format(out).split()[-1]) if "--out" in words and not code else None
    return code, (said, written and written.read_bytes()), err


def test_damage_stops_only_what_needs_the_file_and_changes_no_result(runs, cli, tmp_path, request):
    (short, whole), out = runs, tmp_path / "r"
    shutil.copytree(short, out)
    sound = {words: said_and_written(cli, words, out)[1] for words in READERS}
    cases = [(name, damage) for name in records(short) for damage in (removed, cut, changed)]
    every = request.config.getoption("--all-damage")
    costly = [("history/0000.npz", removed), ("history/0001.npz", cut), ("config.toml", cut)]
    for k, case in enumerate(cases if every else costly + Random(0).sample(cases, 6)):
        name, damage = case
        shutil.rmtree(out)
        damage(shutil.copytree(short, out) / name, Random(k))
        for words, needs in READERS.items():
            code, result, err = said_and_written(cli, words, out)
            needed = needs and name == f"history/{needs[0]:04d}.npz"
            if needed and not still_holds(out / name, *needs[1:]):
                assert code == 2 and name in err, (case, words, err)
            else:
                assert (code, result) == (0, sound[words]), (case, words, err)

        history = name.startswith("history/0")
        (tmp_path / "f.csv").unlink(missing_ok=True)
        code, _, err = cli("export", out, "--table", "fights", "--out", tmp_path / "f.csv")
        left_out = history and not still_holds(out / name, "outcomes")
        generations = set(pd.read_csv(tmp_path / "f.csv")["generation"])
        assert code == 0 and (not left_out or name in err), (case, err)
        assert generations == {0, 1} - ({int(name[8:12])} if left_out else set()), case
        if every or k == 0:
            words = ("--champions", 2, "--starts", 2, "--out", tmp_path / "r.html")
            assert cli("report", out, *words)[0] == 0, case

        refused = contradicts(out / "config.toml", jaxgene.Run(short).settings)
        code, _, err = cli("train", "--out", out, "--resume", "--generations", 3)
        if refused:
            assert code == 2 and name in err and jaxgene.Run(out).generations == 2, (case, err)
            continue
        assert code == 0 and list(jaxgene.verify(out, fights=0).faults) == [name] * history, case
        if history:
            assert name in err, (case, err)
            shutil.copy(short / name, out / name)
        assert files_of(out) == whole, case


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
