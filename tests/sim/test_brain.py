import itertools
import math

import jax
import numpy as np
import pytest

from jaxgene import replay
from jaxgene.games.poses import padded
from jaxgene.genome.neurons import NEURON_TYPES, SENSORS, Operands
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack
from jaxgene.sim.jax import brain, trig
from jaxgene.sim.jax.engine import Body, State
from jaxgene.sim.jax.lanes import Quat, Vec
from jaxgene.sim.jax.sensors import sense
from tests.support import chain, creature, link, node, random_creatures, reference_brain, wire


def lanes(arrays, length):
    """One array a creature to [length, columns, 2, creatures / 2]."""
    return np.moveaxis(padded(arrays, length), 0, -1).reshape(length, -1, 2, len(arrays) // 2)


def test_the_batched_brain_equals_a_plain_interpreter():
    bodies = [grow(made) for made in random_creatures(48, 6, add_neuron=1.5)]
    packs = [pack(body, live_only=False) for body in bodies]
    circuits = [grow_circuit(body, live_only=False) for body in bodies]
    cells = [cell for circuit in circuits for cell in circuit.values()]
    assert {cell.neuron.type for cell in cells if cell.neuron} == set(NEURON_TYPES)
    assert {w.route for cell in cells for w in cell.wires if w.source} == {
        "self",
        "root",
        "child",
        "spinal",
    }
    assert len(NEURON_TYPES) == 23 + 1

    spheres, neurons = lanes([p.spheres for p in packs], 6), lanes([p.neurons for p in packs], 128)
    mind, think = brain.blank_state(6, 128, (2, 24)), jax.jit(brain.think)
    rng, memories = np.random.default_rng(0), [({}, {})] * 48
    for tick in range(12):
        sensors = rng.normal(size=(9, 6, 48)).astype(np.float32)
        mind = think(spheres, neurons, 128, mind, sensors.reshape(54, 2, 24), 0.37 * tick, 0.02)
        outputs, motors = (
            np.asarray(mind.outputs).reshape(128, 48),
            np.asarray(mind.motors).reshape(6, 48),
        )
        for k, (body, circuit) in enumerate(zip(bodies, circuits, strict=True)):
            expected, inputs = reference_brain.step(
                body, sensors[..., k].T, *memories[k], 0.37 * tick, 0.02
            )
            got = dict(
                zip(
                    [a for a, c in circuit.items() if c.neuron],
                    outputs[:, k].tolist(),
                    strict=False,
                )
            )
            got |= {(i, "motor"): float(motors[i, k]) for i in range(len(body))}
            assert got == pytest.approx(expected, abs=2e-3, rel=1e-3)
            memories[k] = (got, inputs)  # from the same state, since cycles amplify rounding


def test_no_input_gives_nan_or_infinity():
    extremes = [-1e6, -100.0, -1e-30, 0.0, 1e-30, 1.0, 100.0, 1e6]
    a, b, c = np.array(list(itertools.product(extremes, repeat=3)), np.float32).T
    for number, spec in enumerate(NEURON_TYPES.values()):
        for bound in ("low", "high"):
            parameters = [*(getattr(p, bound) for p in spec.parameters), 0.0, 0.0, 0.0]
            operands = Operands(a, b, c, parameters, c.clip(-10, 10), b, np.float32(600), 0.02)
            assert (abs(brain._compute(np.full_like(a, number), operands)) <= 10).all()


def test_polynomial_trigonometry_matches_numpy():
    x, y = np.random.default_rng(0).normal(0, 3, (2, 1000)).astype(np.float32)
    np.testing.assert_allclose(trig.sin(x), np.sin(x), atol=2e-6)
    np.testing.assert_allclose(trig.atan2(y, x), np.arctan2(y, x), atol=2e-6)


def test_sensors_equal_values_worked_out_by_hand():
    def sides(first, second):
        return np.moveaxis(np.array([first, second], np.float32), 0, -1)[..., None]

    # Our root is turned a quarter to the left. Our limb is straight above it, touching the enemy's.
    half = math.sqrt(0.5)
    position = sides([(0, 0, 0.5), (0, 0, 1.5), (0, 0, 9)], [(3, 4, 0.5), (1, 0, 1.5), (0, 0, 1.6)])
    turn = sides([(half, 0, 0, half), (1, 0, 0, 0), (1, 0, 0, 0)], [(1, 0, 0, 0)] * 3)
    radius, joints = sides([0.4, 0.6, 0], [0.5, 0.4, 0]), sides([0, 0.3, 0], [0, 0, 0])
    place = Vec(*position.swapaxes(0, 1))
    state = State(place, Quat(*turn.swapaxes(0, 1)), place, joints, -2 * joints, 0, 0)
    values = np.asarray(sense(Body(radius, None, None), state)).reshape(9, 3, 2)
    root = [0, 5, math.atan2(3, 4), 0, math.sqrt(2), math.pi / 2, math.pi / 4, 0, 0]
    limb = [1, math.sqrt(26), -math.atan2(4, 3), -math.atan2(1, 5), 1, 0, 0, 0.3, -0.6]
    np.testing.assert_allclose(values[:, :2, 0].T, [root, limb], atol=1e-5)
    assert values[0, 0, 1] == 1  # the enemy's root is on the floor; ours touches only its own limb


def turret(weight):
    """A sphere on top of another, which turns by its own azimuth of the enemy's root."""
    nodes = [node("root", 1), node("eye", 0, wire("enemy_root_azimuth", weight))]
    return creature(nodes, [link("neck", "root", "eye", 0.08, twist=2.0)], 0.2)


def test_the_controller_of_figure_2_brings_its_azimuth_to_zero():
    fight = replay(turret(-0.1), "dummy", relax_seconds=0, fight_seconds=8)
    azimuth = fight.sensors[:, 1, SENSORS.index("enemy_root_azimuth")]
    assert abs(azimuth[0]) > 1.5 and abs(azimuth[-1]) < 0.01


def test_a_positive_motor_turns_counterclockwise_at_its_share_of_top_speed():
    fight = replay(chain(2, speed=0.5), "dummy", relax_seconds=0, fight_seconds=0.3)
    w, _, _, z = fight.orientation[:, 1].T
    assert fight.sensors[-1, 1, SENSORS.index("joint_velocity")] == pytest.approx(5, abs=0.01)
    assert np.arctan2(z, w)[-1] > np.arctan2(z, w)[0] + 0.2
    assert not fight.sensors[:, 0, 7:].any() and not fight.motor_command[:, 0].any()
    assert fight.motor_command[:2, 1].tolist() == [0, 0.5]  # a signal crosses one neuron a step
