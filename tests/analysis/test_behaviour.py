"""Measures of single creatures, on cases whose answer is known."""

import json

import numpy as np
import pytest

import jaxgene
from jaxgene import Creature, JaxgeneError, Settings, load
from jaxgene.analysis import behaviour, panels, progress
from jaxgene.phenotype.pack import packed
from jaxgene.sim.engines import open_arena
from tests.support import FIXTURES, TINY, ball, cart, driven, flags_of, link


def test_armour_without_motors_earns_nothing_and_a_hunter_earns_its_wins():
    arena, turtle = open_arena(Settings().rules), load(FIXTURES / "turtle.json")
    armour = panels.record_against(arena, [turtle], panels.panel(1), 2)
    assert armour["score"][0] >= 0.5 and armour["drawn"][0] > 0.7 and armour["earned"] == [0]
    hunter = panels.record_against(arena, [load("buggy")], [ball()], 4)
    assert [hunter[key][0] for key in ("won", "drawn", "lost", "earned")] == [1, 0, 0, 1]
    assert hunter["motionless"] == {"won": [0], "drawn": [1], "lost": [0]}


def test_closing_speed_is_in_metres_a_second_whether_or_not_it_arrives():
    def speed(**changes):
        arena = open_arena(Settings(jitter=0, **changes).rules)
        return behaviour.skills(arena, [cart(0.5, -0.5)], 2)[0]

    # It drives straight at the dummy, so its centre of mass goes as far as its nose does.
    drive = jaxgene.fight_many(
        [(cart(0.5, -0.5), "dummy")], 1, jitter=0, start_gap=8, fight_seconds=4
    )
    rolling = drive["displacement_a"][0] / 4
    assert 0.7 < rolling / (0.18 * 0.5 * Settings().world.motor_speed) < 1
    short, arrived = speed(start_gap=8, fight_seconds=4), speed(start_gap=3, fight_seconds=20)
    assert (short["hit_rate"], arrived["hit_rate"]) == (0, 1)
    assert [short["speed"], arrived["speed"]] == pytest.approx([rolling] * 2, rel=0.03)


def test_knockouts_find_the_wheels_and_pass_over_an_ornament(tmp_path, cli):
    data = cart().to_dict()
    data["nodes"].append(driven("hat", 0.01))
    data["links"].append(link("hat", "root", "hat", 0.08, polar=0))
    hatted = Creature.from_dict(data)
    found = jaxgene.knockouts(hatted, "dummy", starts=8, jitter=0.02)
    assert len(found.spheres) == 4 and len(found.neurons) == 3
    assert found.working_neurons == [(1, "k"), (2, "k")] and found.neurons[4, "k"] == 0
    assert {1, 2} <= set(found.working_spheres) <= {1, 2, 3}
    hatted.save(tmp_path / "hat.json")
    words = ("knockouts", tmp_path / "hat.json", "dummy", "--starts", 8, "--jitter", 0.02)
    assert [row["works"] for row in json.loads(cli(*words, "--json")[1])["neurons"]] == [1, 1, 0]
    assert "2 of 3 live neurons" in cli(*words)[1]
    assert jaxgene.knockouts("dummy", "worm")[:4] == ({}, {}, [], [])
    with pytest.raises(JaxgeneError, match="from 1 to 100 opponents"):
        jaxgene.knockouts("worm", [])


def test_knockouts_measure_drawn_fights_or_say_that_they_cannot(cli):
    far = {"start_gap": 8, "fight_seconds": 3, "consolation": False}
    assert jaxgene.fight(cart(), "dummy", **far).draws == 16
    found = jaxgene.knockouts(cart(), "dummy", **far)
    assert found.conclusive and found.working_neurons == [(1, "k"), (2, "k")]
    out = cli("knockouts", FIXTURES / "turtle.json", "dummy", "--fight-seconds", 1)[1]
    assert "cannot tell" in out and "Working" not in out


def test_statistics_count_each_distinct_fight_once(cli, tmp_path):
    still = {"jitter": 0, "fight_seconds": 2, "start_gap": 0.3}
    assert jaxgene.fight(cart(), "dummy", starts=64, **still).results == ("win", "win")
    assert jaxgene.fight(cart(), "dummy", starts=6, any_bearing=True, **still).starts == 6
    assert jaxgene.tournament([cart(), "dummy"], 64, **still).wins.sum() == 2
    assert "2 of the 64 count" in cli("fight", "worm", "dummy", "--starts", 64, *flags_of(still))[1]
    found = jaxgene.knockouts("beta", ["dummy"] * 3, starts=16, jitter=0)
    assert found == jaxgene.knockouts("beta", "dummy", starts=2, jitter=0)
    assert found.working_neurons and min(map(found.neurons.get, found.working_neurons)) > 1
    run = jaxgene.evolve(out=tmp_path / "r", generations=2, **TINY | still)
    assert progress.measure_progress(run, 2, 6) == progress.measure_progress(run, 2, 2)


def test_without_jitter_rounding_can_decide_a_fight_between_clones():
    fights = jaxgene.fight_many([("worm", "worm")], 2, jitter=0)
    assert sorted(fights["winner"]) == [0, 1] and len(set(fights["seconds"])) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_panel_never_changes(version):
    digests = np.array([packed(creature).digest for creature in panels.panel(version)], np.uint64)
    assert (
        int(np.bitwise_xor.reduce(digests))
        == {1: 3463409608740674390, 2: 17222973117936710695}[version]
    )
