"""Packing a developed creature into arrays, with its tree and its wiring as data."""

import hashlib
import struct
from dataclasses import dataclass

import numpy as np

from jaxgene.genome.creature import Creature
from jaxgene.genome.neurons import CENTRE_SENSORS, MOTOR, OPCODES, SENSORS
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES
from jaxgene.phenotype.circuit import Address, grow_circuit
from jaxgene.phenotype.develop import Sphere, grow

# A signal's number does not depend on padding: 0 is the constant zero, sphere i's k-th sensor is
# FIRST_SENSOR + k * MAX_SPHERES + i, its motor neuron follows its sensors, and then come the rest.
# The sensors of the arena's centre are last, since starts are drawn from a hash of these numbers.
FIRST_SENSOR = 1
FIRST_NEURON = FIRST_SENSOR + (len(SENSORS) + 1) * MAX_SPHERES
FIRST_CENTRE = FIRST_NEURON + MAX_NEURONS
_ROW = {name: FIRST_SENSOR + k * MAX_SPHERES for k, name in enumerate((*SENSORS, MOTOR))} | {
    name: FIRST_CENTRE + k * MAX_SPHERES for k, name in enumerate(CENTRE_SENSORS)
}
_NUMBERS: dict[Address | None, int] = {None: 0} | {
    (i, name): row + i for name, row in _ROW.items() for i in range(MAX_SPHERES)
}
_SPARE = ((0, 0, 0), (0, 0), (0,), ())  # what fills up three columns

# Columns of `Phenotype.spheres` and `Phenotype.neurons`. Whole numbers are exact in float32.
RADIUS, PARENT, MOUNT, MOTOR_SOURCE, MOTOR_WEIGHT = 0, 1, slice(2, 6), 6, 7
SPHERE_COLUMNS = 8
TYPE, SOURCES, WEIGHTS, PARAMETERS = 0, slice(1, 4), slice(4, 7), slice(7, 10)
NEURON_COLUMNS = 10


@dataclass(slots=True, eq=False)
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

    def blinded(self) -> "Phenotype":
        """The same creature with its six sensors of the enemy reading 0."""
        return self._deaf_to(_ROW["enemy_root_distance"], _ROW["joint_angle"])

    def motionless(self) -> "Phenotype":
        """The same body, whose motors all hold still."""
        spheres = self.spheres.copy()
        spheres[:, [MOTOR_SOURCE, MOTOR_WEIGHT]] = 0
        return from_arrays(spheres, self.neurons[:0])

    def silenced(self, neuron: int) -> "Phenotype":
        """The same creature, in which whatever reads that neuron reads 0."""
        return self._deaf_to(FIRST_NEURON + neuron, FIRST_NEURON + neuron + 1)

    def _deaf_to(self, first: int, end: int) -> "Phenotype":
        spheres, neurons = self.spheres.copy(), self.neurons.copy()
        for sources in (spheres[:, MOTOR_SOURCE], neurons[:, SOURCES]):
            sources[(sources >= first) & (sources < end)] = 0
        return from_arrays(spheres, neurons)

    @property
    def body_key(self) -> bytes:
        """Equal for creatures that differ only in their brains."""
        return self.spheres[:, :MOTOR_SOURCE].tobytes()


def pack(spheres: tuple[Sphere, ...], *, live_only: bool = True) -> Phenotype:
    """Neurons that reach no motor are left out, unless `live_only` is False."""
    cells = grow_circuit(spheres, live_only=live_only)
    computing = [address for address, cell in cells.items() if cell.neuron]
    own: dict[Address | None, int] = {a: n for n, a in enumerate(computing, FIRST_NEURON)}
    body: list[float] = []
    for i, sphere in enumerate(spheres):
        number, weight = 0, 0.0
        if motor := cells.get((i, MOTOR)):
            source, weight = motor.sources[0], motor.inputs[0].weight
            number = own.get(source) or _NUMBERS[source]
        body += (sphere.radius, sphere.parent if i else 0, *sphere.mount, number, weight)
    brain: list[float] = []
    for neuron, inputs, sources in cells.values():
        if neuron:
            row = [OPCODES[neuron.type], 0, 0, 0, 0.0, 0.0, 0.0, *neuron.parameters]
            for k, source in enumerate(sources):
                row[1 + k], row[4 + k] = own.get(source) or _NUMBERS[source], inputs[k].weight
            brain += row
            brain += _SPARE[len(neuron.parameters)]
    return from_bytes(struct.pack(f"{len(body)}f", *body), struct.pack(f"{len(brain)}f", *brain))


def packed(creature: Creature) -> Phenotype:
    """Grown and packed once, since a creature never changes."""
    known = vars(creature)
    if "phenotype" not in known:
        known["phenotype"] = pack(grow(creature))
    return known["phenotype"]


def joined_parents(first: Phenotype, second: Phenotype) -> np.ndarray:
    """Each sphere's parent, with the spheres of both creatures numbered in one row."""
    moved = np.where(second.parent < 0, -1, second.parent + first.size)
    return np.concatenate([first.parent, moved])


def from_arrays(spheres: np.ndarray, neurons: np.ndarray) -> Phenotype:
    return from_bytes(spheres.astype(np.float32).tobytes(), neurons.astype(np.float32).tobytes())


def from_bytes(spheres: bytes, neurons: bytes, digest: int | None = None) -> Phenotype:
    if digest is None:
        hashed = hashlib.blake2b(spheres + b"|" + neurons, digest_size=8)
        digest = int.from_bytes(hashed.digest(), "little")
    return Phenotype(
        np.ndarray((len(spheres) // (4 * SPHERE_COLUMNS), SPHERE_COLUMNS), np.float32, spheres),
        np.ndarray((len(neurons) // (4 * NEURON_COLUMNS), NEURON_COLUMNS), np.float32, neurons),
        digest,
    )
