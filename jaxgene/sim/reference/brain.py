"""Stepping a brain, with its wiring as data."""

import jax.numpy as jnp
from jax import Array

from jaxgene.genome.neurons import NEURON_TYPES, OPCODES, SENSORS, SIGNAL_LIMIT, Operands
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES
from jaxgene.sim.types import Brain, Signals


def think(brain: Brain, last: Signals, sensors: Array, time: Array, dt: Array) -> Signals:
    """Every neuron reads the fresh `sensors` [S, 12], and the other neurons' previous outputs."""
    of_spheres = jnp.vstack([sensors.T[: len(SENSORS)], last.motors, sensors.T[len(SENSORS) :]])
    of_spheres = jnp.pad(of_spheres, ((0, 0), (0, MAX_SPHERES - len(sensors))))
    own, of_centre = jnp.split(of_spheres, [len(SENSORS) + 1])
    outputs = jnp.pad(last.outputs[:MAX_NEURONS], (0, max(MAX_NEURONS - len(last.outputs), 0)))
    signals = jnp.concatenate([jnp.zeros(1), own.ravel(), outputs, of_centre.ravel()])
    a, b, c = (signals[brain.sources] * brain.weights).T
    operands = Operands(a, b, c, brain.parameters.T, last.outputs, last.last_inputs, time, dt)
    real = jnp.arange(len(a)) < brain.size
    return Signals(
        motors=jnp.clip(signals[brain.motor_source] * brain.motor_weight, -1, 1),
        outputs=jnp.where(real, compute(brain.opcode, operands), 0),
        last_inputs=jnp.where(real, a, 0),
    )


def compute(opcode: Array, operands: Operands) -> Array:
    """Evaluates every type, and selects each neuron's own."""
    value = jnp.zeros(opcode.shape)
    for name, kind in NEURON_TYPES.items():
        value = jnp.where(opcode == OPCODES[name], kind.compute(jnp, operands), value)
    return jnp.clip(value, -SIGNAL_LIMIT, SIGNAL_LIMIT)
