"""Stepping the brains of a tile, with their wiring as data.

Signals are rows of one table: a zero, the sensors, the motor neurons, then the other neurons.
"""

from types import SimpleNamespace

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.genome.neurons import NEURON_TYPES, OPCODES, SENSORS, SIGNAL_LIMIT, Operands
from jaxgene.genome.settings import MAX_SPHERES
from jaxgene.phenotype import pack
from jaxgene.sim.jax import trig
from jaxgene.sim.jax.lanes import at, gather, materialize, put

BLOCK = 4  # neurons are stepped in blocks, up to the last block that any brain of the tile fills
_MATH = SimpleNamespace(
    where=jnp.where,
    minimum=jnp.minimum,
    maximum=jnp.maximum,
    floor=jnp.floor,
    exp=jnp.exp,
    log=jnp.log,
    sin=trig.sin,
    arctan=lambda x: trig.atan2(x, jnp.ones_like(x)),
)


@struct.dataclass
class BrainState:
    """What a brain remembers from one step to the next."""

    sensors: Array  # [9 * S]
    motors: Array  # [S] share of top speed, -1 to 1
    outputs: Array  # [N / BLOCK, BLOCK]
    first_inputs: Array  # [N / BLOCK, BLOCK]


def blank_state(size: int, neurons: int, lanes: tuple[int, ...]) -> BrainState:
    blocks = jnp.zeros((neurons // BLOCK, BLOCK, *lanes))
    return BrainState(
        jnp.zeros((len(SENSORS) * size, *lanes)), jnp.zeros((size, *lanes)), blocks, blocks
    )


def think(
    spheres: Array,
    neurons: Array,
    count: Array,
    memory: BrainState,
    sensors: Array,
    time: Array,
    dt: Array,
) -> BrainState:
    """One step: every neuron reads the fresh sensors and the other neurons' previous outputs.

    `spheres` and `neurons` are the padded arrays of `pack`; only the first `count` neurons matter.
    """
    size, lanes = len(spheres), sensors.shape[1:]
    signals = materialize(
        jnp.concatenate(
            [jnp.zeros((1, *lanes)), sensors, memory.motors, memory.outputs.reshape(-1, *lanes)]
        )
    )

    def read(source: Array, weight: Array) -> Array:
        return materialize(gather(signals, _row(source.astype(jnp.int32), size))) * weight

    def step_block(block: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        outputs, first_inputs = carry
        genes = at(neurons.reshape(-1, BLOCK, *neurons.shape[1:]), block)
        inputs = materialize(read(genes[:, pack.SOURCES], genes[:, pack.WEIGHTS]))
        a, b, c = (inputs[:, k] for k in range(3))
        parameters = [genes[:, pack.PARAMETERS.start + k] for k in range(3)]
        last, last_a = at(outputs, block), at(first_inputs, block)
        value = _compute(genes[:, pack.TYPE], Operands(a, b, c, parameters, last, last_a, time, dt))
        return put(outputs, block, materialize(value)), put(first_inputs, block, a)

    outputs, first_inputs = jax.lax.fori_loop(
        0, (count + BLOCK - 1) // BLOCK, step_block, (memory.outputs, memory.first_inputs)
    )
    motors = jnp.clip(read(spheres[:, pack.MOTOR_SOURCE], spheres[:, pack.MOTOR_WEIGHT]), -1, 1)
    return BrainState(sensors, motors, outputs, first_inputs)


def _row(number: Array, size: int) -> Array:
    """A signal's row in a table padded to `size` spheres rather than to `MAX_SPHERES`."""
    kind = jnp.maximum(jnp.minimum(number, pack.FIRST_NEURON) - pack.FIRST_SENSOR, 0)
    return number - jax.lax.div(kind, MAX_SPHERES) * (MAX_SPHERES - size)


def _compute(kind: Array, operands: Operands) -> Array:
    """Evaluate every type and select one, since lanes hold different types."""
    value = jnp.zeros_like(kind)
    for name, spec in NEURON_TYPES.items():
        value = jnp.where(kind == OPCODES[name], spec.compute(_MATH, operands), value)
    return jnp.clip(value, -SIGNAL_LIMIT, SIGNAL_LIMIT)
