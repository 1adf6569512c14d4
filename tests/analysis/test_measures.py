"""Measures of single creatures, on cases whose answer is known."""

import json

import numpy as np
import pytest

import jaxgene
from jaxgene import Creature, JaxgeneError, Settings, load
from jaxgene.analysis import behaviour, panels
from jaxgene.phenotype.pack import packed
from jaxgene.sim.engines import open_arena
from tests.support import FIXTURES, ball, cart, driven, link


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


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_panel_never_changes(version):
    digests = np.array([packed(creature).digest for creature in panels.panel(version)], np.uint64)
    assert (
        int(np.bitwise_xor.reduce(digests))
        == {1: 3463409608740674390, 2: 17222973117936710695}[version]
    )
