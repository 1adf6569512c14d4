"""A genotype with one node for each sphere, so that every neuron has numbers of its own."""

import logging
from collections import defaultdict

import numpy as np

from jaxgene.genome.genotype import ROOT_ID, Genotype, Input, Node
from jaxgene.genome.neurons import MOTOR, SPINAL_CHANNELS
from jaxgene.genome.reflexes import trimmed
from jaxgene.genome.sensors import PAPER_SENSORS
from jaxgene.phenotype.circuit import Address, Cell, grow_circuit
from jaxgene.phenotype.develop import Sphere

log = logging.getLogger(__name__)
_SILENCE = Input(PAPER_SENSORS[0], 0.0)
Weights = dict[Address, list[float]]


def unrolled(
    genotype: Genotype,
    body: tuple[Sphere, ...],
    weights: np.ndarray,
    parameters: np.ndarray,
    motor_weight: np.ndarray,
    reflexes: np.ndarray,
) -> Genotype:
    """It grows the same `body`, with these numbers in its live neurons, [N, 3], its motors, [S],
    and its reflexes, [S, signals]."""
    cells = grow_circuit(body)
    computing = [address for address, cell in cells.items() if cell.neuron]
    own = dict(zip(computing, weights.tolist(), strict=False))
    own |= {(i, MOTOR): [weight] for i, weight in enumerate(motor_weight.tolist())}
    _share_channels(body, cells, own)

    def inputs(address: Address) -> tuple[Input, ...]:
        cell = cells[address]
        return tuple(
            gene._replace(weight=weight, link=_id(source[0]) if gene.place == "child" else "")
            if source
            else _SILENCE
            for gene, source, weight in zip(cell.inputs, cell.sources, own[address], strict=False)
        )

    neurons = defaultdict(list)
    sent = defaultdict[int, list[Input]](lambda: [_SILENCE] * SPINAL_CHANNELS)
    for address, values in zip(computing, parameters.tolist(), strict=False):
        neuron, given = cells[address].neuron, inputs(address)
        assert neuron
        if neuron.type == "spinal":
            sent[body[address[0]].parent][neuron.channel], given = given[0], ()
        changed = {"inputs": given, "parameters": tuple(values[: len(neuron.parameters)])}
        neurons[address[0]].append(neuron._replace(**changed))  # type: ignore[arg-type]
    depth, links = max(len(sphere.path) for sphere in body), {k.id: k for k in genotype.links}
    motors = {i: inputs((i, signal))[0] for i, signal in cells if signal == MOTOR}
    nodes = [
        Node(
            _id(i),
            depth,
            tuple(neurons[i]),
            motors.get(i),
            tuple(sent.get(i, ())),
            trimmed(reflexes[i].tolist() * bool(i)),
        )
        for i in range(len(body))
    ]
    joints = [
        links[sphere.path[-1]]._replace(
            id=_id(i),
            parent=_id(sphere.parent),
            child=_id(i),
            radius=sphere.radius,
            scale=1.0,
            extremity=False,
            reflexes=(),
        )
        for i, sphere in enumerate(body)
        if i
    ]
    return Genotype(genotype.root_radius, tuple(nodes), tuple(joints))


def _id(sphere: int) -> str:
    """Of its node, and of the link that leads there."""
    return f"s{sphere}" if sphere else ROOT_ID


def _share_channels(body: tuple[Sphere, ...], cells: dict[Address, Cell], weights: Weights) -> None:
    """A sphere sends one weight down a channel to all its children. Where theirs differ, it sends
    the largest, and whatever reads the others makes up for that."""
    channels, shares = defaultdict(list), {}
    for address, cell in cells.items():
        if cell.neuron and cell.neuron.type == "spinal" and cell.sources[0]:
            channels[body[address[0]].parent, cell.neuron.channel].append(address)
    # A parent's channels come first, as a spinal neuron may pass on what another received.
    for _, readers in sorted(channels.items()):
        largest = max((weights[address][0] for address in readers), key=abs)
        for address in readers:
            if weights[address][0] != largest:
                shares[address], weights[address][0] = weights[address][0] / largest, largest
                for reader, cell in cells.items():
                    for k in (k for k, source in enumerate(cell.sources) if source == address):
                        weights[reader][k] *= shares[address]
    if shares:
        log.warning(
            "Spheres that share a spinal channel were given different weights. The creature makes "
            "up for that elsewhere, so its fights may differ from those of the arrays."
        )
