"""Runs are one experiment only if their founders and opponents are the same creatures."""

import shutil

import pytest

import jaxgene
from jaxgene import Run
from jaxgene.analysis.compare import group_runs, name_groups
from jaxgene.store import contents
from tests.support import TINY, TINY_FLAGS, cart

LATER = [("--seeds", 1), ("--seeds", 0, "--vary", "elite=1")]


@pytest.fixture
def sweep(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cart().save("a.json")
    return lambda *words: cli(
        "sweep", "paper", "--out", "s", "--generations", 1, *TINY_FLAGS, *words
    )


def change(tmp_path):
    (tmp_path / "a.json").write_text(cart(0.5).to_json())


def test_a_later_run_meets_the_opponents_that_the_first_one_kept(sweep, tmp_path):
    assert sweep("--opponents", "a.json", "--seeds", 0)[0] == 0
    change(tmp_path)
    for later in LATER:
        code, _, err = sweep("--opponents", "a.json", *later)
        assert code == 0 and "a.json has changed since" in err
    met = [Run(path).opponents[0].genotype for path in tmp_path.glob("s/*/seed-*")]
    assert met == [cart().genotype] * 3


def test_a_later_run_with_other_founders_is_refused(sweep, tmp_path):
    assert sweep("--founders", "a.json", "--seeds", 0)[0] == 0
    shutil.copy("a.json", "kept.json")
    change(tmp_path)
    for later in LATER:
        code, _, err = sweep("--founders", "a.json", *later)
        assert code == 2 and "founders (a.json) have changed" in err
    assert len(list(tmp_path.glob("s/*/seed-*"))) == 1
    shutil.copy("kept.json", "a.json")
    assert sweep("--founders", "a.json", *LATER[0])[0] == 0


def test_runs_are_labelled_by_their_creatures_and_not_by_their_names(sweep, tmp_path):
    def train(out, name):
        return jaxgene.evolve(out=out, generations=1, founders=name, opponents=name, **TINY)

    runs = [train("first", "a.json"), train("renamed", shutil.copy("a.json", "b.json"))]
    change(tmp_path)
    runs.append(train("changed", "a.json"))
    del runs[1].info["founders"]  # as in a run from a release that did not record them
    first, renamed, changed = contents.labels(runs)
    assert first == renamed == {"founders": "a.json", "opponents": "a.json"}
    assert all(changed[role].startswith("a.json (") for role in first)
    assert list(group_runs(runs).values()) == [[0, 1], [2]]


def test_a_group_of_runs_has_a_name_that_fits_no_other_group(tmp_path):
    names = {
        "scheme=tournament, elite=0, gravity=9.81, opponents=none": {},
        "scheme=random": {"scheme": "random"},
        "elite=1, gravity=9.81": {"elite": 1},
        "elite=1, gravity=5.0": {"elite": 1, "gravity": 5},
        "opponents=dummy": {"opponents": "dummy"},
    }
    runs = [
        jaxgene.evolve(out=tmp_path / str(k), generations=1, **TINY | changes)
        for k, changes in enumerate(names.values())
    ]
    found = [set(name.split(", ")) for name in name_groups(runs).values()]
    assert found == [set(name.split(", ")) for name in names]
    assert list(name_groups(runs[:2]).values()) == ["scheme=tournament", "scheme=random"]
    assert list(name_groups(runs[:1]).values()) == list(group_runs(runs[:1]))


def test_an_old_run_that_lost_the_record_of_its_own_code_is_grouped_apart(tmp_path):
    runs = [jaxgene.evolve(out=tmp_path / name, generations=1, **TINY) for name in "ab"]
    runs[1].info["custom"] = None  # as in a run of format 1 without its run.json
    assert list(name_groups(runs).values()) == ["own code=none", "own code=unknown"]
