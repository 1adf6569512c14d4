import functools

import numpy as np
import pytest

from jaxgene import Settings, fight, load, replay
from jaxgene.games.measures import Stats
from jaxgene.games.starts import series
from jaxgene.phenotype import pack
from jaxgene.sim.blocks import specs
from jaxgene.sim.engines import open_arena
from tests.support import (
    ball,
    cart,
    chain,
    creature,
    node,
    outcomes,
    packed,
    random_creatures,
    recording,
)
from tests.support.cases import ENGINES


def centre(trajectory, frame, side):
    own = trajectory.side == side
    return np.average(trajectory.position[frame, own], axis=0, weights=trajectory.mass[own])


def gap_to_root(trajectory, frame, side):
    own, root = trajectory.side == side, np.flatnonzero(trajectory.side != side)[0]
    apart = np.linalg.norm(
        trajectory.position[frame, own] - trajectory.position[frame, root], axis=1
    )
    return (apart - trajectory.radius[own]).min() - trajectory.radius[root]


@pytest.mark.parametrize("start", [0, 1])
def test_the_first_touch_of_the_root_wins_and_ends_the_fight(start):
    seen = replay(cart(), ball(0.2), jitter=0, start=start)
    assert (seen.winner, seen.fitness[0]) == (0, 100)
    assert gap_to_root(seen, -1, 0) < 0.002 <= gap_to_root(seen, -2, 0)
    before, after = gap_to_root(seen, 0, 1), gap_to_root(seen, -1, 1)
    assert seen.fitness[1] == pytest.approx(50 * (before - after) / before, abs=0.01)


def test_a_draw_scores_both_by_their_centres_of_mass():
    seen = replay(cart(), "dummy", jitter=0, fight_seconds=1)
    before, after = (np.linalg.norm(centre(seen, t, 0) - centre(seen, t, 1)) for t in (0, -1))
    assert (seen.winner, seen.time[-1]) == (-1, 1) and after < 0.8 * before
    assert seen.fitness == pytest.approx([50 * (before - after) / before] * 2, abs=0.01)


def test_running_away_earns_nothing_and_nor_does_a_draw_without_consolation():
    assert not outcomes(cart(-1, 1), ball(), fight_seconds=1)["fitness"].any()
    assert not outcomes(cart(), ball(), fight_seconds=1, consolation=False)["fitness"].any()


def test_hits_by_both_in_one_step_are_a_draw():
    both = specs(Stats).map(lambda spec: np.ones((1, 2, *spec.shape), spec.dtype))
    both.first_apart[:], both.broken[:], both.conceded[:] = 4, False, False
    [outcome] = Settings().rules.score(np.ones(1), both)
    assert (outcome["winner"], outcome["fitness"].tolist()) == (-1, [37.5, 37.5])


def test_hits_are_looked_for_between_brain_steps():
    ends = [
        outcomes(cart(), ball(0.2), 1, jitter=0, start_gap=gap)["seconds"][0]
        for gap in np.linspace(1, 1.1, 8)
    ]
    assert {round(seconds * 100) % 2 for seconds in ends} == {0, 1}


def test_they_wake_settled_facing_each_other_across_the_gap():
    seen = replay(chain(4, polar=0.4), cart(0, 0), jitter=0, fight_seconds=0.5)
    roots, flat = seen.position[0, seen.parent < 0, :2], seen.position[0, :, :2]
    extents = [
        (np.linalg.norm(flat - roots[k], axis=1) + seen.radius)[seen.side == k].max()
        for k in (0, 1)
    ]
    assert np.linalg.norm(roots[1] - roots[0]) - sum(extents) == pytest.approx(2, abs=1e-4)
    w, x, y, z = seen.orientation[0, seen.parent < 0].T
    assert np.cos(np.arctan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))) == pytest.approx(
        [1, -1]
    )
    assert roots[0, 0] < roots[1, 0] and abs(seen.position[-1] - seen.position[0]).max() < 0.01


def test_a_tower_topples_before_it_wakes_and_earns_next_to_nothing():
    tower = chain(4, 0.2, polar=0.1, twist=0.1)
    assert replay(tower, "dummy", fight_seconds=0.1).position[0, :4, 2].max() < 0.3
    assert outcomes(tower, ball(), 8)["fitness"].max() < 1
    assert outcomes(tower, ball(), 8, relax_seconds=0)["fitness"].max() > 5


def test_a_body_that_only_pivots_earns_next_to_nothing():
    seen = replay(cart(1, 1), "dummy")
    assert np.ptp(seen.sensors[:, 0, 2]) > 6 and seen.winner == -1
    assert outcomes(cart(1, 1), ball(), 8)["fitness"].mean() < 4


