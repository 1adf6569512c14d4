"""Measures of progress, on made-up results with a known answer."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from jaxgene.analysis import ratings

STARTS = 8
LADDER = STARTS * np.tri(9, k=-1, dtype=int)  # each beats all before it
RING = STARTS * ((np.arange(9)[:, None] - np.arange(9)) % 3 == 1)  # rock, paper, scissors, thrice


def played(strength, starts=STARTS, seed=0):
    chance = 1 / (1 + 10 ** ((strength - strength[:, None]) / 400))
    upper = np.triu(np.random.default_rng(seed).binomial(starts, chance), 1)
    return upper + np.triu(starts - upper, 1).T


def test_a_strict_ladder():
    assert (ratings.margins(LADDER, STARTS)[np.tril_indices(9, -1)] == 1).all()
    assert ratings.master_scores(LADDER, STARTS) == pytest.approx(np.linspace(0, 1, 9))
    assert ratings.dominant(LADDER) == list(range(9))
    assert (np.diff(ratings.ratings(LADDER, STARTS)[0]) > 100).all()
    cyclic = ratings.cycling(LADDER)
    assert cyclic["share"]["value"] < 0.02 and cyclic["triples"]["value"] == 0


def test_rock_paper_scissors():
    assert ratings.master_scores(RING, STARTS) == pytest.approx(0.5)
    assert ratings.dominant(RING) == [0, 1]
    assert ratings.ratings(RING, STARTS)[0] == pytest.approx(0, abs=1e-6)
    cyclic = ratings.cycling(RING)
    assert all(found["value"] == pytest.approx(1) for found in cyclic.values())
    assert cyclic["triples"]["noise_high"] < 0.6 and cyclic["share"]["noise_high"] < 1


def test_pure_noise_looks_no_more_cyclic_than_noise():
    tables = [played(np.zeros(14), seed=seed) for seed in range(10)]
    for name in ("share", "triples"):
        found = [ratings.cycling(table, 50)[name] for table in tables]
        value, noise = (np.mean([f[key] for f in found]) for key in ("value", "noise"))
        assert value == pytest.approx(noise, abs=0.15)
    assert max(len(ratings.dominant(table)) for table in tables) < 6


def test_intervals_cover_the_true_ratings_95_times_in_100():
    truth = np.linspace(-200, 200, 10)
    fits = [ratings.ratings(played(truth, seed=seed), STARTS) for seed in range(100)]
    assert np.mean([abs(elo - truth) < error for elo, error in fits]) == pytest.approx(
        0.95, abs=0.03
    )


def test_no_results_and_one_player_are_no_error():
    for wins in (np.zeros((1, 1), int), np.zeros((4, 4), int)):
        assert ratings.cycling(wins)["share"]["value"] == 0 and ratings.dominant(wins) == [0]
        assert not ratings.ratings(wins, STARTS)[0].any()


def test_a_groups_interval_comes_from_its_seeds_not_its_fights():
    even = ratings.group_share(np.full((5, 5), 600), np.full((5, 5), 400))
    wilson = stats.binomtest(15_000, 25_000).proportion_ci(method="wilson")
    assert list(even.values()) == pytest.approx([0.6, *wilson], abs=1e-5)
    lucky = 1000 * (np.arange(5) < 3)[:, None].repeat(5, 1)
    uneven = ratings.group_share(lucky, 1000 - lucky)
    assert uneven["share"] == 0.6 and uneven["low"] < 0.3 and uneven["high"] > 0.85


@pytest.mark.parametrize("drawn", [0.0, 0.6])
def test_rating_intervals_cover_the_truth_in_95_of_100_with_or_without_draws(drawn):
    rng, truth, starts = np.random.default_rng(0), np.linspace(-60, 60, 8), 16
    score = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    chances = np.stack([score - drawn / 2, 1 - score - drawn / 2, 0 * score + drawn], axis=-1)
    covered = []
    for _ in range(300):
        won, lost, _ = np.moveaxis(rng.multinomial(starts, chances), -1, 0)
        elo, error = ratings.ratings(np.triu(won, 1) + np.triu(lost, 1).T, starts)
        covered.append(abs(elo - truth) < error)
    assert 0.935 < np.mean(covered) < 0.97


@pytest.mark.parametrize("same_runs", [False, True])
@pytest.mark.parametrize(("lead", "luck"), [(0, 0.5), (0, 2), (2, 1), (3, 2)])
def test_a_groups_interval_covers_the_truth_with_few_seeds(lead, luck, same_runs):
    rng = np.random.default_rng(0)

    def meet(count):
        ours, theirs = rng.normal(0, luck, (2, count))
        theirs = 0.6 * ours + 0.8 * theirs if same_runs else theirs
        decided = rng.binomial(72, expit(rng.normal(0, 0.7, (2, count)).sum(0)), (count, count))
        decided *= 1 - same_runs * np.eye(count, dtype=int)
        won = rng.binomial(decided, expit(rng.normal(lead + ours[:, None] - theirs, 0.7)))
        return won, decided - won

    truth = np.mean([ratings.group_share(*meet(300))["share"] for _ in range(10)])
    for count in (2 + same_runs, 5, 16):
        found = [ratings.group_share(*meet(count), same_runs) for _ in range(300)]
        covered = np.mean([f["low"] <= truth <= f["high"] for f in found])
        assert covered > 0.92 and (count < 16 or covered < 0.99), (count, covered)
