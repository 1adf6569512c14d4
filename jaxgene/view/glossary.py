"""What each sensor reads and each type of neuron does, in words that a student can read."""

from jaxgene.genome.neurons import MOTOR, NEURON_TYPES
from jaxgene.genome.sensors import SENSORS

POLICY = "policy"  # the kind of a motor that an agent drives
_SENSORS = {name: sensor.about for name, sensor in SENSORS.items()} | {
    MOTOR: "Turns this sphere on its axle: 1 is top speed, and -1 top speed the other way.",
    POLICY: "Turns this sphere on its axle, as a policy tells it to. An agent has no neurons.",
}
# The inputs are A, B and C, each a signal times a weight.
_NEURONS = {
    "add": "Adds A and B.",
    "subtract": "Takes B from A.",
    "multiply": "Multiplies A by B.",
    "divide": "Divides A by B.",
    "sin": "The sine of A, which swings between -1 and 1 as A grows.",
    "cos": "The cosine of A, which swings between 1 and -1 as A grows.",
    "atan": "Follows A while it is small, and levels off near 1.6 or -1.6.",
    "log": "The logarithm of A's size: negative below 1, and slowly rising above.",
    "exp": "The exponential of A: 1 at 0, and steeply rising.",
    "sigmoid": "Squeezes A to between 0 and 1.",
    "less_than": "1 if A is less than B, and otherwise -1.",
    "greater_than": "1 if A is greater than B, and otherwise -1.",
    "if_greater_than": "A switch: passes on B if A is over the threshold, and otherwise C.",
    "integrate": "Adds up A over time. With a leak, it slowly forgets.",
    "differentiate": "How fast A is changing, a second.",
    "smooth": "Follows A slowly, over so many seconds.",
    "interpolate": "A blend: A when C is 0, B when C is 1, and a mix in between.",
    "min": "The smaller of A and B.",
    "max": "The larger of A and B.",
    "sum_threshold": "1 if A, B and C add up to more than the threshold, and otherwise -1.",
    "sine_wave": "A smooth rhythm, which rises and falls by itself.",
    "saw_wave": "A rhythm that climbs steadily and then drops at once.",
    "constant": "Always the same value.",
    "spinal": "Passes on what the parent sphere sends down.",
}


def sensor(name: str) -> str:
    """Also of the motor."""
    return _SENSORS[name]


def neuron(kind: str) -> str:
    """A type that was added without words here is explained by its formula."""
    spec = NEURON_TYPES[kind]
    names = {p.name: p.name for p in spec.parameters} | {"a": "A", "b": "B", "c": "C"}
    return _NEURONS.get(kind) or f"Computes {spec.formula.format(**names)}."


def everything() -> dict[str, str]:
    """By the name of the sensor or of the type."""
    return _SENSORS | {kind: neuron(kind) for kind in NEURON_TYPES}
