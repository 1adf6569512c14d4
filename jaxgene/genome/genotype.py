"""The genotype: a directed multigraph of nodes and links, with a neural graph in every node.

All of it is immutable, so relatives share the parts that they have in common.
"""

from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import to_json

from jaxgene.core import exact
from jaxgene.genome.neurons import MOTOR
from jaxgene.genome.reflexes import Weights
from jaxgene.genome.sensors import ALL_SENSORS

BUILT_IN_SIGNALS = (*ALL_SENSORS, MOTOR)
ROOT_ID = "root"


class Input(NamedTuple):
    """A weighted signal: a sensor's name, "motor", or a neuron's ID, on some sphere."""

    signal: str
    weight: float = 1.0
    place: str = "self"  # "self", "root" or "child"
    link: str = ""  # for "child": the ID of the link that leads there


class Neuron(NamedTuple):
    id: str
    type: str  # a key of NEURON_TYPES
    inputs: tuple[Input, ...] = ()
    parameters: tuple[float, ...] = ()
    channel: int = 0  # which of its parent's channels a spinal neuron reads


class _NodeGenes(NamedTuple):
    id: str
    limit: int  # how many more links may be followed downstream
    neurons: tuple[Neuron, ...] = ()
    motor: Input | None = None  # what feeds the motor neuron
    spinal: tuple[Input, ...] = ()  # what it sends down each channel
    reflexes: Weights = ()  # of its spheres
    body_reflexes: Weights = ()  # of every sphere; only the first node's count


class Node(_NodeGenes):
    """Most of an offspring's nodes are its parent's own, so each keeps what is worked out of it."""

    @cached_property
    def by_id(self) -> dict[str, Neuron]:
        return {neuron.id: neuron for neuron in self.neurons}

    @cached_property
    def inputs(self) -> list[Input]:
        """The neurons' inputs in turn, then the motor's, then what goes down the spine."""
        found = [source for neuron in self.neurons for source in neuron.inputs]
        return [*found, *([self.motor] if self.motor else []), *self.spinal]

    @cached_property
    def borrowed(self) -> list[Input]:
        """The inputs that this node alone does not make valid."""
        own = self.by_id
        return [
            source
            for source in self.inputs
            if source.place == "child"
            or not (
                source.signal in BUILT_IN_SIGNALS
                or (source.place == "self" and source.signal in own)
            )
        ]

    @cached_property
    def text(self) -> bytes:
        return to_json(self if self.reflexes or self.body_reflexes else self[:-2])


class _LinkGenes(NamedTuple):
    id: str
    parent: str  # node IDs
    child: str
    radius: float  # m, of the limb's first sphere
    scale: float = 1.0  # for each later use of this link along one path
    polar: float = 0.0  # rad from the parent's z axis to the place of attachment
    azimuth: float = 0.0  # rad about the parent's z axis, from its x axis
    twist: float = 0.0  # rad about the new axle
    extremity: bool = False
    reflexes: Weights = ()  # of the spheres that it leads to


class Link(_LinkGenes):
    @cached_property
    def text(self) -> bytes:
        return to_json(self if self.reflexes else self[:-1])

    @cached_property
    def mount(self) -> tuple[float, float, float, float]:
        """The child's frame in the parent's, as a quaternion: a turn by the azimuth about z, by the
        polar angle about the new y, and by the twist about the new z."""
        sin, cos = exact.sin(self.polar / 2), exact.cos(self.polar / 2)
        plus, minus = (self.twist + self.azimuth) / 2, (self.twist - self.azimuth) / 2
        return (
            cos * exact.cos(plus),
            sin * exact.sin(minus),
            sin * exact.cos(minus),
            cos * exact.sin(plus),
        )


class Genotype(NamedTuple):
    """The first node is the root."""

    root_radius: float  # m
    nodes: tuple[Node, ...]
    links: tuple[Link, ...] = ()

    def without_brain(self) -> "Genotype":
        nodes = tuple(Node(node.id, node.limit) for node in self.nodes)
        return Genotype(self.root_radius, nodes, tuple(k._replace(reflexes=()) for k in self.links))


def brain_genes(gene: Node | Link) -> dict[str, Any]:
    """Those of its fields that shape no body."""
    return {name: getattr(gene, name) for name in gene._fields if name in Node._fields[2:]}
