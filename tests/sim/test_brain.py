import itertools
import math
import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgene import replay
from jaxgene.genome.neurons import NEURON_TYPES, Operands
from jaxgene.genome.sensors import ALL_SENSORS, PAPER_SENSORS
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack
from jaxgene.settings import Settings
from jaxgene.sim.blocks import expanded
from jaxgene.sim.model import Batch
from jaxgene.sim.reference import brain
from jaxgene.sim.reference.body import View
from jaxgene.sim.reference.sensors import Play, sense
from jaxgene.sim.types import Signals
from tests.support import chain, creature, link, node, random_creatures, reference_brain, wire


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

    batch = Batch.of(Settings().rules, packs, np.arange(48).reshape(-1, 2), np.zeros((24, 2, 13)))
    brains = jax.tree.map(lambda x: x.reshape(48, *x.shape[2:]), expanded(batch, "reference").brain)
    mind = Signals(np.zeros((48, 6)), *np.zeros((2, *brains.opcode.shape)))
    think = jax.jit(jax.vmap(brain.think, (0, 0, 0, None, None)))
    rng, memories = np.random.default_rng(0), [({}, {})] * 48
    for tick in range(12):
        sensors = rng.normal(size=(len(ALL_SENSORS), 6, 48)).astype(np.float32)
        mind = think(brains, mind, sensors.T, 0.37 * tick, 0.02)
        outputs, motors = np.asarray(mind.outputs).T, np.asarray(mind.motors).T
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
            assert (abs(brain.compute(np.full_like(a, number), operands)) <= 10).all()


def test_sensors_equal_values_worked_out_by_hand():
    # Our root is turned a quarter to the left. Our limb is straight above it, touching the enemy's.
    half = math.sqrt(0.5)
    position = [[(0, 0, 0.5), (0, 0, 1.5), (0, 0, 9)], [(3, 4, 0.5), (1, 0, 1.5), (0, 0, 1.6)]]
    turn = [[(half, 0, 0, half), (1, 0, 0, 0), (1, 0, 0, 0)], [(1, 0, 0, 0)] * 3]
    radius, joints = np.array([[0.4, 0.6, 0], [0.5, 0.4, 0]]), np.array([[0, 0.3, 0], [0, 0, 0]])
    own, enemy = (
        (
            types.SimpleNamespace(radius=r, real=r > 0),
            View(jnp.array(x), jnp.array(q), None, a, -2 * a, None),
        )
        for r, x, q, a in zip(radius, position, turn, joints, strict=True)
    )
    play = Play(0.0, 0.0, jnp.zeros(3), jnp.zeros(3))
    root = [0, 5, math.atan2(3, 4), 0, math.sqrt(2), math.pi / 2, math.pi / 4, 0, 0]
    limb = [1, math.sqrt(26), -math.atan2(4, 3), -math.atan2(1, 5), 1, 0, 0, 0.3, -0.6]
    np.testing.assert_allclose(sense(*own, *enemy, play)[:2, :9], [root, limb], atol=1e-5)
    to_centre = [math.sqrt(25.25), math.atan2(4, -3), -math.atan2(0.5, 5)]
    np.testing.assert_allclose(sense(*enemy, *own, play)[0, 9:12], to_centre, atol=1e-5)
    assert (
        sense(*enemy, *own, play)[0, 0] == 1
    )  # the enemy's root is on the floor; ours touches only its own limb


def turret(weight):
    """A sphere on top of another, which turns by its own azimuth of the enemy's root."""
    nodes = [node("root", 1), node("eye", 0, wire("enemy_root_azimuth", weight))]
    return creature(nodes, [link("neck", "root", "eye", 0.08, twist=2.0)], 0.2)


def test_the_controller_of_figure_2_brings_its_azimuth_to_zero():
    fight = replay(turret(-0.1), "dummy", relax_seconds=0, fight_seconds=8)
    azimuth = fight.sensors[:, 1, PAPER_SENSORS.index("enemy_root_azimuth")]
    assert abs(azimuth[0]) > 1.5 and abs(azimuth[-1]) < 0.01


def test_a_positive_motor_turns_counterclockwise_at_its_share_of_top_speed():
    fight = replay(chain(2, speed=0.5), "dummy", relax_seconds=0, fight_seconds=0.3)
    w, _, _, z = fight.orientation[:, 1].T
    assert fight.sensors[-1, 1, PAPER_SENSORS.index("joint_velocity")] == pytest.approx(5, abs=0.01)
    assert np.arctan2(z, w)[-1] > np.arctan2(z, w)[0] + 0.2
    assert not fight.sensors[:, 0, 7:].any() and not fight.motor_command[:, 0].any()
    assert fight.motor_command[:2, 1].tolist() == [0, 0.5]  # a signal crosses one neuron a step
