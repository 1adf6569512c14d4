"""Training in each game."""

import shutil

import numpy as np
import pytest

import jaxgene
from jaxgene import Fights, Generation, JaxgeneError, Settings, evolve
from jaxgene.cli.main import run as command
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.strategies.built_in import strategy_for
from jaxgene.evolution.strategies.paper import Paper
from jaxgene.genome.sensors import ALL_SENSORS, sensors_of
from jaxgene.phenotype.pack import packed
from tests.support import ball, bigger_wins, cart, make_believe, results_of

QUICK = {"population": 8, "max_spheres": 4, "fight_seconds": 0.4, "relax_seconds": 0.2}


def smaller_prey_win(creatures, seats, starts):
    """Made-up fights, in which a predator gains by a large root, and the prey by a small one."""
    made = bigger_wins(creatures, seats, starts)
    radius = np.array([creature.radius[0] for creature in creatures])[seats]
    made["fitness"] = 50 + 200 * (radius - 0.14) * (1, -1)
    return made


def played(fight, generations, opponents=(), **changes):
    settings = Settings(population=24, max_spheres=5, founder_spheres=2, **changes)
    strategy, founders = strategy_for(Paper(), settings), Breeder().founders(settings)
    return make_believe(strategy, fight, generations, settings, founders, opponents)


@pytest.mark.parametrize("scheme", ["tournament", "champion", "racing", "fixed opponents"])
def test_each_species_is_selected_for_its_own_role_within_its_own_limits(scheme):
    how = {"opponents": [ball(0.14)]} if scheme == "fixed opponents" else {"scheme": scheme}
    limits = {"prey_max_spheres": 2, "predator_max_mass": 30}
    results = played(smaller_prey_win, 8, game="chase", **how, **limits)
    for result in results:
        a, b = result.outcomes["creatures"].T
        assert (a < 12).all() and ((b >= 12) | (b < 0)).all()
        assert result.species == ["predator"] * 12 + ["prey"] * 12
        assert result.champion == result.champions["predator"] < 12 <= result.champions["prey"]
        for k, member in enumerate(result.members):
            assert all(
                parent < 0 or (parent < 12) == (k < 12)
                for parent in result.pedigree[["primary", "secondary"]][k].tolist()
            )
            assert jaxgene.anatomy(member).mass <= 30 if k < 12 else packed(member).size <= 2
    roots = np.array([member.genotype.root_radius for member in results[-1].members])
    assert roots[:12].mean() > 0.16 and roots[12:].mean() < 0.11


@pytest.mark.parametrize("scheme", ["tournament", "racing"])
def test_a_walker_has_no_opponent_and_its_fitness_is_its_own_distance(scheme):
    def walks(creatures, seats, starts):
        made = bigger_wins(creatures, seats, starts)
        made["fitness"][:, 0] = [100 * creatures[k].radius[0] for k in seats[:, 0]]
        return made

    first, *_, last = played(walks, 6, game="walk", scheme=scheme)
    assert (np.diff(first.outcomes["creatures"]) == 0).all()
    expected = [100 * member.genotype.root_radius for member in first.members]
    np.testing.assert_allclose(first.fitness, expected, rtol=1e-6)
    assert first.champion == np.argmax(expected) and last.fitness.mean() > 18


PLAY = "score", "ball", "goal"


@pytest.mark.parametrize(
    ("changes", "absent"),
    [
        ({}, sensors_of("centre", *PLAY)),
        ({"game": "sumo"}, sensors_of(*PLAY)),
        ({"game": "football"}, sensors_of("centre", "score")),
        ({"game": "hill", "blind": True}, sensors_of("enemy", *PLAY)),
        ({"game": "walk"}, sensors_of("enemy", "centre", *PLAY)),
    ],
)
def test_variation_offers_the_sensors_of_the_game_and_no_other(changes, absent):
    results = played(bigger_wins, 3, add_state=1, clean_variation=True, **changes)
    nodes = [node for result in results for c in result.members for node in c.genotype.nodes]
    read = {source.signal for node in nodes for source in node.inputs}
    assert read & set(ALL_SENSORS) == set(ALL_SENSORS) - set(absent)


@pytest.mark.parametrize(
    "changes",
    [
        {"game": "sumo", "scheme": "species", "sensor_noise": 0.1},
        {"game": "hill", "scheme": "zoo", "randomise": {"friction": (0.5, 1.5)}},
        {"game": "chase", "scheme": "champion"},
        {"game": "walk", "scheme": "racing"},
    ],
    ids=lambda changes: changes["game"],
)
def test_a_run_of_each_game_resumes_exactly_and_its_fights_repeat(tmp_path, changes):
    whole = evolve(out=tmp_path / "whole", generations=3, **QUICK, **changes)
    evolve(out=tmp_path / "cut", generations=2, **QUICK, **changes)
    if changes["game"] == "chase":
        shutil.rmtree(tmp_path / "cut" / "checkpoints")
    evolve(out=tmp_path / "cut", generations=3, resume=True)
    assert results_of(tmp_path / "cut") == results_of(whole.path)
    checked = jaxgene.verify(whole, fights=10)
    assert checked.sound and checked.fights_repeated == 10
    assert whole.champion().origin.rules["game"] == changes["game"]


