"""Each stage of the kernel against the JAX engine, on random bodies and brains.

A scene brings in one more stage than the one before, and is too short for rounding to grow.
"""

import jax
import numpy as np
import pytest

from experiments import stress
from jaxgene import Settings
from jaxgene.analysis.faults import penetration
from jaxgene.games.combat import VERDICT
from jaxgene.games.poses import padded
from jaxgene.games.starts import series
from jaxgene.genome.neurons import OPCODES
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.phenotype import pack
from jaxgene.sim import open_arena
from jaxgene.sim.backend import Batch
from jaxgene.sim.jax import brain
from jaxgene.sim.jax.engine import Body, State
from jaxgene.sim.jax.lanes import Quat, Vec
from jaxgene.sim.jax.sensors import sense
from tests.support import cases, packed, random_creatures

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
    driven = Batch([pack.from_arrays(spheres, whirl.neurons)], np.array([[0, 0]]), start)
    [report] = open_arena(settings.rules, "kernel").backend.reports(driven)
    assert (
        report["tally"]["substeps"] > report["verdicts"]["steps"][0] + 10
    )  # the same drive, from a distance sensor


def random_brain(body, count, rng):
    """Any neuron may read any signal."""
    of_spheres = pack.FIRST_SENSOR + 32 * np.arange(10)[:, None] + np.arange(body.size)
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
    bodies = {body.size: body for body in stress.creatures_of_all_sizes(1, 0)}
    pair = [random_brain(bodies[size], count, np.random.default_rng(size)) for size in sizes]
    arena = open_arena(Settings(fight_seconds=1, start_gap=0.01).rules, "kernel")
    [frames] = arena.record(pair, np.array([[0, 1]]), np.zeros((1, 3)))
    return pair, frames


def test_sensors(recorded):
    pair, frames = recorded
    position, orientation, got = frames.position.T, frames.orientation.T, frames.sensors.T
    radius = padded([creature.radius for creature in pair]).T[..., None]
    state = State(Vec(*position), Quat(*orientation), None, got[7], got[8], None, None)
    expected = np.asarray(jax.jit(sense)(Body(radius, None, None), state)).reshape(got.shape)
    error = np.where(radius > 0, got - expected, 0)
    assert abs(np.sin(error / 2)).max() < 1e-4 and got[0].any()  # a whole turn is no error


def test_brains(recorded):
    pair, frames = recorded
    size, count = frames.motors.shape[-1], frames.neurons.shape[-1]
    room = -(-count // brain.BLOCK) * brain.BLOCK
    spheres = padded([c.spheres for c in pair]).transpose(1, 2, 0)[..., None]
    neurons = padded([c.neurons for c in pair], room).transpose(1, 2, 0)[..., None]
    memory, think = brain.blank_state(size, room, (2, 1)), jax.jit(brain.think)
    for t, steps in enumerate(frames.steps):
        sensors = frames.sensors[t].T.reshape(-1, 2, 1)
        memory = think(spheres, neurons, count, memory, sensors, np.float32(steps * 0.01), 0.02)
        outputs = np.pad(frames.neurons[t].T, [(0, room - count), (0, 0)]).reshape(
            memory.outputs.shape
        )
        np.testing.assert_allclose(outputs, memory.outputs, rtol=1e-4, atol=1e-4)
        np.testing.assert_allclose(frames.motors[t].T, memory.motors[..., 0], atol=1e-5)
        # From the same state, since cycles amplify rounding.
        memory = memory.replace(outputs=outputs, motors=frames.motors[t].T[..., None])


@pytest.fixture(scope="module")
def creatures():
    return [packed(made) for made in random_creatures(16, 8, add_node=0.4)]


def test_the_referee_and_the_measures(creatures):
    kernel, reference = (open_arena(RULES, backend) for backend in ("kernel", "jax"))
    batch = kernel.place(creatures, *series(np.arange(16).reshape(8, 2), 2, 0, 15, True))
    ours, theirs = (arena.backend.fight(batch).result() for arena in (kernel, reference))
    for name in VERDICT.names:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=2e-3, atol=1e-4, err_msg=name)
    assert ours["work"].max() > 1 and ours["path"].max() > 0.01


def test_relaxing(creatures):
    rules = Settings(relax_seconds=0.3).rules
    ours, theirs = (open_arena(rules, backend).settle(creatures) for backend in ("kernel", "jax"))
    np.testing.assert_allclose(*(padded([s.pose for s in x]) for x in (ours, theirs)), atol=1e-3)
    assert max(abs(stance.pose[7:]).max() for stance in ours) > 0.1
