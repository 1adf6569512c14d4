"""Dropping the genes that a creature does not express."""

from random import Random

from jaxgene.genome.genotype import Genotype, Node
from jaxgene.genome.neurons import MOTOR
from jaxgene.genome.repertoire import PAPER, Repertoire
from jaxgene.genome.wiring import Wiring, collect_garbage, with_input
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import Sphere


def without_silent_genes(
    genotype: Genotype, body: tuple[Sphere, ...], rng: Random, parts: Repertoire = PAPER
) -> Genotype:
    """Less the links that are never followed and the neurons that reach no motor. It develops into
    the same creature as before, whose `body` is given."""
    cells = grow_circuit(body)
    live = {(body[index].node.id, signal) for index, signal in cells}
    # A link that is never followed stays if a live input names it, as that input must read 0.
    named = {source.link for cell in cells.values() for source in cell.inputs}
    used = named | {sphere.path[-1] for sphere in body[1:]}
    links = tuple([link for link in genotype.links if link.id in used])

    def thinned(node: Node) -> Node:
        neurons = tuple([neuron for neuron in node.neurons if (node.id, neuron.id) in live])
        return node if len(neurons) == len(node.neurons) else node._replace(neurons=neurons)

    def mended(node: Node) -> Node:
        for i, source in enumerate(node.inputs):
            if source.link and source.link in named and not wiring.is_valid(node.id, source):
                node = with_input(node, i, source._replace(signal=MOTOR))
        return node

    nodes = tuple(map(thinned, genotype.nodes))
    wiring = Wiring(Genotype(genotype.root_radius, nodes, links))
    # Any other input that has lost its source is itself silent, and may be rewired.
    thin = Genotype(genotype.root_radius, tuple(map(mended, nodes)), links)
    return collect_garbage(thin, rng, parts)
