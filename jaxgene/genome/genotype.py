"""The genotype: a directed multigraph of nodes and links, with a neural graph in every node.

All of it is immutable, so relatives share the parts that they have in common.
"""

from typing import NamedTuple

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


class Node(NamedTuple):
    id: str
    limit: int  # how many more links may be followed downstream
    neurons: tuple[Neuron, ...] = ()
    motor: Input | None = None  # what feeds the motor neuron
    spinal: tuple[Input, ...] = ()  # what it sends down each channel


class Link(NamedTuple):
    id: str
    parent: str  # node IDs
    child: str
    radius: float  # m, of the limb's first sphere
    scale: float = 1.0  # for each later use of this link along one path
    polar: float = 0.0  # rad from the parent's z axis to the place of attachment
    azimuth: float = 0.0  # rad about the parent's z axis, from its x axis
    twist: float = 0.0  # rad about the new axle
    extremity: bool = False


class Genotype(NamedTuple):
    """The first node is the root."""

    root_radius: float  # m
    nodes: tuple[Node, ...]
    links: tuple[Link, ...] = ()
