"""Racing, with made-up fights that the larger root wins."""

import re

import numpy as np
import pytest

from jaxgene import JaxgeneError, Settings, anatomy, evolve, load
from jaxgene.evolution.births import ELITE
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.strategies.racing import Racing
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import packed
from tests.support import TINY, TINY_FLAGS, ball, bigger_wins, make_believe


def race(size, fight=bigger_wins, **changes):
    settings = Settings(population=size, scheme="racing", tournament_size=2, **changes)
    founders = [ball(0.08 + k / 1000) for k in range(size)]
    return make_believe(Racing(), fight, 1, settings, founders)[0]


def test_the_worse_half_stop_and_the_best_are_kept_and_breed():
    result = race(120, elite=12)
    heats, final = np.split(result.outcomes["creatures"], [120 + 60 + 30])
    counts = np.bincount(heats.ravel())
    assert np.bincount(counts).tolist() == [0, 0, 60, 0, 30, 0, 30] and len(final) == 30
    assert result.champion == final.max() > 110 and (counts[final] == 6).all()
    following = result.snapshot.pedigree[:120]
    assert (following["operator"] == ELITE).tolist() == [True] * 12 + [False] * 108
    assert following["primary"][0] == result.champion
    assert following["primary"][12:].mean() > 70


def test_an_elite_does_not_count_as_an_unchanged_offspring(tmp_path):
    changes = {"scheme": "racing", "clean_variation": True, "elite": 4, "generations": 2}
    assert evolve(out=tmp_path, **changes, **TINY).metrics[1]["unchanged_share"] == 0


def test_a_loss_costs_half_of_the_winners_score():
    assert race(2).fitness.tolist() == [-50, 100]


def test_an_exposed_root_costs_points_in_combat_alone():
    assert race(2, exposure_cost=30).fitness.tolist() == [-50 - 30, 100 - 30]
    assert race(2, exposure_cost=30, game="hill").fitness.tolist() == [-50, 100]
    settings = Settings(population=2, scheme="racing", tournament_size=2, exposure_cost=1000)
    bare, guarded = ball(0.2), load("boulder")
    assert make_believe(Racing(), bigger_wins, 1, settings, [bare, guarded])[0].champion == 1
    settings = settings.changed(exposure_cost=0)
    assert make_believe(Racing(), bigger_wins, 1, settings, [bare, guarded])[0].champion == 0


@pytest.mark.parametrize("size", [2, 3, 5, 7])
def test_everyone_fights_in_a_small_or_odd_field_and_never_itself(size):
    fought = race(size, heats=5).outcomes["creatures"]
    assert set(fought.flat) == set(range(size)) and (fought[:, 0] != fought[:, 1]).all()


def test_one_that_breaks_the_physics_ranks_last():
    def biggest_breaks(creatures, seats, starts):
        made = bigger_wins(creatures, seats, starts)
        made["broken"] = seats == 7
        return made

    result = race(8, biggest_breaks)
    assert 7 not in [result.champion, *result.snapshot.pedigree["primary"]]


@pytest.mark.parametrize("other", [{"islands": 2}, {"hall_of_fame": 1}])
def test_what_racing_cannot_use_is_refused(other):
    with pytest.raises(JaxgeneError, match="Leave out"):
        Settings(scheme="racing", **other)


def test_by_margin_a_draw_favours_who_came_nearer_and_a_near_miss_in_a_loss_counts_half():
    def ending(winner, fitness):
        def fight(creatures, seats, starts):
            made = bigger_wins(creatures, seats, starts)
            made["winner"] = -1 if winner is None else (seats == winner).argmax(axis=1)
            made["fitness"] = np.array(fitness)[seats]
            made["closest"] = np.array([0.3, 0.6])[seats]
            return made

        return race(2, fight, scoring="margin").fitness

    assert ending(None, [40, 40]) == pytest.approx([46 - 34 / 2, 34 - 46 / 2])
    assert ending(1, [40, 100]) == pytest.approx([20 - 100 / 2, 100 - 20 / 2])


def test_founders_are_as_large_as_asked_within_the_cap():
    def smallest(**changes):
        return min(packed(c).size for c in Breeder().founders(Settings(population=8, **changes)))

    assert smallest() == 5 and smallest(founder_spheres=9) == 9
    assert smallest(founder_spheres=9, max_spheres=3) == 3


@pytest.mark.parametrize("brain", ["graph", "reflex"])
def test_founders_have_the_limbs_asked_for_and_more_draws_hide_their_roots(brain):
    def founders(**changes):
        return Breeder().founders(Settings(population=16, founder_limbs=3, brain=brain, **changes))

    def exposure(creatures):
        return np.mean([anatomy(creature).exposure for creature in creatures])

    plain, best = founders(), founders(founder_draws=8)
    assert {[sphere.parent for sphere in grow(c)].count(0) for c in (*plain, *best)} == {3, 4}
    assert exposure(best) < 0.7 * exposure(plain)
    assert all(packed(c).size <= 3 for c in founders(max_spheres=3))


def test_an_estimate_of_the_end_leaves_out_runs_that_have_not_begun(cli, tmp_path):
    words = ("train", *TINY_FLAGS, "--fights", 30, "--seeds", 0, 1, "--out", tmp_path)
    assert max(map(int, re.findall(r"generation \d+/(\d+)", cli(*words)[2]))) < 10


@pytest.mark.parametrize("experiment", ["sumo", "chase"])
def test_a_race_can_be_against_fixed_opponents(tmp_path, experiment):
    how = TINY | {"population": 16, "elite": 1, "tournament_size": 2, "fight_seconds": 0.2}
    run = evolve(experiment, out=tmp_path, opponents=["buggy"], generations=2, **how)
    fights, members = run.table("fights", 1), run.table("creatures", 1)
    assert ((fights["a"] < 0) != (fights["b"] < 0)).all() and np.isfinite(members["fitness"]).all()
    counts = np.bincount(np.maximum(fights["a"], fights["b"]))
    assert counts[run.metrics[1]["champion"]] == counts.max() > counts.min()
