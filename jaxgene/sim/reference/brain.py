"""Stepping a brain, with its wiring as data."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxgene.genome.neurons import NEURON_TYPES, OPCODES, SIGNAL_LIMIT, Operands
from jaxgene.genome.settings import MAX_NEURONS
from jaxgene.phenotype.pack import ADDRESSES, FIRST_NEURON, SIGNAL_COUNT
from jaxgene.sim.types import Brain, Signals


def think(
    brain: Brain, last: Signals, sensors: Array, time: Array, dt: Array, reflex: Any = 0
) -> Signals:
    """Every neuron reads the fresh `sensors` [S, K], and the other neurons' previous outputs. A
    motor adds its `reflex` [S] to its input."""
    spheres, outputs = jnp.arange(len(sensors)), last.outputs[:MAX_NEURONS]
    numbers = jnp.array(list(ADDRESSES.values())) + spheres[:, None]
    signals = jnp.zeros(SIGNAL_COUNT).at[numbers].set(jnp.column_stack([sensors, last.motors]))
    signals = signals.at[FIRST_NEURON : FIRST_NEURON + len(outputs)].set(outputs)
    a, b, c = (signals[brain.sources] * brain.weights).T
    operands = Operands(a, b, c, brain.parameters.T, last.outputs, last.last_inputs, time, dt)
    real = jnp.arange(len(a)) < brain.size
    return Signals(
        motors=jnp.clip(signals[brain.motor_source] * brain.motor_weight + reflex, -1, 1),
        outputs=jnp.where(real, compute(brain.opcode, operands), 0),
        last_inputs=jnp.where(real, a, 0),
    )


def compute(opcode: Array, operands: Operands) -> Array:
    """Evaluates every type, and selects each neuron's own."""
    value = jnp.zeros(opcode.shape)
    for name, kind in NEURON_TYPES.items():
        value = jnp.where(opcode == OPCODES[name], kind.compute(jnp, operands), value)
    return jnp.clip(value, -SIGNAL_LIMIT, SIGNAL_LIMIT)
