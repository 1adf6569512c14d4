"""Packing a developed creature into arrays, with its tree and its wiring as data."""

import hashlib
from dataclasses import dataclass

import numpy as np

from jaxgene.genome.neurons import MOTOR, NEURON_TYPES, SENSORS
from jaxgene.genome.settings import MAX_SPHERES
from jaxgene.phenotype.circuit import Address, Wire, grow_circuit
from jaxgene.phenotype.develop import Sphere

# A signal's number does not depend on padding: 0 is the constant zero, sphere i's k-th sensor is
# FIRST_SENSOR + k * MAX_SPHERES + i, its motor neuron follows its sensors, and then come the rest.
FIRST_SENSOR = 1
FIRST_NEURON = FIRST_SENSOR + (len(SENSORS) + 1) * MAX_SPHERES
_ROW = {name: FIRST_SENSOR + k * MAX_SPHERES for k, name in enumerate((*SENSORS, MOTOR))}
_SEARCHED = frozenset(
    _ROW[name] + i
    for name in SENSORS
    if name.startswith(("touch", "nearest"))
    for i in range(MAX_SPHERES)
)
_TYPE_NUMBER = {name: number for number, name in enumerate(NEURON_TYPES)}

# Columns of `Phenotype.spheres` and `Phenotype.neurons`. Whole numbers are exact in float32.
RADIUS, PARENT, MOUNT, MOTOR_SOURCE, MOTOR_WEIGHT = 0, 1, slice(2, 6), 6, 7
SPHERE_COLUMNS = 8
TYPE, SOURCES, WEIGHTS, PARAMETERS = 0, slice(1, 4), slice(4, 7), slice(7, 10)
NEURON_COLUMNS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Phenotype:
    """A creature ready to fight. Two with the same `digest` behave alike."""

    spheres: np.ndarray  # [spheres, SPHERE_COLUMNS] float32
    neurons: np.ndarray  # [neurons, NEURON_COLUMNS] float32
    digest: int  # 64 bits

    @property
    def size(self) -> int:
        return len(self.spheres)

    @property
    def radius(self) -> np.ndarray:
        return self.spheres[:, RADIUS]

    @property
    def parent(self) -> np.ndarray:
        """Each sphere's parent; -1 for the root."""
        return np.concatenate([[-1], self.spheres[1:, PARENT]]).astype(int)

    @property
    def searches(self) -> bool:
        """Whether the brain reads touch or the nearest enemy, the two costly senses."""
        motors, others = self.spheres[:, MOTOR_SOURCE], self.neurons[:, SOURCES].ravel()
        return not _SEARCHED.isdisjoint(motors.tolist() + others.tolist())

    def blinded(self) -> "Phenotype":
        """The same creature with its six sensors of the enemy reading 0."""
        spheres, neurons = self.spheres.copy(), self.neurons.copy()
        for sources in (spheres[:, MOTOR_SOURCE], neurons[:, SOURCES]):
            sources[(sources >= _ROW["enemy_root_distance"]) & (sources < _ROW["joint_angle"])] = 0
        return from_arrays(spheres, neurons)

    @property
    def body_key(self) -> bytes:
        """Equal for creatures that differ only in their brains."""
        return self.spheres[:, :MOTOR_SOURCE].tobytes()


def pack(spheres: tuple[Sphere, ...], *, live_only: bool = True) -> Phenotype:
    """Neurons that reach no motor are left out, unless `live_only` is False."""
    cells = grow_circuit(spheres, live_only=live_only)
    computing = [
        (address, cell.neuron, cell.wires) for address, cell in cells.items() if cell.neuron
    ]
    numbers: dict[Address, int] = {entry[0]: FIRST_NEURON + n for n, entry in enumerate(computing)}

    def number(wire: Wire) -> int:
        if wire.source is None:
            return 0
        return numbers.get(wire.source) or _ROW[wire.source[1]] + wire.source[0]

    body: list[float] = []
    for i, sphere in enumerate(spheres):
        motor = cells.get((i, MOTOR))
        body += (sphere.radius, max(sphere.parent, 0), *sphere.mount)
        body += (number(motor.wires[0]), motor.wires[0].weight) if motor else (0, 0)
    brain: list[float] = []
    for _, neuron, wires in computing:
        spare = (0,) * (3 - len(wires))
        brain += (_TYPE_NUMBER[neuron.type], *map(number, wires), *spare)
        brain += (*[wire.weight for wire in wires], *spare)
        brain += (*neuron.parameters, 0, 0, 0)[:3]
    return from_arrays(
        np.array(body, np.float32).reshape(-1, SPHERE_COLUMNS),
        np.array(brain, np.float32).reshape(-1, NEURON_COLUMNS),
    )


def from_arrays(spheres: np.ndarray, neurons: np.ndarray) -> Phenotype:
    digest = hashlib.blake2b(spheres.tobytes() + b"|" + neurons.tobytes(), digest_size=8).digest()
    return Phenotype(spheres, neurons, int.from_bytes(digest, "little"))
