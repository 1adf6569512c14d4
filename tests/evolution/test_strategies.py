"""Strategies of one's own, fixed opponents, and budgets of fights."""

import json
import shutil
import types

import numpy as np
import pytest

import jaxgene
from jaxgene import Fights, Generation, JaxgeneError, Run, Settings
from jaxgene.evolution import generation
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.store import storage
from tests.support import (
    ROOT,
    TINY,
    TINY_FLAGS,
    ball,
    bigger_wins,
    cart,
    chain,
    make_believe,
    results_of,
)


class Ladder:
    """Two rounds a generation, a growing population, a guest, and every kind of state."""

    def __init__(self, fails_at=None):
        self.fails_at = fails_at

    def init(self, turn):
        ladder = turn.founders()[:3]
        return {"ladder": ladder, "guest": cart(), (0, 1): turn.rng.random(2, np.float32)}

    def ask(self, state, turn):
        ladder = state["ladder"]
        if turn.round == 0:
            turn.notes["new"] = [turn.mutate(ladder[0]), turn.cross(ladder[0], ladder[1])]
            return Fights([*turn.notes["new"], state["guest"]], [(0, 2), (1, 2)])
        return Fights(ladder, [(i, i - 1) for i in range(1, len(ladder))], starts=2)

    def tell(self, state, results, turn):
        if turn.round == 0:
            best = turn.notes["new"][int((results["fitness_a"] * state[0, 1]).argmax())]
            state[0, 1] += turn.rng.random(2)
            return state | {"ladder": [best, *state["ladder"]]}
        if turn.generation == self.fails_at:
            return 1 / 0
        return Generation(state, state["ladder"], champion=0)


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "ladder"
    return jaxgene.evolve(out=out, strategy=Ladder(), generations=5, **TINY)


def test_a_strategy_that_raises_is_named_and_resumes_exactly(ladder, tmp_path):
    with pytest.raises(JaxgeneError, match="Ladder failed in tell, in generation 3: ZeroDivision"):
        jaxgene.evolve(out=tmp_path, strategy=Ladder(fails_at=3), generations=5, **TINY)
    assert Run(tmp_path).generations == 3 and (tmp_path / "checkpoints" / "3").is_dir()
    with pytest.raises(JaxgeneError, match="Ladder"):
        jaxgene.evolve(out=tmp_path, resume=True)
    run = jaxgene.evolve(out=tmp_path, strategy=Ladder(), resume=True)
    assert results_of(tmp_path) == results_of(ladder.path)
    for name in ("creatures", "fights"):
        np.testing.assert_equal(run.table(name), ladder.table(name))


