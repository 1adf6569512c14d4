"""The developed brain: each node's neural graph copied into its spheres, and wired between them."""

from typing import NamedTuple

from jaxgene.genome.genotype import Input, Neuron
from jaxgene.genome.neurons import MOTOR, SENSORS
from jaxgene.phenotype.develop import Sphere

Address = tuple[int, str]  # a sphere's index, and a sensor's name, "motor" or a neuron's ID
_SENSORS = frozenset(SENSORS)


class Wire(NamedTuple):
    source: Address | None  # None reads 0
    weight: float
    route: str  # "self", "root", "child" or "spinal"


class Cell(NamedTuple):
    """One neuron of one sphere."""

    neuron: Neuron | None  # None for the motor neuron
    wires: tuple[Wire, ...]


_NOTHING = Wire(None, 0.0, "self")


def grow_circuit(spheres: tuple[Sphere, ...], *, live_only: bool = True) -> dict[Address, Cell]:
    """The motor and computing neurons. With `live_only`, just those that reach a motor."""
    children = {(s.parent, s.path[-1]): i for i, s in enumerate(spheres) if s.path}

    def wire(index: int, source: Input | None) -> Wire:
        if source is None:
            return _NOTHING
        if source.place == "child":
            owner = children.get((index, source.link))
        else:
            owner = 0 if source.place == "root" else index
        return Wire(None if owner is None else (owner, source.signal), source.weight, source.place)

    def grow(index: int, signal: str) -> Cell:
        node, parent = spheres[index].node, spheres[index].parent
        if signal == MOTOR:
            return Cell(None, (wire(index, node.motor),))
        neuron = next(neuron for neuron in node.neurons if neuron.id == signal)
        if neuron.type != "spinal":
            return Cell(neuron, tuple([wire(index, source) for source in neuron.inputs]))
        if parent < 0 or neuron.channel >= len(spheres[parent].node.spinal):
            return Cell(neuron, (_NOTHING,))
        sent = wire(parent, spheres[parent].node.spinal[neuron.channel])
        return Cell(neuron, (Wire(sent.source, sent.weight, "spinal"),))

    wanted = [(i, MOTOR) for i in range(1, len(spheres))]
    if not live_only:
        wanted.append((0, MOTOR))
        wanted += [(i, n.id) for i, sphere in enumerate(spheres) for n in sphere.node.neurons]
    cells: dict[Address, Cell] = {}
    for address in wanted:  # the list grows as it is read
        if address not in cells and address[1] not in _SENSORS:
            cell = cells[address] = grow(*address)
            wanted += [wire.source for wire in cell.wires if wire.source]
    return cells
