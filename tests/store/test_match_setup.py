"""A creature carries the arena that it evolved in, by every route, and results say whose it was."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxgene
from jaxgene.genome.origin import Origin
from jaxgene.settings.origins import RULE_NAMES
from tests.support import FIXTURES, TINY, cart

MOON = {"fight_seconds": 2.0, "friction": 0.3, "gravity": 1.6, "start_gap": 0.3}
SHORT = ("--fight-seconds", 0.2)


@pytest.fixture(scope="module")
def moon(tmp_path_factory):
    out = tmp_path_factory.mktemp("arenas") / "moon"
    return jaxgene.evolve(out=out, generations=2, add_state=0.5, **TINY | MOON)


def columns(table):
    return {k: table[k].tobytes() for k in ("winner", "seconds", "fitness_a", "work_a", "path_b")}


@settings(max_examples=8)
@given(
    generation=st.integers(0, 1),
    member=st.integers(0, 7),
    rival=st.sampled_from(["buggy", "worm"]),
    seed=st.integers(0, 99),
)
def test_every_route_gives_the_same_fight(moon, generation, member, rival, seed):
    name, path = f"{moon.path}@{generation}:{member}", moon.path.with_name("routes.json")
    held = moon.population(generation)[member]
    held.save(path)
    genes = jaxgene.Genes(held, "weights")
    routes = [name, held, path, jaxgene.load(path), genes.creature(genes.vector)]
    routes.append(jaxgene.Creature.from_dict(json.loads(json.dumps(held.to_dict()))))
    bare = jaxgene.Creature(held.genotype, body=held.body)
    right = jaxgene.fight_many([(bare, rival)], 2, seed=seed, **MOON)
    for route in routes:
        table = jaxgene.fight_many([(route, rival)], 2, seed=seed)
        assert columns(table) == columns(right) and table.arena.rules == MOON
        cup = jaxgene.tournament([route, rival], 2, seed=seed)
        assert columns(cup.fights) == columns(right) and cup.arena == table.arena
        assert jaxgene.mutate(route, seed).genotype == jaxgene.mutate(name, seed).genotype
    seen = jaxgene.replay(path, rival, start=1, seed=seed)
    assert seen.fitness[0] == right["fitness_a"][1]


def test_exported_creatures_repeat_the_fight_that_their_run_logged(moon, tmp_path):
    logged = moon.read(1, "outcomes")["outcomes"][0]
    for seat, creature in enumerate(moon.fighters(1, logged["creatures"])):
        creature.save(tmp_path / f"{seat}.json")
    cup = jaxgene.tournament(tmp_path, 1)
    pair = [jaxgene.load(tmp_path / f"{seat}.json") for seat in (0, 1)]
    again = jaxgene.sim.replays.record_creatures(cup.simulator, pair, logged["start"])
    assert np.array_equal(again.fitness, logged["fitness"])


def test_a_creature_says_where_it_came_from(moon, tmp_path, cli):
    cli("export", moon.path, "--out", tmp_path / "moon.json")
    assert json.loads((tmp_path / "moon.json").read_text())["origin"] == {
        **{"run": "moon", "seed": 0, "generation": 1, "member": moon.metrics[1]["champion"]},
        **{"rules": MOON, "breeding": {"add_state": 0.5}},
    }
    assert "From run moon, seed 0, generation 1" in cli("show", tmp_path / "moon.json")[1]
    child = jaxgene.cross("buggy", tmp_path / "moon.json", 0)
    assert child.origin.parents == ("buggy", "moon@1") and child.origin.rules == MOON
    assert jaxgene.mutate("buggy", 0).origin == Origin(parents=["buggy"])


def test_a_champions_file_carries_its_arena_out_of_the_run(moon, tmp_path):
    copied = shutil.copy(moon.layout.champion(1), tmp_path)
    assert jaxgene.fight(copied, "buggy") == jaxgene.fight(moon, "buggy")


def test_lost_files_are_rebuilt_with_their_origins_in_a_renamed_run(moon, tmp_path, caplog):
    rival = shutil.copy(moon.layout.champion(1), tmp_path)
    jaxgene.evolve(out=tmp_path / "r", generations=1, opponents=[rival], **TINY)
    assert "evolved in another arena (fight_seconds, friction, gravity)" in caplog.text
    out = (tmp_path / "r").rename(tmp_path / "renamed")
    for lost in (rival, out / "opponents" / "0.json", out / "champions" / "0000.json"):
        Path(lost).unlink()
    run = jaxgene.evolve(out=out, resume=True, generations=2)
    assert jaxgene.verify(run).sound and run.opponents[0].origin.rules == MOON


def test_a_champions_file_of_version_1_has_its_arena_while_it_is_in_its_run(tmp_path):
    run = jaxgene.Run(FIXTURES / "release-e7da6d0" / "paper")
    assert jaxgene.load(run.layout.champion(1)).origin.rules == run.champion().origin.rules != {}
    assert jaxgene.load(shutil.copy(run.layout.champion(1), tmp_path)).origin is None


def test_the_papers_rules_never_change_since_files_hold_only_what_differs():
    released = jaxgene.Run(FIXTURES / "release-e7da6d0" / "paper")
    assert set(released.champion().origin.rules) <= {"fight_seconds", "start_gap"} < {*RULE_NAMES}
    assert released.champion().origin.breeding == {}


@pytest.mark.parametrize("command", ["fight", "tournament", "knockouts"])
def test_commands_follow_one_rule_and_name_the_arena(moon, cli, command):
    def arena(*words):
        return json.loads(cli(command, *words, "--starts", 2, "--json")[1])["arena"]

    own = arena("worm", moon.path)
    assert (own["source"], own["name"], own["rules"]) == ("creature", "moon@1", MOON)
    assert arena("worm", moon.path, "--gravity", 9.81)["changed"] == ["gravity"]
    given = arena("worm", moon.path, "--settings", "paper", *SHORT)
    assert (given["name"], given["rules"]) == ("paper", {"fight_seconds": 0.2})
    assert arena("worm", "dummy", *SHORT)["source"] == "paper"
    assert "Arena: that of moon@1 (" in cli(command, moon.path, "worm", "--starts", 2)[1]


def test_files_and_pages_name_the_arena(moon, cli, tmp_path):
    for words in (
        ("replay", moon.path, "worm", "--out", tmp_path / "f.npz"),
        ("replay", tmp_path / "f.npz", "--out", tmp_path / "f.html"),
        ("export", moon.path, "--out", tmp_path / "m.xml"),
        ("tournament", "worm", moon.path, "--starts", 1, "--out", tmp_path / "t.html"),
    ):
        assert "Arena: that of moon@1 (" in cli(*words)[1]
    for name in ("f.html", "t.html"):
        assert "Arena: that of moon@1 (" in (tmp_path / name).read_text("utf-8")


def test_of_two_arenas_the_first_is_used_and_the_other_is_named(moon, tiny_run, caplog):
    assert jaxgene.fight(tiny_run, moon, starts=1).arena.name == "tiny@5"
    assert "moon@1 evolved in another arena (fight_seconds, friction, gravity)" in caplog.text


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"gravity": -1}, "gravity: must be greater"),
        ({"gravty": 1}, "Did you mean 'gravity'"),
        ({"founders": ["worm"]}, "unknown setting 'founders'.*upgrade"),
    ],
)
def test_a_faulty_origin_is_named_with_its_file(tmp_path, rules, message):
    (tmp_path / "c.json").write_text(json.dumps(cart().to_dict() | {"origin": {"rules": rules}}))
    with pytest.raises(jaxgene.JaxgeneError, match=rf"c\.json: origin.*{message}"):
        jaxgene.load(tmp_path / "c.json")


def test_a_result_says_that_a_creature_is_oversized(cli, tmp_path, caplog):
    giant, note = FIXTURES / "giant.json", "needs max_radius = 0.48, against 0.2."
    assert note in cli("fight", "buggy", giant, *SHORT)[1]
    assert (
        note in json.loads(cli("fight", giant, "buggy", *SHORT, "--json")[1])["arena"]["notes"][0]
    )
    assert not jaxgene.fight(giant, giant, starts=1, fight_seconds=0.2).arena.notes
    caplog.clear()
    run = jaxgene.evolve(out=tmp_path / "r", generations=1, opponents=[giant], **TINY | MOON)
    assert note in caplog.text
    found = json.loads(cli("report", run.path, "--starts", 2, "--json")[1])
    assert note in found["arena"]["notes"][0]


def test_a_value_that_is_given_takes_the_place_of_an_inherited_range(tmp_path):
    ranges, data = {"gravity": [8, 11], "friction": [0.5, 1]}, jaxgene.load("strider").to_dict()
    data["origin"]["rules"]["randomise"] = ranges
    jaxgene.Settings(game="walk", randomise=ranges).save(file := tmp_path / "e.toml")
    carrier, how = jaxgene.Creature.from_dict(data), {"gravity": 1.6, "fight_seconds": 1}
    plain = jaxgene.fight_many(["strider"], 2, randomise={"friction": [0.5, 1]}, **how)
    for source in (None, file, jaxgene.Settings.load(file)):
        table = jaxgene.fight_many([carrier], 2, settings=source, **how)
        assert "gravity" not in table and (table["path_a"] == plain["path_a"]).all()
    with pytest.raises(jaxgene.JaxgeneError, match="gravity is given both"):
        jaxgene.fight_many([carrier], randomise=ranges, **how)
