"""Each stage of the kernel against the JAX engine, on random bodies and brains.

A scene brings in one more stage than the one before, and is too short for rounding to grow.
"""

import jax
import numpy as np
import pytest

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.analysis.faults import penetration
from jaxgene.games.poses import padded
from jaxgene.games.starts import series
from jaxgene.genome.neurons import OPCODES
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.phenotype import pack
from jaxgene.sim.blocks import expanded
from jaxgene.sim.engines import open_arena
from jaxgene.sim.model import Batch
from jaxgene.sim.reference import fight
from jaxgene.sim.reference.body import View
from jaxgene.sim.reference.brain import think
from jaxgene.sim.reference.sensors import Play, sense
from jaxgene.sim.types import Signals
from tests.support import ball, cart, cases, packed, random_creatures
from tests.support.data import measures, rows

RULES = Settings(fight_seconds=0.3, start_gap=0.01).rules


def assert_alike(scenes, tolerance, world=cases.WORLD):
    """Places agree to `tolerance` in metres, and speeds to that in a step."""
    ours, theirs = (cases.probe(engine, world, *scenes) for engine in ("spheres", "spheres_jax"))
    real = ours.radius > 0
    for name in ("position", "orientation", "velocity", "spin", "angle", "rotor_speed"):
        scale = 1 / world.time_step if name in ("velocity", "spin", "rotor_speed") else 1
        got, expected = (getattr(motion, name)[:, real] for motion in (ours, theirs))
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale, err_msg=name)
    np.testing.assert_allclose(ours.rotor, theirs.rotor, rtol=1e-5)
    return ours


def near_each_other(seconds, lift):
    pairs, start, commands = cases.random_scenes(32, 8, seconds, lift)
    start[:, 1, 1] = 4  # far from the origin, float32 has coarser steps
    return pairs, start, commands


def test_placing_the_spheres():
    pairs, start, commands = near_each_other(0.01, 2.0)
    start[..., 8:] = np.random.default_rng(0).uniform(-0.1, 0.1, start[..., 8:].shape)
    assert_alike((pairs, start, commands, False), 2e-6)


def test_inertia_and_motors():
    assert abs(assert_alike(near_each_other(0.02, 2.0), 2e-6).spin).max() > 1


def test_coasting():
    pairs, start, commands = near_each_other(0.2, 2.0)
    motion = assert_alike((pairs, start, commands, np.arange(20)[:, None] < 10), 3e-5)
    assert abs(motion.spin[-1]).max() > 5


def test_contacts_with_the_floor():
    motion = assert_alike(near_each_other(0.1, 0.0), 5e-5)
    assert (motion.centre()[-1, ..., 2] > motion.centre()[0, ..., 2] - 0.04).mean() > 0.5


def test_contacts_between_the_creatures():
    pairs, start, commands = near_each_other(0.06, 2.0)
    start[:, 1, :3] = start[:, 0, :3] + (0.05, 0.1, 0)
    world = cases.WORLD.model_copy(update={"gravity": 0.0})
    for _ in range(80):  # drawn apart until they only just overlap
        first = cases.probe("spheres", world, pairs, start, commands[:1] * 0).position[0]
        deep = [penetration(first[None, k], pair).max() > 0.06 for k, pair in enumerate(pairs)]
        start[deep, 1, 1] += 0.01
    motion = assert_alike((pairs, start, commands), 5e-5, world)
    assert (abs(motion.centre()[-1] - motion.centre()[0]).max(axis=(1, 2)) > 1e-4).mean() > 0.5


def test_contacts_within_a_creature():
    hook = cases.chain(0.2, 0.08, 0.08, 0.2, polar=1.25, twist=np.pi)
    start = padded([np.array([0, y, 2, *cases.UPRIGHT]) for y in (0, 3)], 15)[None]
    commands = np.zeros((150, 1, 2, 8))
    commands[..., 2] = 0.3, -0.2
    world = cases.WORLD.model_copy(update={"gravity": 0.0})
    motion = assert_alike(([[hook, hook]], start, commands), 2e-4, world)
    assert penetration(motion.position[:, 0], [hook, hook]).max() > -0.005


def test_splitting_a_step():
    whirl = cases.chain(*[0.08] * 8, polar=0.9, twist=2.5)
    start = padded([np.array([0, y, 2, *cases.LYING]) for y in (0, 3)], 15)[None]
    settings = Settings(motor_speed=30, motor_strength=100, relax_seconds=0, fight_seconds=0.3)
    assert_alike(([[whirl, whirl]], start, np.ones((30, 1, 2, 8))), 1e-3, settings.world)
    spheres = whirl.spheres.copy()
    spheres[:, pack.MOTOR_SOURCE], spheres[:, pack.MOTOR_WEIGHT] = pack.FIRST_SENSOR + 32, 9
    creature = pack.from_arrays(spheres, whirl.neurons)  # the same drive, from a distance sensor
    driven = Batch.of(settings.rules, [creature], np.array([[0, 0]]), start)
    for backend in ("kernel", "jax"):
        running = open_arena(settings.rules, backend).backend.run
        assert running(driven, lambda d: d.solver.substeps_taken - d.steps).result() > 10


