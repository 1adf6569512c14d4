"""What the games add to the engines: endings, the centre's sensors, noise and the empty seat."""

import hashlib

import jax
import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation

import jaxgene
from jaxgene import Settings, sim
from jaxgene.genome.sensors import ALL_SENSORS, SENSORS
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim.blocks import expanded
from jaxgene.sim.engines import open_arena
from tests.support import ball, cart, packed, recording
from tests.support.data import differences, measures, rows
from tests.support.games import all_games, listener

# By physics version. Never change an entry: a change of results takes a new version.
DIGESTS = {2: "e44045f112468857"}
START = np.array([0.2, -0.1, 0.05], np.float32)

DIGESTED = """steps hit broken overflow reach apart first_reach first_apart work path displacement
closest contact_seconds airborne_seconds mean_height out arrived conceded root first_root centre
first_centre"""


def recorded(**changes):
    pair = [listener(packed(cart())), packed(ball())]
    arena = open_arena(Settings(**{"fight_seconds": 0.6} | changes).rules)
    return recording(arena, pair, START)


def test_the_games_keep_their_bits_through_any_cuts_and_from_release_to_release():
    model = expanded(all_games(), "kernel")
    whole, pieces = sim.advance(model, None, 1000), sim.advance(model, None, 0)
    rng = np.random.default_rng(0)
    while not pieces.done.all():
        pieces = sim.advance(model, pieces, rng.choice([0, 1, 2, 7], 16).astype(np.int32))
    assert not differences(pieces, whole)
    assert whole.stats.out.any() and whole.stats.arrived.any() and whole.stats.hit.any()
    found = measures(whole.steps, whole.stats)
    words = [np.reshape(found[name], (16, 2, -1)) for name in DIGESTED.split()]
    records = np.concatenate(
        [x.view("<i4") if x.dtype.kind == "f" else x for x in words], -1, dtype="<i4"
    )
    seen = records, whole.spheres.position, whole.spheres.sensors[..., :12], whole.signals.outputs
    digest = hashlib.sha256(b"".join(np.asarray(x).tobytes() for x in seen)).hexdigest()
    assert digest[:16] == DIGESTS[PHYSICS_VERSION]


def test_the_jax_engine_referees_senses_and_thinks_as_the_kernel_does():
    def read(data):
        sensors, outputs = data.spheres.sensors[:, :, :4], data.signals.outputs[:, :, :14]
        return data.steps, data.stats, sensors, outputs

    batch = all_games().by_pair(np.arange(16) == 1)
    ours, theirs = (
        open_arena(Settings().rules, backend).backend.run(batch, read).result()
        for backend in ("kernel", "jax")
    )
    playing = np.column_stack([np.ones(16, bool), ~batch.model.game.solo])
    first, second = (
        {k: x[playing] for k, x in measures(*each[:2]).items()} for each in (ours, theirs)
    )
    for name in DIGESTED.split():
        np.testing.assert_allclose(first[name], second[name], rtol=5e-3, atol=2e-3, err_msg=name)
    for got, expected in zip(ours[2:], theirs[2:], strict=True):
        np.testing.assert_allclose(got, expected, atol=0.03)


def test_the_centres_sensors_point_at_the_origin_and_reach_the_brain():
    seen = recorded(game="hill")
    frames = Rotation.from_quat(seen.orientation.reshape(-1, 4), scalar_first=True)
    x, y, z = frames.inv().apply(-seen.position.reshape(-1, 3)).T
    expected = [np.sqrt(x * x + y * y + z * z), np.arctan2(-y, x), np.arctan2(z, np.hypot(x, y))]
    error = seen.sensors[..., 9:].reshape(-1, 3) - np.column_stack(expected)
    assert abs(np.sin(error / 2)).max() < 1e-4  # a whole turn is no error
    np.testing.assert_allclose(seen.neurons[:, -12:], 0.1 * seen.sensors[:, 3], atol=1e-6)
    np.testing.assert_allclose(seen.motor_command[:, 3], 0.1 * seen.sensors[:, 3, 10], atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "absent"),
    [
        ({}, "centre"),
        ({"game": "hill", "blind": True}, "enemy"),
        ({"game": "walk"}, "centre enemy"),
    ],
)
def test_a_sensor_that_is_absent_reads_zero_even_under_noise(changes, absent):
    seen = recorded(**changes, sensor_noise=0.1)
    there = [not any(word in name for word in absent.split()) for name in ALL_SENSORS[:12]]
    assert seen.neurons[:, -12:].any(axis=0).tolist() == there
    assert seen.sensors.any(axis=(0, 1)).tolist() == there[: seen.sensors.shape[-1]]
    assert Settings(**changes).arena.sensors == tuple(np.array(ALL_SENSORS[:12])[there])


