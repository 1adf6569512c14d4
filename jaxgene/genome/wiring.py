"""Which neural inputs are valid, and the garbage collection that keeps them so."""

from random import Random

from jaxgene.genome.genotype import BUILT_IN_SIGNALS, Genotype, Input, Neuron, Node
from jaxgene.genome.repertoire import PAPER, Repertoire

_LOCAL_SHARE = 0.7  # of random inputs; the rest go to the root and the children alike


def with_input(node: Node, index: int, new: Input) -> Node:
    """The node with `node.inputs[index]` replaced."""
    name, limit, neurons, motor, spinal, *layers = node
    for i, (neuron_id, kind, inputs, parameters, channel) in enumerate(neurons):
        if index < len(inputs):
            neuron = Neuron(neuron_id, kind, _put(inputs, index, new), parameters, channel)
            return Node(name, limit, _put(neurons, i, neuron), motor, spinal, *layers)
        index -= len(inputs)
    if motor and index == 0:
        return Node(name, limit, neurons, new, spinal, *layers)
    return Node(name, limit, neurons, motor, _put(spinal, index - bool(motor), new), *layers)


def _put(genes: tuple, index: int, gene: object) -> tuple:
    return (*genes[:index], gene, *genes[index + 1 :])


class Wiring:
    """The signals that each node of a genotype may read."""

    def __init__(self, genotype: Genotype) -> None:
        self._root = genotype.nodes[0].id
        nodes = self._nodes = {node.id: node for node in genotype.nodes}
        self._links = {link.id: link for link in genotype.links if link.child in nodes}

    def owner(self, node: str, source: Input) -> str | None:
        """The node whose signal `source` names; None if its link is not one of `node`'s."""
        if source.place == "child":
            link = self._links.get(source.link)
            return link.child if link and link.parent == node else None
        return self._root if source.place == "root" else node

    def is_valid(self, node: str, source: Input) -> bool:
        owner = self.owner(node, source)
        return owner is not None and (
            source.signal in self._nodes[owner].by_id or source.signal in BUILT_IN_SIGNALS
        )

    def random_input(self, node: str, weight: float, rng: Random, parts: Repertoire) -> Input:
        """Any valid input may come up. Local ones are likelier, and a neuron is as likely as a
        sensor, or the sheer number of sensors on other spheres would drown the rest."""
        place, link, owner = "self", "", node
        if rng.random() > _LOCAL_SHARE:
            children = [link for link in self._links.values() if link.parent == node]
            if children and rng.random() < 0.5:
                chosen = rng.choice(children)
                place, link, owner = "child", chosen.id, chosen.child
            else:
                place, owner = "root", self._root
        neurons = list(self._nodes[owner].by_id)
        signal = rng.choice(neurons if neurons and rng.random() < 0.5 else parts.signals)
        return Input(signal, weight, place, link)


def collect_garbage(genotype: Genotype, rng: Random, parts: Repertoire = PAPER) -> Genotype:
    """Drop unreachable nodes and hanging links, then rewire each invalid input at random."""
    genotype = _prune(genotype)
    wiring = Wiring(genotype)
    faulty = {
        node.id
        for node in genotype.nodes
        for source in node.borrowed
        if not wiring.is_valid(node.id, source)
    }
    if not faulty:
        return genotype

    def mend(node: Node) -> Node:
        for i, source in enumerate(node.inputs):
            if not wiring.is_valid(node.id, source):
                node = with_input(node, i, wiring.random_input(node.id, source.weight, rng, parts))
        return node

    nodes = tuple([mend(node) if node.id in faulty else node for node in genotype.nodes])
    return Genotype(genotype.root_radius, nodes, genotype.links)


def _prune(genotype: Genotype) -> Genotype:
    known, reached = {node.id for node in genotype.nodes}, {genotype.nodes[0].id}
    waiting = genotype.links
    while waiting:  # links mostly follow those that lead to them, so a pass or two does it
        stranded = []
        for link in waiting:
            if link.parent in reached and link.child in known:
                reached.add(link.child)
            else:
                stranded.append(link)
        if len(stranded) == len(waiting):
            break
        waiting = tuple(stranded)
    if not waiting and len(reached) == len(known):
        return genotype
    return Genotype(
        genotype.root_radius,
        tuple([node for node in genotype.nodes if node.id in reached]),
        tuple([link for link in genotype.links if link not in waiting]),
    )