def test_each_species_has_its_champion_its_metrics_and_its_founders(tmp_path):
    founders = [ball(0.2), ball(0.08)]
    run = evolve(out=tmp_path / "run", generations=1, game="chase", founders=founders, **QUICK)
    table, row, members = run.table("creatures"), run.metrics[0], run.population(0)
    assert run.species == ("predator", "prey")
    assert [members[k].genotype for k in (0, 4)] == [each.genotype for each in founders]
    for role in run.species:
        own = table["species"] == role
        champion = jaxgene.load(f"{run.path}@0:{role}")
        assert champion.origin.member == row[f"{role}_champion"] and own[champion.origin.member]
        assert champion.origin.species == role
        assert row[f"{role}_mean_spheres"] == table["spheres"][own].mean()
    assert run.champion().genotype == run.champion(0, "predator").genotype
    assert row["prey_won_share"] == (run.table("fights")["winner"] == 1).mean()
    with pytest.raises(JaxgeneError, match=r"no species 'pray'.*prey"):
        run.champion(0, "pray")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train zoo --game walk", "walk has no opponent, so the scheme zoo does not suit it"),
        ("train --game walk --hall-of-fame 2", "cannot use hall_of_fame"),
        ("train --game chase --islands 2", "chase has two species, so it cannot use islands"),
        ("train --game chase --population 6", "larger than the smallest island or species"),
        ("train --game chase --founders worm --prey-max-mass 1", "founder of the prey weighs"),
        ("train sumo --prey-max-spheres 4", "sumo has one species"),
        ("sweep zoo --vary game=hill,chase", "Choose from: tournament, species"),
    ],
)
def test_what_does_not_suit_a_game_is_refused_before_anything_is_written(
    tmp_path, capsys, words, message
):
    assert command([*words.split(), "--out", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


class Skating:
    """In its second generation alone, it sets each walk's friction."""

    def __init__(self, friction=(0.0, 1.0)):
        self.physics = {"friction": friction}

    def init(self, turn):
        return turn.founders()[0]

    def ask(self, state, turn):
        return Fights([state], [0, 0], physics=self.physics if turn.generation else None)

    def tell(self, state, results, turn):
        return Generation(state, [state])


def test_a_strategy_sets_the_physics_of_each_fight(tmp_path):
    settings = {"game": "walk", "founders": cart(), "fight_seconds": 2, "friction": 0.7}
    run = evolve(out=tmp_path / "run", generations=2, strategy=Skating(), **settings)
    table = run.table("fights")
    assert table["friction"].tolist() == pytest.approx([0.7, 0.7, 0, 1])
    assert table["fitness_a"][2] < 0.01 < 0.1 < table["fitness_a"][3]  # nothing moves on ice
    assert jaxgene.verify(run).sound
    assert jaxgene.replay(f"{run.path}@1", fight=0).fitness[0] == table["fitness_a"][2]
    for friction, message in (([1, 1, 1], "2 with one for each pair"), (-1, "friction")):
        with pytest.raises(JaxgeneError, match=f"Skating cannot go on.*{message}"):
            evolve(out=tmp_path / message, generations=3, strategy=Skating(friction), **settings)


@pytest.mark.parametrize(
    ("name", "game"),
    [
        ("bantam", "combat"),
        ("wrestler", "sumo"),
        ("king", "hill"),
        ("hound", "chase"),
    ],
)
def test_a_built_in_champion_wins_at_its_own_game(name, game):
    score = jaxgene.fight(name, "dummy", starts=8)
    assert score.arena.rules.get("game", "combat") == game and score.wins >= 6


def test_the_built_in_walker_and_prey_get_away():
    assert jaxgene.fight_many(["strider"])["fitness_a"][0] > 30
    still, fleeing = (jaxgene.fight("hound", prey, starts=8) for prey in ("dummy", "hare"))
    assert fleeing.mean_seconds > 1.5 * still.mean_seconds


def test_a_species_share_of_wins_leaves_out_those_of_a_fixed_opponent(tmp_path):
    how = {"game": "chase", "opponents": ["hound"], "start_gap": 0.3, "fight_seconds": 8}
    run = jaxgene.evolve(out=tmp_path / "r", generations=1, population=8, **how)
    fights = run.table("fights")
    for seat, (role, column) in enumerate([("predator", "a"), ("prey", "b")]):
        won = fights["winner"] == seat
        share = won[fights[column] >= 0].mean()
        assert run.metrics[0][f"{role}_won_share"] == pytest.approx(share, abs=1e-5)
        assert share != won.mean()
