"""Schemes, on made-up fights that the creature with the larger root wins."""

from collections import Counter

import numpy as np
import pytest

from jaxgene import Creature, JaxgeneError, Settings, Turn
from jaxgene.evolution.births import ELITE
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.metrics import body_diversity, gene_diversity, measure
from jaxgene.evolution.scores import rank_members, sharing_weights
from jaxgene.evolution.strategies import schemes
from jaxgene.evolution.strategies.paper import Paper
from jaxgene.games.outcomes import OUTCOME, both, columns
from tests.support import bigger_wins, chain, make_believe, packed


def evolve(generations=1, fight=bigger_wins, fitness=None, **changes):
    """Member i starts out stronger than all before it."""
    settings = Settings(**changes)
    radii = np.linspace(0.1, 0.15, settings.population).tolist()
    founders = [Creature(chain(2, r).genotype, body=settings.body) for r in radii]
    return make_believe(Paper(fitness), fight, generations, settings, founders)[-1]


def offspring(result):
    return result.snapshot.state()["members"]


def parents(result):
    return result.snapshot.pedigree["primary"][: len(offspring(result))]


def test_each_parent_wins_a_round_robin_of_four():
    result = evolve()
    tournaments = result.outcomes["creatures"].reshape(40, 6, 2)
    assert all(
        len({frozenset(pair) for pair in t}) == 6 and len(set(t.flat)) == 4 for t in tournaments
    )
    assert sorted(parents(result)) == sorted(tournaments.max(axis=(1, 2)))
    assert measure(result)["fights"] == measure(result)["decided"] == 240


def test_entrants_are_drawn_evenly_and_ties_break_at_random():
    shared, places, entries = Turn(Settings(), 0), Counter(), Counter()
    for _ in range(100):
        pairs, select = schemes.tournament(shared, np.zeros(0, int))
        entries.update(pairs.ravel().tolist())
        places.update((select(np.zeros((240, 2))) == pairs[::6, 0]).tolist())
    assert places[True] / 4000 == pytest.approx(0.25, abs=0.03)
    assert len(entries) == 40 and max(entries.values()) < 1.4 * min(entries.values())


def test_a_creature_that_breaks_the_physics_ranks_last():
    def strongest_breaks(creatures, seats, starts):
        made = bigger_wins(creatures, seats, starts)
        made["broken"] = seats == 39
        return made

    result = evolve(fight=strongest_breaks)
    assert 39 not in parents(result) and result.champion != 39
    assert measure(result)["invalid"] == (result.outcomes["creatures"] == 39).sum() > 0


def test_a_champion_needs_more_than_one_lucky_fight():
    made = np.zeros(31, OUTCOME)
    made["creatures"] = [(0, 2)] + [(1, 2)] * 30
    scores = np.array([(100.0, 0)] + [(85.0, 0)] * 30)
    fitness, rank = rank_members(columns(made), scores, 4, np.random.default_rng(0))
    assert (
        rank.tolist() == [1, 0, 2, 3] and fitness[:2].tolist() == [100, 85] and np.isnan(fitness[3])
    )


def test_the_random_control_ignores_the_fights():
    assert parents(evolve(population=400, scheme="random")).mean() == pytest.approx(200, abs=25)
    assert parents(evolve(population=400)).mean() == pytest.approx(320, abs=15)


@pytest.mark.parametrize("population", [40, 41])
def test_species_fight_only_each_other_and_breed_apart(population):
    result, half = evolve(scheme="species", population=population), (population + 1) // 2
    assert len(result.outcomes) == 12 * half
    assert ((result.outcomes["creatures"] < half).sum(axis=1) == 1).all()
    assert (parents(result) < half).tolist() == [True] * half + [False] * (population - half)


def test_all_fight_the_last_champion():
    fought = np.sort(evolve(3, scheme="champion").outcomes["creatures"])
    assert fought.tolist() == [[i, 40 + 1] for i in range(40)]


def test_a_hall_of_fame_keeps_no_more_creatures_in_memory_as_it_fills():
    late = evolve(30, hall_of_fame=2, population=8)
    assert len(late.snapshot.creatures) == 8 + 1
    assert len(np.unique(late.outcomes["creatures"])) > 8 + 8


