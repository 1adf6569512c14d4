"""A run knows the user's code by its values and its results."""

import dataclasses
import functools
import json

import numpy as np
import pandas as pd
import pytest

import jaxgene
from jaxgene import Game, JaxgeneError, evolve
from jaxgene.analysis.compare import group_runs
from jaxgene.core.own_code import code_checksum, values_of
from jaxgene.evolution.strategies.paper import Paper
from jaxgene.sim.arena import Hosts
from jaxgene.training.loop import Training
from tests.support import TINY, results_of

SHORT = TINY | {"fight_seconds": 0.5, "trajectory_every": 0}
COST, CALLS, TOKEN = 0.5, 0, "a long secret that no file should ever hold"


class Trunc:
    def __init__(self, keep):
        self.keep, self.asked, self.log = keep, 0, [1]

    def init(self, turn):
        return turn.founders()

    def ask(self, state, turn):
        self.asked += 1
        self.log.append(self.asked)
        return jaxgene.Fights(state, [(k, k - 1 & 7) for k in range(8)])

    def tell(self, state, results, turn):
        best = np.argsort(-results["fitness_a"])[: self.keep]
        return jaxgene.Generation(
            [turn.mutate(state[best[k % len(best)]]) for k in range(8)], state
        )


def thrifty(results, turn, floor=2):
    global CALLS
    CALLS += bool(TOKEN)
    return np.column_stack([results[f"fitness_{k}"] - COST * results[f"work_{k}"] for k in "ab"])


def written(source):
    exec(source, scope := {"np": np})
    return scope["own"]


def test_values_are_what_it_was_made_with_and_neither_counters_nor_secrets():
    @dataclasses.dataclass(frozen=True, slots=True)
    class Slotted:
        rates: tuple = (1, 2.5)
        mode: str = "fast"

    assert values_of(Trunc(3)) == {"keep": 3}
    assert values_of(Slotted()) == {"mode": "fast", "rates": [1, 2.5]}
    assert values_of(thrifty) == {"COST": 0.5, "floor": 2}
    assert values_of(functools.partial(thrifty, floor=np.float32(4)))["floor"] == 4
    assert values_of((lambda share: lambda: share)(0.25)) == {"share": 0.25}


def test_a_checksum_of_code_follows_its_sums_and_not_its_wording():
    first, reworded, other = map(
        written,
        (
            "def own(a):\n    b = a + 1\n    return b",
            'def own(x):\n    """Why."""\n\n    y = x + 1  # how\n    return y',
            "def own(a):\n    b = a - 1\n    return b",
        ),
    )
    assert code_checksum(first) == code_checksum(reworded) != code_checksum(other)


def test_runs_are_grouped_by_their_values_and_resume_only_with_them(tmp_path, cli):
    runs = [
        evolve(
            out=tmp_path / f"{keep}-{seed}", strategy=Trunc(keep), seed=seed, generations=2, **SHORT
        )
        for keep, seed in ((1, 0), (1, 1), (6, 0))
    ]
    assert [(label[-13:], own) for label, own in group_runs(runs).items()] == [
        ("Trunc(keep=1)", [0, 1]),
        ("Trunc(keep=6)", [2]),
    ]
    assert cli("export", tmp_path, "--out", tmp_path / "all.csv")[0] == 0
    table = pd.read_csv(tmp_path / "all.csv")
    assert list(table)[:4] == ["run", "seed", "strategy", "generation"]
    assert table["strategy"].tolist() == ["Trunc(keep=1)"] * 4 + ["Trunc(keep=6)"] * 2
    with pytest.raises(JaxgeneError, match="the strategy's keep is 1, not 6"):
        evolve(out=runs[0].path, strategy=Trunc(6), resume=True, generations=3)
    assert evolve(out=runs[0].path, strategy=Trunc(1), resume=True, generations=3).generations == 3


FITNESS = "def own(results, turn):\n    return np.c_[results['path_a'], results['path_b']] * {}"
MUTATION = "def own(parent, rng):\n    return parent.genotype._replace(root_radius=0.1 + {} / 100)"


