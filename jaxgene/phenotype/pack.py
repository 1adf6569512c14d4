"""Packing a developed creature into arrays, with its tree and its wiring as data."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jaxgene.core import checksums
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome import reflexes
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import EncodedGenotype
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.neurons import MOTOR, OPCODES
from jaxgene.genome.policy import Policy
from jaxgene.genome.sensors import ALL_SENSORS, PAPER_SENSORS
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES, BodySettings
from jaxgene.phenotype.circuit import Address, grow_circuit
from jaxgene.phenotype.develop import Sphere, grow

# A signal's number does not depend on padding. 0 is the constant zero. Then come a row of
# `MAX_SPHERES` for each of the paper's sensors and one for the motor neurons, the other neurons,
# and a row for each sensor that was added since. So adding one changes no number, and no start.
FIRST_SENSOR = 1
FIRST_NEURON = FIRST_SENSOR + (len(PAPER_SENSORS) + 1) * MAX_SPHERES
FIRST_ADDED = FIRST_NEURON + MAX_NEURONS
SIGNAL_COUNT = FIRST_ADDED + (len(ALL_SENSORS) - len(PAPER_SENSORS)) * MAX_SPHERES
*_PAPER_ROWS, _MOTOR_ROW = range(FIRST_SENSOR, FIRST_NEURON, MAX_SPHERES)
_ROWS = (*_PAPER_ROWS, *range(FIRST_ADDED, SIGNAL_COUNT, MAX_SPHERES), _MOTOR_ROW)
ADDRESSES = dict(zip((*ALL_SENSORS, MOTOR), _ROWS, strict=True))  # of each signal of the root
_NUMBERS: dict[Address | None, int] = {None: 0} | {
    (i, name): row + i for name, row in ADDRESSES.items() for i in range(MAX_SPHERES)
}
_SPARE = ((0, 0, 0), (0, 0), (0,), ())  # what fills up three columns

# Columns of `Phenotype.spheres` and `Phenotype.neurons`. Whole numbers are exact in float32.
RADIUS, PARENT, MOUNT, MOTOR_SOURCE, MOTOR_WEIGHT = 0, 1, slice(2, 6), 6, 7
SPHERE_COLUMNS = 8
TYPE, SOURCES, WEIGHTS, PARAMETERS = 0, slice(1, 4), slice(4, 7), slice(7, 10)
NEURON_COLUMNS = 10


@dataclass(slots=True, eq=False)
class Phenotype:
    """A body and a brain, ready to fight. Two with the same `digest` behave alike. Its arrays are
    held as bytes, which a worker can send, and a batch can join, at little cost."""

    sphere_bytes: bytes
    neuron_bytes: bytes
    digest: int  # 64 bits
    size: int  # spheres
    neuron_count: int
    body_key: bytes  # equal for creatures that differ only in their brains
    reflex_bytes: bytes = b""  # none, if it has no reflexes
    policy: Policy | None = None  # which drives the motors, in place of neurons

    @property
    def spheres(self) -> np.ndarray:
        return np.ndarray((self.size, SPHERE_COLUMNS), np.float32, self.sphere_bytes)

    @property
    def neurons(self) -> np.ndarray:
        return np.ndarray((self.neuron_count, NEURON_COLUMNS), np.float32, self.neuron_bytes)

    @property
    def reflexes(self) -> np.ndarray:
        """[spheres, signals] weights."""
        shape = self.size, len(reflexes.SIGNALS)
        return np.ndarray(shape, np.float32, self.reflex_bytes or bytes(4 * shape[0] * shape[1]))

    @property
    def radius(self) -> np.ndarray:
        return self.spheres[:, RADIUS]

    @property
    def parent(self) -> np.ndarray:
        """Each sphere's parent; -1 for the root."""
        return np.concatenate([[-1], self.spheres[1:, PARENT]]).astype(int)

    def blinded(self) -> "Phenotype":
        """The same creature with its six sensors of the enemy reading 0."""
        seeing = ["enemy" in signal.needs for signal in reflexes.SIGNALS.values()]
        graph = self._deaf_to(ADDRESSES["enemy_root_distance"], ADDRESSES["joint_angle"])
        return graph.without_reflexes(seeing)

    def without_reflexes(self, signals: Any) -> "Phenotype":
        """`signals` index the table of those."""
        weights = self.reflexes.copy()
        weights[:, signals] = 0
        return from_arrays(self.spheres, self.neurons, weights)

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
        return from_arrays(spheres, neurons, self.reflexes)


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
    arrays = struct.pack(f"{len(body)}f", *body), struct.pack(f"{len(brain)}f", *brain)
    return from_bytes(*arrays, _reflex_bytes(spheres))