def test_neither_seat_has_an_advantage():
    winners = outcomes(cart(), cart(), 600, start_gap=0.4, fight_seconds=4)["winner"]
    first, second = (winners == 0).sum(), (winners == 1).sum()
    assert first + second > 60 and abs(first - second) < 3 * np.sqrt(first + second)


@pytest.fixture(scope="module", params=["kernel", "jax"])
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def batch(backend):
    creatures = [packed(made) for made in random_creatures(12)]
    seats, starts = series(np.random.default_rng(0).integers(12, size=(30, 2)), 2, 0, 15, False)
    opened = functools.partial(open_arena, Settings(fight_seconds=6, start_gap=0.1).rules, backend)
    return opened, creatures, seats, starts, opened().fight(creatures, seats, starts)


def test_order_neighbours_and_threads_change_no_bit(batch, backend):
    opened, creatures, seats, starts, expected = batch
    assert len(set(expected["fitness"].flat)) > 15 and (expected["winner"] >= 0).any()
    some = np.random.default_rng(1).permutation(60)[:25]
    for arena in (opened(threads=1), opened(threads=3)):
        got = arena.fight(creatures, np.asfortranarray(seats[some]), starts[some])
        assert got.tobytes() == expected[some].tobytes()


def test_an_identical_fight_is_fought_once_and_a_body_settles_once(batch, monkeypatch):
    opened, creatures, seats, starts, expected = batch
    arena = opened()
    arena.settle(creatures)
    monkeypatch.setattr(arena, "_relax", None)
    twice = arena.fight(
        creatures * 2, np.vstack([seats[:3], seats[:3] + 12]), np.vstack([starts[:3]] * 2)
    )
    assert arena.fought == 3 and (twice["fitness"][3:] == expected["fitness"][:3]).all()


def test_an_injected_nan_wins_nothing_and_touches_no_other_fight(batch):
    opened, creatures, seats, starts, expected = batch
    spheres = creatures[0].spheres.copy()
    spheres[1, pack.MOTOR_WEIGHT] = np.nan
    got = opened().fight(
        [pack.from_arrays(spheres, creatures[0].neurons), *creatures[1:]], seats, starts
    )
    involved = (seats == 0).any(axis=1)
    assert involved.any() and (got["broken"] == (seats == 0)).all()
    assert (got["winner"][involved] == -1).all() and not got["fitness"][involved].any()
    assert got[~involved].tobytes() == expected[~involved].tobytes()


def test_past_the_speed_limit_the_other_keeps_the_last_good_draw_score(backend):
    [void] = outcomes(cart(), ball(), 1, jitter=0, speed_limit=1.0, backend=backend)
    [drawn] = outcomes(
        cart(), ball(), 1, jitter=0, fight_seconds=void["seconds"] - 0.01, backend=backend
    )
    assert void["broken"].tolist() == [True, False] and void["winner"] == -1
    assert void["fitness"].tolist() == [0, drawn["fitness"][1]] and drawn["fitness"][1] > 0


def test_under_sudden_death_a_roots_target_grows_until_the_longer_reach_wins(backend):
    arena = open_arena(Settings(start_gap=0.3).rules, backend).changed(sudden_death=1.0)
    seen = recording(arena, [packed(cart(0, 0)), packed(ball())], np.zeros(3))
    assert seen.winner == 0 and gap_to_root(seen, -1, 0) > 0.29
    assert seen.time[-1] == pytest.approx(1 + (gap_to_root(seen, -1, 0) - 0.002) / 0.1, abs=0.011)


def test_a_body_that_breaks_the_physics_while_relaxing_is_invalid(backend):
    tower, options = chain(4, 0.2, polar=0.1), {"speed_limit": 1.0, "backend": backend}
    assert not outcomes(tower, ball(), relax_seconds=0, fight_seconds=0.1, **options)[
        "broken"
    ].any()
    void = outcomes(tower, ball(), **options)
    assert (void["broken"] == (void["creatures"] == 0)).all()
    assert not void["seconds"].any() and not void["fitness"].any()
    seen = replay(tower, ball(), **options)
    assert seen.invalid and seen.time.tolist() == [0] and seen.summary.startswith("Invalid")


def test_a_fight_that_ends_in_nan_is_recorded_without_any(backend):
    spheres = packed(cart()).spheres.copy()
    spheres[1, pack.MOTOR_WEIGHT] = np.inf  # times a neuron's first output, 0
    pair = [pack.from_arrays(spheres, packed(cart()).neurons), packed(ball())]
    seen = recording(open_arena(Settings().rules, backend), pair, np.zeros(3))
    assert seen.invalid and np.isfinite(seen.position).all() and np.isfinite(seen.orientation).all()


