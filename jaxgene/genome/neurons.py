"""The table of neuron types. Mutation, files, evaluation and drawing follow it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

MOTOR = "motor"
SPINAL_CHANNELS = 2
SIGNAL_LIMIT = 10.0  # every neuron's output is clipped to plus or minus this
WEIGHT_LIMIT = 10.0
TINY = 1e-3  # the smallest magnitude that a divisor or a logarithm's argument is given


class Parameter(NamedTuple):
    name: str
    low: float
    high: float
    default: float


class Operands(NamedTuple):
    """What a neuron computes from."""

    a: Any  # the weighted inputs
    b: Any
    c: Any
    p: Any  # the parameters, in the table's order
    last: Any  # its own previous output
    last_a: Any  # its previous first input
    time: Any  # seconds since waking
    dt: Any  # seconds a brain step


class NeuronType(NamedTuple):
    """`compute` takes a namespace of array functions and the operands. `formula` is the same
    for people, over the inputs a, b, c and the parameters' names."""

    inputs: int
    formula: str
    compute: Callable[[Any, Operands], Any]
    parameters: tuple[Parameter, ...] = ()


def _divide(m: Any, o: Operands) -> Any:
    return o.a / m.where(o.b < 0, m.minimum(o.b, -TINY), m.maximum(o.b, TINY))


def _step(m: Any, condition: Any) -> Any:
    return m.where(condition, 1.0, -1.0)


def _cycle(m: Any, o: Operands) -> Any:
    turns = o.p[0] * o.time + o.p[1]
    return turns - m.floor(turns)


_WAVE = (
    Parameter("frequency", 0.05, 3.0, 1.0),  # Hz
    Parameter("phase", 0.0, 1.0, 0.0),  # turns
    Parameter("amplitude", 0.0, 2.0, 1.0),
)

NEURON_TYPES: dict[str, NeuronType] = {
    "add": NeuronType(2, "({a} + {b})", lambda m, o: o.a + o.b),
    "subtract": NeuronType(2, "({a} - {b})", lambda m, o: o.a - o.b),
    "multiply": NeuronType(2, "({a} * {b})", lambda m, o: o.a * o.b),
    "divide": NeuronType(2, "({a} / ({b}))", _divide),
    "sin": NeuronType(1, "sin({a})", lambda m, o: m.sin(o.a)),
    "cos": NeuronType(1, "cos({a})", lambda m, o: m.sin(o.a + math.pi / 2)),
    "atan": NeuronType(1, "atan({a})", lambda m, o: m.arctan(o.a)),
    "log": NeuronType(1, "log(abs({a}))", lambda m, o: m.log(m.maximum(abs(o.a), TINY))),
    "exp": NeuronType(1, "exp({a})", lambda m, o: m.exp(m.minimum(o.a, 3.0))),
    "sigmoid": NeuronType(1, "sigmoid({a})", lambda m, o: 1 / (1 + m.exp(m.minimum(-o.a, 30.0)))),
    "less_than": NeuronType(2, "({a} < {b})", lambda m, o: _step(m, o.a < o.b)),
    "greater_than": NeuronType(2, "({a} > {b})", lambda m, o: _step(m, o.a > o.b)),
    "if_greater_than": NeuronType(
        3,
        "({b} if {a} > {threshold} else {c})",
        lambda m, o: m.where(o.a > o.p[0], o.b, o.c),
        (Parameter("threshold", -3.0, 3.0, 0.0),),
    ),
    "integrate": NeuronType(
        1,
        "integrate({a}, leak={leak})",
        lambda m, o: o.last + o.dt * (o.a - o.p[0] * o.last),
        (Parameter("leak", 0.0, 2.0, 0.0),),  # 1/s
    ),
    "differentiate": NeuronType(1, "differentiate({a})", lambda m, o: (o.a - o.last_a) / o.dt),
    "smooth": NeuronType(
        1,
        "smooth({a}, seconds={seconds})",
        lambda m, o: o.last + (o.a - o.last) * o.dt / (o.dt + o.p[0]),
        (Parameter("seconds", 0.0, 2.0, 0.2),),
    ),
    "interpolate": NeuronType(
        3,
        "interpolate({a}, {b}, by={c})",
        lambda m, o: o.a + (o.b - o.a) * m.minimum(m.maximum(o.c, 0.0), 1.0),
    ),
    "min": NeuronType(2, "min({a}, {b})", lambda m, o: m.minimum(o.a, o.b)),
    "max": NeuronType(2, "max({a}, {b})", lambda m, o: m.maximum(o.a, o.b)),
    "sum_threshold": NeuronType(
        3,
        "({a} + {b} + {c} > {threshold})",
        lambda m, o: _step(m, o.a + o.b + o.c > o.p[0]),
        (Parameter("threshold", -3.0, 3.0, 0.0),),
    ),
    "sine_wave": NeuronType(
        0,
        "{amplitude} * sine_wave({frequency} Hz, phase={phase})",
        lambda m, o: o.p[2] * m.sin(2 * math.pi * _cycle(m, o)),
        _WAVE,
    ),
    "saw_wave": NeuronType(
        0,
        "{amplitude} * saw_wave({frequency} Hz, phase={phase})",
        lambda m, o: o.p[2] * (2 * _cycle(m, o) - 1),
        _WAVE,
    ),
    "constant": NeuronType(
        0, "{value}", lambda m, o: o.p[0], (Parameter("value", -2.0, 2.0, 1.0),)
    ),
    # Not a computing type: development wires its one operand to a channel of the parent sphere.
    "spinal": NeuronType(0, "spinal({a})", lambda m, o: o.a),
}
# What a packed brain calls each type. Starts are drawn from a hash of it, so add only at the end.
OPCODES = {name: opcode for opcode, name in enumerate(NEURON_TYPES)}