def reflex_weights(spheres: tuple[Sphere, ...]) -> np.ndarray:
    """[spheres, signals] the sums of the three layers. The root has no motor, and so none."""
    layers = [
        reflexes.filled(layer)
        for s in spheres
        for layer in (
            (spheres[0].node.body_reflexes, s.node.reflexes, s.link.reflexes)
            if s.link
            else [()] * 3
        )
    ]
    body, node, link = np.array(layers).reshape(len(spheres), 3, -1).swapaxes(0, 1)
    return (body + node + link).astype(np.float32) + 0


def _reflex_bytes(spheres: tuple[Sphere, ...]) -> bytes:
    if spheres[0].node.body_reflexes or any(
        [s.node.reflexes or (s.link and s.link.reflexes) for s in spheres]
    ):
        return reflex_weights(spheres).tobytes()
    return b""


def packed(creature: Creature) -> Phenotype:
    """Grown and packed once, since a creature never changes."""
    kept = creature.__dict__
    if "phenotype" not in kept:
        kept["phenotype"] = _driven(pack(grow(creature)), creature)
    return kept["phenotype"]


def grown(genes: Genotype | EncodedGenotype, phenotype: Phenotype, body: BodySettings) -> Creature:
    """A creature that is already packed. It leaves its other fields to the class's defaults, since
    setting those of a frozen dataclass would take most of the time."""
    creature = object.__new__(Creature)
    form = "genotype" if type(genes) is Genotype else "encoded"
    creature.__dict__.update({form: genes, "body": body, "phenotype": phenotype})
    return creature


def _driven(body: Phenotype, creature: Creature) -> Phenotype:
    if not (policy := creature.policy):
        return body
    learned_in = policy.network and policy.network.body
    if policy.spheres != body.size or learned_in not in (None, checksums.of(body.body_key)):
        raise JaxgeneError(
            f"this policy is for another body than {creature.name}. Give the one it is for."
        )
    return replace(body, digest=_digest(f"{body.digest}/{policy.digest}".encode()), policy=policy)


def body_checksum(creature: Creature) -> str:
    return checksums.of(packed(creature).body_key)


def sphere_table(creatures: Sequence[Phenotype]) -> np.ndarray:
    """[creatures, S, SPHERE_COLUMNS], padded with zeros to the largest."""
    return _table([creature.sphere_bytes for creature in creatures], SPHERE_COLUMNS)


def neuron_table(creatures: Sequence[Phenotype]) -> np.ndarray:
    """[creatures, N, NEURON_COLUMNS], where N is 1 at least."""
    return _table([creature.neuron_bytes for creature in creatures], NEURON_COLUMNS)


def reflex_table(creatures: Sequence[Phenotype], spheres: int) -> np.ndarray:
    """[creatures, signals, spheres]."""
    rows = [creature.reflex_bytes for creature in creatures]
    return _table(rows, len(reflexes.SIGNALS), spheres).swapaxes(1, 2)


def _table(rows: list[bytes], columns: int, least: int = 1) -> np.ndarray:
    padded = np.array(rows, f"S{max(4 * columns * least, *map(len, rows))}")
    return padded.view(np.float32).reshape(len(rows), -1, columns)


def joined_parents(first: Phenotype, second: Phenotype) -> np.ndarray:
    """Each sphere's parent, with the spheres of both creatures numbered in one row."""
    moved = np.where(second.parent < 0, -1, second.parent + first.size)
    return np.concatenate([first.parent, moved])


def from_arrays(*arrays: np.ndarray) -> Phenotype:
    """The spheres, the neurons, and any reflexes."""
    return from_bytes(*(array.astype(np.float32).tobytes() for array in arrays))


def from_bytes(spheres: bytes, neurons: bytes, weights: bytes = b"") -> Phenotype:
    rows = range(0, len(spheres), 4 * SPHERE_COLUMNS)
    body = b"".join([spheres[at : at + 4 * MOTOR_SOURCE] for at in rows])
    whole, count = spheres + b"|" + neurons, len(neurons) // (4 * NEURON_COLUMNS)
    if weights := weights if weights.strip(b"\0") else b"":
        # Signal by signal, and without the last zeros, so that a longer table changes no digest.
        table = np.frombuffer(weights, np.float32).reshape(len(rows), -1)
        whole += b"|" + table.T.tobytes().rstrip(b"\0")
    return Phenotype(spheres, neurons, _digest(whole), len(rows), count, body, weights)


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")