def test_a_strategys_state_is_not_made_up_when_its_checkpoints_are_gone(ladder, tmp_path):
    shutil.copytree(ladder.path, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoints"))
    with pytest.raises(JaxgeneError, match="no usable checkpoint"):
        jaxgene.evolve(out=tmp_path / "run", strategy=Ladder(), resume=True, generations=6)
    assert results_of(tmp_path / "run") == results_of(ladder.path)


def test_the_history_holds_any_strategys_population_family_and_fights(ladder, caplog):
    assert [len(ladder.population(g)) for g in range(5)] == [4, 5, 6, 7, 8]
    creatures, fights = ladder.table("creatures", 4), ladder.table("fights", 4)
    assert creatures["primary"].tolist() == [0, *range(7)]
    assert set(creatures["operator"][1:]) == {"elite"} != {creatures["operator"][0]}
    assert len(fights["a"]) == 2 + 2 * 7 and len(set(fights["offset"][2:])) > 7
    guests = ladder.fighters(4, [min(fights["a"][k], fights["b"][k]) for k in range(2)])
    assert cart().genotype in [guest.genotype for guest in guests]
    for k in range(4):
        seen = jaxgene.replay(ladder, fight=k)
        assert seen.fitness.tolist() == [fights["fitness_a"][k], fights["fitness_b"][k]]
    assert not caplog.records


def test_a_report_serves_a_strategy_of_ones_own(ladder, cli, tmp_path):
    assert cli("report", ladder.path, "--champions", 2, "--out", tmp_path / "r.html")[0] == 0
    assert "Population: 8" in (tmp_path / "r.html").read_text("utf-8")


def test_a_state_comes_back_from_its_bytes_with_its_types():
    creature = jaxgene.load("worm")
    arrays = [np.zeros((0, 2)), np.array(["é"]), np.ones(2, [("x", "i1")]), np.float32(0.1)]
    plain = {"creature": [None, True, 2**70, float("inf")], (1, "a"): ({"dict": 1.5},), 3: []}
    snapshot = Snapshot.of(7, [plain, arrays, creature, creature])
    again, stored, first, second = storage.from_bytes(7, storage.to_bytes(snapshot)).state()
    assert again == plain and first is second and first.to_dict() == creature.to_dict()
    assert list(map(repr, stored)) == list(map(repr, arrays))


def one_generation(**methods):
    pair = [chain(2, 0.1), chain(2, 0.12)]
    sound = {
        "init": lambda turn: {},
        "ask": lambda state, turn: Fights(pair, [(0, 1)]),
        "tell": lambda state, results, turn: Generation(state, pair),
    }
    strategy = types.SimpleNamespace(__name__="Mine", **sound | methods)
    return make_believe(strategy, bigger_wins, 1, Settings(), [])[0]


def test_a_strategy_is_told_its_pairs_in_their_order_whatever_the_seats():
    small, large, told = chain(2, 0.1), chain(2, 0.12), {}

    def tell(state, results, turn):
        told.update(results)
        turn.scores = np.column_stack([results["a"], results["b"]])
        return Generation(state, [chain(2, 0.1), chain(2, 0.12)])  # built anew

    result = one_generation(ask=lambda *_: Fights([small, large], [(0, 1), (1, 0)], 8), tell=tell)
    assert told["winner"].tolist() == [1] * 8 + [0] * 8 and "swapped" not in told
    seats = result.outcomes["creatures"]
    assert set(seats[:8, 0]) == {0, 1} and result.scores.tolist() == seats.tolist()
    assert told["fitness_a"].tolist() == (100 * told["a"]).tolist() == [0] * 8 + [100] * 8
    assert (result.champion, result.fitness.tolist(), result.guests) == (1, [0, 100], [])
    assert result.simulated == 8  # both orders of a pair are the same fights


def ending(*values):
    return {"tell": lambda *_: Generation(*values)}


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"init": lambda _: {"seen": {1}}}, "holds a set"),
        ({"ask": lambda *_: None}, "must give Fights"),
        ({"ask": lambda *_: [(ball(), ball())]}, "must give Fights"),
        ({"ask": lambda *_: Fights([ball()], [])}, "no fights"),
        ({"ask": lambda *_: Fights(["worm", "dummy"], [(0, 1)])}, "holds a str"),
        ({"ask": lambda *_: Fights([ball()], [(0, 1)])}, "indices from 0 to 0"),
        ({"ask": lambda *_: Fights([ball()], [(0, 0)], 0)}, "starts must"),
        ({"ask": lambda *_: Fights([ball()], [(0, 0)], 10**9)}, "limit"),
        ({"ask": lambda *_: Fights([ball(), chain(3, polar=3)], [(0, 1)])}, "overlaps"),
        ({"ask": lambda _, turn: turn.founders()}, "only init"),
        ({"tell": lambda *_: None}, "gave None"),
        ({"tell": lambda _, __, turn: turn.outcomes}, "AttributeError.*outcomes"),
        ({"tell": lambda _, results, __: results["swapped"]}, "KeyError: 'swapped'"),
        ({"tell": lambda _, __, turn: setattr(turn, "scores", [1]) or {}}, "turn.scores must"),
        ({"tell": lambda *_: {}}, "asked 20 times"),
        (ending({}, []), "from 1 to"),
        (ending({}, [chain(20)]), "max_spheres"),
        (ending({}, [ball()], 1), "champion must"),
        (ending({}, [ball()], 0, [np.inf]), "finite"),
        (ending({}, [ball()], 0, None, ["top left"]), "cells must"),
        (ending({}, [ball(), ball()], 0, None, ["c7", "c7"]), "different names"),
        (ending(np.random.default_rng(), [ball()]), "holds a Generator"),
    ],
)
def test_nonsense_from_a_strategy_gets_a_message_that_names_it(methods, message, monkeypatch):
    monkeypatch.setattr(generation, "MAX_ROUNDS", 20)
    with pytest.raises(JaxgeneError, match=f"strategy Mine .*{message}"):
        one_generation(**methods)