def test_tournaments_face_the_hall_of_fame():
    fought = evolve(4, hall_of_fame=2).outcomes["creatures"].max(axis=1)
    assert len(fought) == 40 * (6 + 4 * 2) and set(fought[fought >= 40]) == {40, 41, 42}


def test_islands_keep_apart_until_their_best_migrate():
    apart = evolve(islands=4)
    assert (np.ptp(apart.outcomes["creatures"] // 10, axis=1) == 0).all()
    assert (parents(apart) // 10 == np.arange(40) // 10).all()
    mixed = evolve(islands=4, migration_interval=1)
    assert (parents(mixed)[parents(mixed) // 10 != np.arange(40) // 10] // 10).tolist() == [
        3,
        0,
        1,
        2,
    ]


def test_the_elite_go_on_unchanged():
    result = evolve(elite=3)
    kept = [
        m
        for m, own in zip(offspring(result), result.snapshot.pedigree, strict=False)
        if own["operator"] == ELITE
    ]
    assert len(kept) == 3 and len(offspring(result)) == 40
    assert kept[0].genotype == result.members[result.champion].genotype


def test_sharing_pays_more_for_a_rarely_beaten_opponent():
    made = np.zeros(6, OUTCOME)
    made["creatures"], made["winner"] = (
        [(0, 3), (1, 3), (2, 3), (0, 4), (1, 4), (2, 4)],
        [0, 0, 0, 0, 1, 1],
    )
    assert sharing_weights(columns(made)).tolist() == [[1, 1]] * 3 + [[2, 1], [1, 1.5], [1, 1.5]]


def test_under_sharing_no_draw_outranks_a_win():
    made = np.zeros(21, OUTCOME)
    made["creatures"], made["winner"] = [(0, 1)] + [(2, 3)] * 20, [0] + [-1] * 20
    made["fitness"] = [(100, 0)] + [(15, 15)] * 20
    assert (made["fitness"] * sharing_weights(columns(made)))[:2].tolist() == [[100, 0], [15, 15]]


def test_a_pair_has_one_start_throughout_a_generation_and_another_in_the_next():
    first, second = (evolve(g, population=4, elite=4).outcomes for g in (1, 2))
    assert len({(*o["creatures"], *o["start"]) for o in first}) == 6
    assert not set(first["start"].flat) & set(second["start"].flat)
    assert 0.15 < abs(first["start"][:, :2]).max() <= np.radians(15)
    assert not evolve(jitter=0).outcomes["start"].any()
    assert abs(evolve(any_bearing_share=1).outcomes["start"]).max() > 3


def test_a_users_fitness_decides_the_parents_and_the_history_keeps_it_by_seat():
    def smaller_is_better(results, turn):
        assert both(results).tolist() == turn.asked.pairs.tolist()
        scores = -both(results, "fitness")
        results["broken_a"][:] = True  # its own copy
        return scores

    result = evolve(fitness=smaller_is_better)
    tournaments = result.outcomes["creatures"].reshape(40, 6, 2)
    assert sorted(parents(result)) == sorted(tournaments.min(axis=(1, 2)))
    assert (result.scores == -result.outcomes["fitness"]).all()


@pytest.mark.parametrize(
    ("fitness", "message"),
    [
        (lambda results, _: both(results, "fitness") * np.nan, "must give finite numbers"),
        (lambda results, _: results["fitness_a"], r"shape \(240, 2\)"),
        (lambda fights, _: fights["fitness"], "KeyError: 'fitness'"),
        (lambda fights, _: np.ones((len(fights), 2)), r"shape \(240, 2\)"),
        (lambda _, turn: turn.genotypes, "AttributeError"),
    ],
)
def test_a_faulty_fitness_is_named_with_what_it_should_be(fitness, message):
    with pytest.raises(JaxgeneError, match=f"function <lambda> .*{message}"):
        evolve(fitness=fitness)


def test_diversity_has_known_values():
    small, large = (Creature(chain(2, r).genotype) for r in (0.1, 0.2))
    assert body_diversity([packed(small)] * 2) == gene_diversity([small, large]) == 0
    assert body_diversity([packed(small), packed(large)]) == pytest.approx(np.sqrt(2 * 0.1**2 / 2))
    assert gene_diversity(Breeder().founders(Settings())) == 1