def random_brain(body, count, rng):
    """Any neuron may read any signal."""
    kinds = np.append(pack.FIRST_SENSOR + 32 * np.arange(10), pack.FIRST_ADDED + 32 * np.arange(3))
    of_spheres = kinds[:, None] + np.arange(body.size)
    signals = [0, *of_spheres.flat, *(pack.FIRST_NEURON + np.arange(count))]
    neurons = rng.uniform(0.1, 1.5, (count, pack.NEURON_COLUMNS)).astype(np.float32)
    neurons[:, pack.TYPE] = np.arange(count) % len(OPCODES)
    neurons[:, pack.SOURCES] = rng.choice(signals, (count, 3))
    neurons[:, pack.WEIGHTS] *= rng.choice([-1, 1], (count, 3))
    spheres = body.spheres.copy()
    spheres[:, pack.MOTOR_SOURCE] = rng.choice(signals, body.size)
    spheres[:, pack.MOTOR_WEIGHT] = rng.normal(size=body.size)
    return pack.from_arrays(spheres, neurons)


@pytest.fixture(scope="module", params=[(5, 7, 30), (16, 9, 50), (32, 20, MAX_NEURONS)], ids=str)
def recorded(request):
    *sizes, count = request.param
    bodies = {body.size: body for body in workloads.creatures_of_all_sizes(1, 0)}
    pair = [random_brain(bodies[size], count, np.random.default_rng(size)) for size in sizes]
    arena = open_arena(Settings(game="hill", fight_seconds=1, start_gap=0.01).rules, "kernel")
    [frames] = arena.record(pair, np.array([[0, 1]]), np.zeros((1, 3)))
    batch = arena.place(pair, np.array([[0, 1]]), np.zeros((1, 3)))
    return rows(expanded(batch, "reference"), 0), frames


def test_sensors(recorded):
    model, frames = recorded
    tree, got = jax.jit(fight.trees)(model), frames.sensors
    seen = View(frames.position, frames.orientation, None, got[..., 7], got[..., 8], None)
    for own, enemy in ((0, 1), (1, 0)):
        sides = (
            rows(tree, own),
            rows(seen, np.s_[:, own]),
            rows(tree, enemy),
            rows(seen, np.s_[:, enemy]),
        )
        play = Play(0.0, 0.0, np.zeros(3), np.zeros(3))
        expected = jax.jit(jax.vmap(sense, (None, 0, None, 0, None)))(*sides, play)
        error = (got[:, own] - expected[..., : got.shape[-1]])[:, : model.body.size[own]]
        assert abs(np.sin(error / 2)).max() < 1e-4  # a whole turn is no error
    assert got[..., 0].any()


def test_brains(recorded):
    model, frames = recorded
    last = Signals(*(np.zeros_like(x[0]) for x in (frames.motors, frames.neurons, frames.neurons)))
    both = jax.jit(jax.vmap(think, (0, 0, 0, None, None)))
    for t, steps in enumerate(frames.steps):
        sensed = np.pad(
            frames.sensors[t], ((0, 0), (0, 0), (0, len(ALL_SENSORS) - frames.sensors.shape[-1]))
        )
        last = both(model.brain, last, sensed, np.float32(steps * 0.01), 0.02)
        np.testing.assert_allclose(frames.neurons[t], last.outputs, rtol=1e-4, atol=1e-4)
        np.testing.assert_allclose(frames.motors[t], last.motors, atol=1e-5)
        # From the same state, since cycles amplify rounding.
        last = last.replace(outputs=frames.neurons[t], motors=frames.motors[t])


@pytest.fixture(scope="module")
def creatures():
    return [packed(made) for made in random_creatures(16, 8, add_node=0.4)]


def test_the_referee_and_the_measures(creatures):
    """In fights that run out of time, end in a hit by either seat or both, or break the physics."""
    kernel, reference = (open_arena(RULES, backend) for backend in ("kernel", "jax"))
    everyone = [*creatures, packed(cart()), packed(ball(0.2))]
    seats, starts = series(np.arange(16).reshape(8, 2), 2, 0, 15, True)
    seats = np.vstack([seats, [[16, 17], [17, 16], [17, 17], [16, 17]]])
    batch = kernel.place(everyone, seats, np.vstack([starts, np.zeros((4, 3))]))
    batch.model.start.position[16:, 1, 0] = batch.poses[16:, 0, 0] + (0.64, 0.64, 0.401, 1)
    batch = batch.changed(max_steps=[30] * 16 + [100] * 4, speed_limit=[50] * 19 + [0.5])
    ours, theirs = (measures(*arena.backend.run(batch).result()) for arena in (kernel, reference))
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=2e-3, atol=1e-4, err_msg=name)
    assert ours["hit"][16:].tolist() == [[1, 0], [0, 1], [1, 1], [0, 0]]
    assert ours["broken"][16:].tolist() == [[0, 0]] * 3 + [[1, 0]]
    assert 5 < ours["steps"][16, 0] < 100 and ours["contact_seconds"].any()
    assert ours["work"].max() > 1 and ours["path"].max() > 0.01


def test_relaxing(creatures):
    rules = Settings(relax_seconds=0.3).rules
    ours, theirs = (open_arena(rules, backend).settle(creatures) for backend in ("kernel", "jax"))
    np.testing.assert_allclose(*(padded([s.pose for s in x]) for x in (ours, theirs)), atol=1e-3)
    assert max(abs(stance.pose[7:]).max() for stance in ours) > 0.1