def test_what_is_no_strategy_is_refused_before_a_folder_is_made(tmp_path):
    for given, message in (
        ({"strategy": Ladder}, "instance"),
        ({"strategy": len}, "no method init"),
        ({"strategy": Ladder(), "fitness": len}, "Leave out scheme and fitness"),
        ({"scheme": lambda turn: None}, "scheme"),
        ({"opponents": ["wrom"]}, "worm"),
        ({"opponents": ["worm"], "scheme": "champion"}, "chooses its own opponents"),
    ):
        with pytest.raises(JaxgeneError, match=message):
            jaxgene.evolve(out=tmp_path / "run", **given)
    assert not (tmp_path / "run").exists()


def test_everyone_fights_each_opponent_which_the_run_keeps(tmp_path, cli):
    cart().save(tmp_path / "rival.json")
    words = (
        "--opponents",
        tmp_path / "rival.json",
        "hedgehog",
        "--opponent-starts",
        2,
        *TINY_FLAGS,
    )
    assert cli("train", "--out", tmp_path / "parts", "--generations", 2, *words)[0] == 0
    (tmp_path / "rival.json").unlink()
    run = jaxgene.evolve(out=tmp_path / "parts", resume=True, generations=3)
    options = {"opponents": [cart(), "hedgehog"], "opponent_starts": 2, "generations": 3, **TINY}
    whole = jaxgene.evolve(out=tmp_path / "whole", **options)
    assert results_of(run.path) == results_of(whole.path)
    fights = run.table("fights", 2)
    pairs = np.sort([fights["a"], fights["b"]], axis=0).T.tolist()
    assert pairs == [[rival, member] for member in range(8) for rival in (-1, -1, -2, -2)]
    assert run.fighters(2, [-2])[0] == jaxgene.load("hedgehog")  # larger than the run's own bounds
    with pytest.raises(JaxgeneError, match="other opponents"):
        jaxgene.evolve(out=whole.path, resume=True, opponents=[cart(0, 0), "hedgehog"])
    assert cli("branch", run.path, "--out", tmp_path / "b", "--generations", 1)[0] == 0
    assert Run(tmp_path / "b").opponents == run.opponents


def test_a_budget_ends_a_run_in_the_generation_that_spends_it(tiny_run, tmp_path, cli):
    simulated = tiny_run.table("metrics")["fights_simulated"]
    fights, members = tiny_run.table("fights", 0), tiny_run.population(0)
    assert len({member.genotype for member in members}) == 8
    assert simulated[0] == len(set(zip(fights["a"], fights["b"], strict=True))) < 48
    for budget, generations in ((simulated[:2].sum(), 2), (simulated[:4].sum() + 1, 5)):
        assert cli("train", "--out", tmp_path, "--resume", "--fights", budget, *TINY_FLAGS)[0] == 0
        assert results_of(tmp_path)[1] == results_of(tiny_run.path)[1][:generations]
    assert json.loads((tmp_path / "run.json").read_text())["custom"] == {}


def test_a_budget_lifts_the_limit_on_generations_unless_that_is_given_too():
    demo = ROOT / "experiments" / "demo.toml"
    lifted = [Settings(fights=9), Settings.load(demo, fights="9"), Settings().changed(fights=9)]
    assert not any(settings.ends_at(10**6, 8) for settings in lifted)
    assert Settings(fights=9, generations=3).changed(elite=1).ends_at(3, 0)
    assert Settings.load(demo, fights="0") == Settings.load(demo)


def test_an_agent_in_the_state_is_refused_since_its_policy_would_be_lost(tmp_path):
    class WithAgent(Ladder):
        def init(self, turn):
            return super().init(turn) | {"guest": jaxgene.Agent("buggy", lambda seen: seen[:6])}

    with pytest.raises(JaxgeneError, match="buggy agent is an agent"):
        jaxgene.evolve(out=tmp_path / "run", strategy=WithAgent(), generations=1, **TINY)
