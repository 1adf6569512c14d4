"""The developed brain: each node's neural graph copied into its spheres, and wired between them."""

from typing import NamedTuple

from jaxgene.genome.genotype import Input, Neuron
from jaxgene.genome.neurons import MOTOR
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.develop import Sphere

Address = tuple[int, str]  # a sphere's index, and a sensor's name, "motor" or a neuron's ID
_SENSORS = frozenset(ALL_SENSORS)


class Wire(NamedTuple):
    source: Address | None  # None reads 0
    weight: float
    route: str  # "self", "root", "child" or "spinal"


class Cell(NamedTuple):
    """One neuron of one sphere."""

    neuron: Neuron | None  # None for the motor neuron
    inputs: tuple[Input, ...]  # for a spinal neuron, what the parent sends
    sources: list[Address | None]  # where each of them leads

    @property
    def wires(self) -> list[Wire]:
        spinal = self.neuron and self.neuron.type == "spinal" and self.inputs is not _NOTHING
        return [
            Wire(source, gene.weight, "spinal" if spinal else gene.place)
            for source, gene in zip(self.sources, self.inputs, strict=True)
        ]


_NOTHING = (Input("", 0.0),)


def grow_circuit(spheres: tuple[Sphere, ...], *, live_only: bool = True) -> dict[Address, Cell]:
    """The motor and computing neurons. With `live_only`, just those that reach a motor."""
    children = {(s.parent, s.path[-1]): i for i, s in enumerate(spheres) if s.path}
    wanted = [(i, MOTOR) for i in range(1, len(spheres))]
    if not live_only:
        wanted.append((0, MOTOR))
        wanted += [(i, n.id) for i, sphere in enumerate(spheres) for n in sphere.node.neurons]
    cells: dict[Address, Cell] = {}
    for address in wanted:  # the list grows as it is read
        if address in cells:
            continue
        index, signal = address
        node = spheres[index].node
        inputs: tuple[Input, ...]
        if signal == MOTOR:
            neuron, inputs = None, (node.motor,) if node.motor else _NOTHING
        elif (neuron := node.by_id[signal]).type != "spinal":
            inputs = neuron.inputs
        else:
            index = spheres[index].parent
            sent = spheres[index].node.spinal if index >= 0 else ()
            inputs = sent[neuron.channel : neuron.channel + 1] or _NOTHING
        sources: list[Address | None] = []
        for signal, _, place, link in inputs:
            owner = (
                index if place == "self" else 0 if place == "root" else children.get((index, link))
            )
            source = (owner, signal) if signal and owner is not None else None
            sources.append(source)
            if source and signal not in _SENSORS:
                wanted.append(source)
        cells[address] = tuple.__new__(Cell, (neuron, inputs, sources))
    return cells