def test_the_measures_equal_those_of_the_recorded_fight(backend):
    """With a brain step for each physics step, the recording holds all that they are made from."""
    hopper = chain(3, 0.15, speed=1.0, polar=1.0)
    options = {
        "brain_rate": 100,
        "gravity": 0.5,
        "start_gap": 0.01,
        "fight_seconds": 3,
        "backend": backend,
    }
    measured = outcomes(hopper, cart(), 4, **options)[::2]
    for start, got in zip((0, 2), measured, strict=True):
        seen = replay(hopper, cart(), start=start, **options)
        frames, first = range(len(seen.time)), seen.side == 0
        apart = np.linalg.norm(
            seen.position[1:, first, None] - seen.position[1:, None, ~first], axis=-1
        )
        gaps = (apart - seen.radius[first, None] - seen.radius[~first]).min(axis=(1, 2))
        for side in (0, 1):
            centres = np.array([centre(seen, t, side) for t in frames])
            heights = (seen.position[1:, :, 2] - seen.radius)[:, seen.side == side].min(axis=1)
            expected = {
                "path": np.linalg.norm(np.diff(centres, axis=0), axis=1).sum(),
                "displacement": np.linalg.norm(centres[-1] - centres[0]),
                "closest": max(min(gap_to_root(seen, t, side) for t in frames), 0),
                "contact_seconds": (gaps < 0.002).sum() / 100,
                "airborne_seconds": (heights >= 0.002).sum() / 100,
                "mean_height": centres[1:, 2].mean(),
            }
            assert {k: got[k][side] for k in expected} == pytest.approx(expected, abs=1e-3)
    assert measured["contact_seconds"].any() and measured["airborne_seconds"].any()


@pytest.mark.parametrize("engine", ENGINES)
def test_work_is_the_energy_that_a_motor_gives_a_body_in_free_flight(engine):
    physics, backend = ENGINES[engine]
    world = {"physics": physics, "gravity": 0, "friction": 0, "relax_seconds": 0, "motor_slip": 1}
    [got] = outcomes(chain(2, 0.2, 0.8), ball(), 1, backend=backend, fight_seconds=2, **world)
    mass = 500 * 4 / 3 * np.pi * 0.2**3
    inertia = 0.4 * mass * 0.2**2 / 2 + 6 * mass * 0.1 / 10  # the two spheres', and the rotor's
    assert got["work"] == pytest.approx([inertia * 8**2 / 2, 0], rel=0.07)


def test_a_replay_ends_as_the_scored_fight_did(backend):
    a, b = random_creatures(2, seed=3, add_neuron=1.0)
    scored = outcomes(a, b, 4, start_gap=0.1, backend=backend)
    for k, outcome in enumerate(scored):
        seen = replay(a, b, start=k, start_gap=0.1, backend=backend)
        assert seen.fitness.tolist() == outcome["fitness"][outcome["creatures"]].tolist()
        assert seen.time[-1] == pytest.approx(outcome["seconds"])
        distance = np.linalg.norm(
            seen.position[:, 0] - seen.position[:, seen.side.argmax()], axis=1
        )
        np.testing.assert_allclose(seen.sensors[:, 0, 1], distance, atol=1e-4)
    assert scored["fitness"].any()


def test_the_hedgehog_hunts_from_any_bearing_by_its_one_link():
    hedgehog = load("hedgehog")
    cut = hedgehog.to_dict()
    cut["nodes"][1]["motor"] = None
    assert fight(hedgehog, "dummy", starts=16, any_bearing=True).wins >= 13
    assert fight(hedgehog.from_dict(cut), "dummy", starts=16, any_bearing=True).wins == 0


def test_a_batch_too_large_is_split_without_a_trace(batch, monkeypatch):
    opened, creatures, seats, starts, expected = batch
    monkeypatch.setattr("jaxgene.sim.arena._BATCH", 7)
    assert opened().fight(creatures, seats, starts).tobytes() == expected.tobytes()


def test_a_fight_in_which_a_sphere_sinks_is_invalid(backend):
    """A ball of 1 m falls on one of 2 cm, which it outweighs 125,000 times. Then a ball starts in
    the floor, and last, one falls on its equal."""
    arena = open_arena(Settings(fight_seconds=1).rules, backend)
    limits = {"min_radius": 0.02, "max_radius": 1}
    balls = [packed(creature([node("root")], radius=r, body=limits)) for r in (1, 0.02, 0.2)]
    batch = arena.place(balls, np.array([[0, 1], [2, 2], [2, 2]]), np.zeros((3, 3)))
    position = batch.model.start.position
    position[0] = (0, 0, 1.2), (0, 0, 0.02)
    position[1, 1, 2] = -0.05
    position[2] = (0, 0, 0.8), (0, 0, 0.2)
    running = arena.backend.run(
        batch.changed(ends_on_hit=False), lambda data: (data.stats.broken, data.solver.deepest)
    )
    broken, deepest = running.result()
    assert broken[0].any() and broken[1:].tolist() == [[False, True], [False, False]]
    assert deepest[2] < 0.1
