"""Which neural inputs are valid, and the garbage collection that keeps them so."""

from collections.abc import Callable
from random import Random

from jaxgene.genome.genotype import Genotype, Input, Node
from jaxgene.genome.neurons import MOTOR, SENSORS

BUILT_IN_SIGNALS = (*SENSORS, MOTOR)
_BUILT_IN = frozenset(BUILT_IN_SIGNALS)
_LOCAL_SHARE = 0.7  # of random inputs; the rest go to the root and the children alike


def inputs_of(node: Node) -> list[Input]:
    """Every input of a node's neural graph, in the order that `map_inputs` visits them."""
    found = [source for neuron in node.neurons for source in neuron.inputs]
    return [*found, *([node.motor] if node.motor else []), *node.spinal]


def map_inputs(node: Node, change: Callable[[Input], Input]) -> Node:
    neurons = tuple(n._replace(inputs=tuple(map(change, n.inputs))) for n in node.neurons)
    motor = change(node.motor) if node.motor else None
    return Node(node.id, node.limit, neurons, motor, tuple(map(change, node.spinal)))


class Wiring:
    """The signals that each node of a genotype may read."""

    def __init__(self, genotype: Genotype) -> None:
        self._root = genotype.nodes[0].id
        self._neurons = {node.id: [n.id for n in node.neurons] for node in genotype.nodes}
        self._links = {link.id: link for link in genotype.links if link.child in self._neurons}

    def owner(self, node: str, source: Input) -> str | None:
        """The node whose signal `source` names; None if its link is not one of `node`'s."""
        if source.place == "child":
            link = self._links.get(source.link)
            return link.child if link and link.parent == node else None
        return self._root if source.place == "root" else node

    def is_valid(self, node: str, source: Input) -> bool:
        owner = self.owner(node, source)
        return owner is not None and (
            source.signal in _BUILT_IN or source.signal in self._neurons[owner]
        )

    def random_input(self, node: str, weight: float, rng: Random) -> Input:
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
        neurons = self._neurons[owner]
        signal = rng.choice(neurons if neurons and rng.random() < 0.5 else BUILT_IN_SIGNALS)
        return Input(signal, weight, place, link)


def collect_garbage(genotype: Genotype, rng: Random) -> Genotype:
    """Drop unreachable nodes and hanging links, then rewire each invalid input at random."""
    genotype = _prune(genotype)
    wiring = Wiring(genotype)

    def mend(node: Node) -> Node:
        if all(wiring.is_valid(node.id, source) for source in inputs_of(node)):
            return node
        return map_inputs(
            node,
            lambda source: (
                source
                if wiring.is_valid(node.id, source)
                else wiring.random_input(node.id, source.weight, rng)
            ),
        )

    return Genotype(genotype.root_radius, tuple(map(mend, genotype.nodes)), genotype.links)


def _prune(genotype: Genotype) -> Genotype:
    children: dict[str, list[str]] = {node.id: [] for node in genotype.nodes}
    for link in genotype.links:
        if link.parent in children and link.child in children:
            children[link.parent].append(link.child)
    reached, frontier = {genotype.nodes[0].id}, [genotype.nodes[0].id]
    while frontier:
        for child in children[frontier.pop()]:
            if child not in reached:
                reached.add(child)
                frontier.append(child)
    return Genotype(
        genotype.root_radius,
        tuple(node for node in genotype.nodes if node.id in reached),
        tuple(link for link in genotype.links if link.parent in reached and link.child in reached),
    )