def test_noise_is_uniform_over_its_share_of_each_range_and_independent():
    still = [(cart(0, 0), cart(0, 0))]
    model, data = sim.make(still, 2, game="hill", sensor_noise=0.1, jitter=0)
    exact = model.replace(game=model.game.replace(sensor_noise=np.zeros(2, np.float32)))
    errors = []
    for _ in range(60):
        data = sim.advance(model, data)
        errors.append(sim.observe(model, data) - sim.observe(exact, sim.advance(exact, data, 0)))
    shares = np.array(errors) / (
        0.1 * np.array([sensor.span for sensor in SENSORS.values()])[:12]
    )  # [tick, fight, side, sphere, 12]
    for sensor in range(12):
        assert stats.kstest(shares[..., sensor].ravel(), stats.uniform(-1, 2).cdf).pvalue > 1e-3
    for axis in range(shares.ndim):
        along = np.moveaxis(shares, axis, 0)
        assert abs(np.corrcoef(along[:-1].ravel(), along[1:].ravel())[0, 1]) < 0.05


def test_the_brain_reads_the_same_noise_that_is_observed():
    seen = recorded(game="hill", sensor_noise=0.2)
    np.testing.assert_allclose(seen.neurons[:, -12:], 0.1 * seen.sensors[:, 3], atol=1e-6)


def test_a_walker_moves_as_it_would_with_a_distant_opponent_and_its_seat_stays_empty():
    model, data = sim.make([cart(1, -0.8)], game="walk", fight_seconds=2)
    alone = sim.advance(model, data, 100)
    beside = model.replace(game=model.game.replace(solo=np.zeros(1, bool)))
    met = sim.advance(beside, data, 100)
    assert not differences(*(rows(each.state, np.s_[:, 0]) for each in (alone, met)))
    assert not differences(*(rows(each.state, np.s_[:, 1]) for each in (alone, data)))
    assert alone.stats.displacement[0, 0] > 1 and not sim.observe(model, alone)[:, 1].any()


@pytest.mark.parametrize(
    "game",
    ["chase", *(pytest.param(g, marks=pytest.mark.portability) for g in ("sumo", "hill", "walk"))],
)
def test_stepping_and_the_pure_function_give_the_results_of_fight_many(game):
    pairs = (
        [cart(), cart(-1, 1)] if game == "walk" else [(cart(), ball(0.2)), (cart(-1, 1), cart())]
    )
    drawn = {"sensor_noise": 0.1, "randomise": {"friction": (0.1, 1), "motor_speed": (6, 12)}}
    options = {"starts": 2, "game": game, "fight_seconds": 3, **drawn}
    expected = jaxgene.fight_many(pairs, **options)
    model, data = sim.make(pairs, **options)
    play, fights = jaxgene.fight_function(pairs, **options)
    for got in (sim.results(model, sim.advance(model, data, 1000)), play(fights)):
        for name, column in got.items():
            np.testing.assert_allclose(column, expected[name], 1e-5, 1e-5, err_msg=name)
    assert (sim.results(model, sim.advance(model, data, 5))["winner"] == -1).all()
    assert sim.observe(model, data).shape[-1] == (9 if game == "walk" else 12)
    assert model.arena == expected.arena and model.definition.name == game


def test_make_uses_the_arena_that_a_creature_carries_and_says_so():
    data = cart().to_dict() | {"name": "low", "origin": {"rules": {"gravity": 3, "game": "sumo"}}}
    pairs = [("dummy", jaxgene.Creature.from_dict(data))]
    model, _ = sim.make(pairs, 2, friction=[0.5, 1.0], relax_seconds=0)
    assert (model.arena.source, model.arena.name) == ("creature", "low")
    assert model.arena.rules["friction"] == [0.5, 1.0] and model.world.gravity.tolist() == [3, 3]
    assert model.game.ring.tolist() == [3, 3] and jax.tree.map(lambda x: x, model).arena is None


@pytest.mark.parametrize("game", ["combat", "sumo", "hill", "chase"])
def test_a_side_that_concedes_loses(game):
    model, data = sim.make([(cart(), ball())], 2, game=game, relax_seconds=0)
    data = sim.advance(model, data, 20)
    ended = data.replace(done=~data.done, stats=data.stats.replace(conceded=np.eye(2, dtype=bool)))
    got = sim.results(model, sim.advance(model, ended))
    assert got["winner"].tolist() == [1, 0] and got["fitness_a"][0] == got["fitness_b"][1] == 0


def test_a_side_may_follow_its_brain_while_others_are_given_actions():
    model, data = sim.make([(cart(), cart())], 2, relax_seconds=0)
    think = np.array([[True, False], [False, False]])
    motors = sim.advance(model, data, 3, np.full((2, 2, 4), 0.5), think=think).signals.motors
    assert motors[..., 2].tolist() == [[-1, 0.5], [0.5, 0.5]]