@pytest.mark.parametrize(
    ("role", "source", "what"), [("fitness", FITNESS, "fitness"), ("mutate", MUTATION, "offspring")]
)
def test_an_edit_resumes_only_if_it_changes_no_result(tmp_path, role, source, what):
    def go(out, factor, generations):
        own = {role: written(source.format(factor))}
        return evolve(out=tmp_path / out, resume=True, generations=generations, **own, **SHORT)

    before = results_of(go("run", "1", 2).path)
    with pytest.raises(JaxgeneError, match=f"the {role} own now gives other {what}"):
        go("run", "-1", 3)
    assert results_of(tmp_path / "run") == before
    whole, other = go("whole", "1", 3), go("other", "-1", 1)
    assert results_of(go("run", "(2 - len([0]))", 3).path) == results_of(whole.path)
    assert list(group_runs([jaxgene.Run(tmp_path / "run"), whole, other]).values()) == [[0, 1], [2]]


def test_a_resume_refuses_another_game_of_that_name(tmp_path):
    def go(game, generations=3):
        return evolve(out=tmp_path, game=game, resume=True, generations=generations, **SHORT)

    go(Game("race", lambda end: -end.from_centre, goal=0.1), 2)
    with pytest.raises(JaxgeneError, match=r"the game's goal is 0\.1, not 0\.2"):
        go(Game("race", lambda end: -end.from_centre, goal=0.2))
    with pytest.raises(JaxgeneError, match="custom:race has other rules or gives other results"):
        go(Game("race", lambda end: end.from_centre, goal=0.1))
    sign = -1
    run = go(Game("race", lambda end: sign * end.from_centre, goal=0.1, wins="Reworded."))
    assert run.generations == 3 and jaxgene.verify(run).sound


def test_each_run_of_a_loop_keeps_its_own_game(tmp_path):
    runs = []
    for sign in (1, -1):
        game = Game("height", lambda end: sign * end.root[..., 2], solo=True)  # noqa: B023
        runs.append(evolve(out=tmp_path / str(sign), game=game, generations=1, **SHORT))
    first, second = (jaxgene.fight(run, starts=1).mean_fitness for run in runs)
    assert first > 0 > second and all(jaxgene.verify(run).fights_repeated for run in runs)
    assert all(jaxgene.verify(run).sound for run in runs) and len(group_runs(runs)) == 2


def test_a_report_across_worlds_meets_in_both_or_in_the_one_named(tmp_path, cli):
    def compared(*words):
        few = ("--champions", 2, "--starts", 2, "--json")
        return json.loads(cli("report", tmp_path / "sweep", *few, *words)[1])

    (tmp_path / "tiny.toml").write_text(jaxgene.Settings(**SHORT, game="hill").to_toml())
    vary = ("--vary", "gravity=2,20", "--seeds", 0, "--generations", 1)
    assert cli("sweep", tmp_path / "tiny.toml", *vary, "--out", tmp_path / "sweep")[0] == 0
    light, heavy = sorted(tmp_path.glob("sweep/*/seed-0"))
    assert jaxgene.load(heavy).name == "tiny,gravity=20/seed-0@0"
    both, each = compared(), [compared("--settings", home) for home in (light, heavy)]
    assert "each two met in both" in both["verdict"][1] and str(light) in each[0]["verdict"][1]
    for key in ("wins", "fights"):
        assert np.sum([own["progress"][key] for own in each], 0).tolist() == both["progress"][key]
    wins = [jaxgene.fight(light, heavy, starts=2, settings=own).wins for own in (light, heavy)]
    assert wins == [own["progress"]["wins"][0][1] for own in each]


def test_hosts_with_different_code_are_refused():
    def check(floor, hear):
        strategy = Paper(functools.partial(thrifty, floor=floor))
        Training([], False, strategy)._check_alike(Hosts(0, 2, hear))

    said = []
    check(2, lambda message: said.append(message) or said)
    check(2, lambda message: [message, *said])
    with pytest.raises(JaxgeneError, match="different code"):
        check(3, lambda message: [message, *said])
