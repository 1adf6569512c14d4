"""One's own Python from a shell, and what a study makes of its runs."""

import json
import sys

import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError
from jaxgene.analysis.strength import at_equal
from jaxgene.evolution import logged
from jaxgene.view.curves import curves_of
from tests.support import ROOT, TINY, flags_of, results_of, run_module

SHORT = TINY | {"fight_seconds": 0.2, "relax_seconds": 0}
FLAGS = [*flags_of(SHORT), "--generations", 2]
PROTECTION = f"{ROOT}/examples/protection.py:Protection"
CODE = """
import jaxgene
open("ran", "w").close()
TALL = jaxgene.Game("tall_one", lambda end: end.root[..., 2])
def lazy(results, turn): return -__import__("numpy").c_[results["work_a"], results["work_b"]]
def same(parent, rng): return parent
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(jaxgene.games, "_known", dict(jaxgene.games._known))
    monkeypatch.setattr(jaxgene.games, "_given", {})
    (tmp_path / "my_code.py").write_text(CODE)
    return tmp_path


def test_flags_give_what_python_does_and_a_resume_names_those_that_it_lacks(cli, here):
    own = ["--fitness", "my_code.py:lazy", "--mutate", "my_code:same", "--game", "my_code.py:TALL"]
    assert cli("train", "--out", "a", "--seeds", 0, 1, *own, *FLAGS)[0] == 0
    code = sys.modules["my_code"]
    how = {"fitness": code.lazy, "mutate": code.same, "game": code.TALL, "seed": 1}
    run = jaxgene.evolve(out="b", generations=2, **how, **SHORT)
    assert results_of(here / "a" / "seed-1") == results_of(run.path)
    said = cli("train", "--out", "a", "--resume")[2]
    assert "--fitness FILE.py:lazy --mutate FILE.py:same" in said
    assert cli("train", "--out", "a", "--resume", "--generations", 3, *own)[0] == 0


def test_a_file_that_own_code_leaves_open_is_written_out(here):
    log = 'class Log:\n    file = open("log", "w")\nLog.file.write("kept")\n'
    (here / "logs.py").write_text(CODE + log)
    done = run_module("jaxgene", "fight", "dummy", "dummy", "--game", "logs.py:TALL", cwd=here)
    assert done.returncode == 0 and (here / "log").read_text() == "kept", done.stderr


def test_only_a_commands_own_words_run_code(cli, here):
    (here / "x.toml").write_text('[arena]\ngame = "my_code.py:TALL"')
    assert cli("train", "x.toml", "--out", "a")[0] == 2
    code, _, said = cli("fight", "buggy", "worm", "--game", "custom:my_code")
    assert code == 2 and "--game FILE.py:NAME" in said and not (here / "ran").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("my_code.py:TAL", "Did you mean 'TALL'"), ("my_code.py:lazy", "Name a jaxgene.Game"),
     ("my_code.py", "FILE.py:NAME"), ("none.py:X", "none.py"), ("no_module:X", "No module named")],
)  # fmt: skip
def test_a_wrong_name_gets_its_cause(cli, here, text, cause):
    code, _, said = cli("train", "--out", "a", "--game", text)
    assert code == 2 and cause in said and not (here / "a").exists()


def test_a_strategys_own_numbers_are_stored_exported_and_plotted(cli, here):
    assert len((ROOT / "examples" / "protection.py").read_text().splitlines()) < 30
    assert cli("train", "--out", "a", "--strategy", PROTECTION, *FLAGS, "--generations", 4)[0] == 0
    run = jaxgene.Run("a")
    table, ids = run.table("creatures", 3), [jaxgene.anatomy(c).body_id for c in run.population(3)]
    earlier = [{jaxgene.anatomy(c).body_id for c in run.population(g)} for g in range(3)]
    assert table["age"].tolist() == [sum(own in each for each in earlier) for own in ids]
    assert run.metrics[3]["mean_age"] == table["age"].mean() > 0
    assert curves_of(run)[-1]["lines"]["mean"][-1] == round(table["age"].mean(), 3)
    assert cli("export", "a", "--out", "creatures.csv")[0] == 0
    assert (here / "creatures.csv").read_text().splitlines()[0].endswith(",age")
    assert {key for key in (*run.metrics[0], *table) if logged.is_own(key)} == {
        *("age", "mean_age", "champion_age")
    }


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"metrics": {"heat": 0.5}}, None), ({"metrics": {"fights": 1}}, "not built in"),
     ({"metrics": {"x": np.nan}}, "finite"), ({"columns": {"x": [1]}}, "2 numbers")],
)  # fmt: skip
def test_own_numbers_are_checked(tmp_path, given, cause):
    class Logging:
        def init(self, turn):
            return turn.founders()[:2]

        def ask(self, state, turn):
            return jaxgene.Fights(state, [(0, 1)])

        def tell(self, state, results, turn):
            return jaxgene.Generation(state, state, **given)

    def evolved():
        return jaxgene.evolve(out=tmp_path, strategy=Logging(), generations=1, **SHORT)

    if cause:
        with pytest.raises(JaxgeneError, match=cause):
            evolved()
    else:
        assert evolved().table("metrics")["heat"].tolist() == [0.5]


def test_runs_are_compared_at_equal_costs_and_share_their_seconds(cli, here):
    words = ("sweep", "paper", "--vary", "fight_seconds=0.1,1", "--seeds", 0, 1, "--out", "s")
    assert cli(*words, "--population", 8, "--max-spheres", 4, "--generations", 3)[0] == 0
    runs = jaxgene.Runs("s")
    assert at_equal(runs, "generations") == (3, [2] * 4)
    assert min(at_equal(runs, "seconds")[1][:2]) >= max(at_equal(runs, "seconds")[1][2:])
    for row in (row for run in runs for row in run.metrics):
        assert 0 < row["own_seconds"] < row["seconds"]
    found = json.loads(cli("report", "s", "--json", "--champions", 2, "--starts", 2)[1])["progress"]
    [effect], strength = found["effects"], np.array(found["strength"])
    assert effect["effect"] == pytest.approx(strength[2:].mean() - strength[:2].mean())


def test_a_lineage_shows_the_ancestors_in_order(cli, tiny_run, tmp_path):
    assert cli("replay", tiny_run.path, "--lineage", "--out", tmp_path / "line.html")[0] == 0
    assert "Generation 0: the first." in (tmp_path / "line.html").read_text()
    words = ("--out", tmp_path / "line.png", "--size", "128x72", "--fight-seconds", 0.2)
    assert "ancestors to" in cli("replay", f"{tiny_run.path}@1", "worm", "--lineage", *words)[1]
