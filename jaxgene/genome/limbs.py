"""Copying a limb: a link, and all the nodes, links and neurons that it leads to."""

from random import Random

from jaxgene.genome.create import new_id
from jaxgene.genome.genotype import Input, Link, Node
from jaxgene.genome.neurons import MOTOR
from jaxgene.genome.reflexes import SIGNALS, Weights
from jaxgene.genome.sensors import ALL_SENSORS

# The signals that change sign in a mirror.
_HANDED = {name for name in ALL_SENSORS if "azimuth" in name or "joint" in name} | {MOTOR}
_HANDED_DRIVES = ("turn", "circle")


def copy_limb(
    nodes: list[Node], links: list[Link], stem: Link, rng: Random, *, mirrored: bool
) -> tuple[list[Node], list[Link]]:
    """New genes with IDs of their own. The first link is the copy of `stem`, on the same parent.

    A mirror image is in the parent's x-z plane. What it reads from the neurons of the root, or down
    the spine from its parent, keeps its sign.
    """
    known, sign = {node.id: node for node in nodes}, -1 if mirrored else 1
    reached, inner = [stem.child], []
    for name in reached:  # the list grows as it is read
        for link in links:
            if link.parent == name and link.child in known:
                inner.append(link)
                reached += [link.child] * (link.child not in reached)
    node_ids = {name: new_id(rng) for name in reached}
    link_ids = {link.id: new_id(rng) for link in inner}

    def copy_layer(weights: Weights) -> Weights:
        handed = ((s.drive in _HANDED_DRIVES) != (s.gate == "aside") for s in SIGNALS.values())
        return tuple(w * sign**flips + 0.0 for w, flips in zip(weights, handed, strict=False))

    def copy_link(link: Link, name: str, parent: str) -> Link:
        turned = link._replace(azimuth=sign * link.azimuth + 0.0, twist=sign * link.twist + 0.0)
        return turned._replace(
            id=name, parent=parent, child=node_ids[link.child], reflexes=copy_layer(link.reflexes)
        )

    def copy_input(source: Input, factor: int = 1) -> Input:
        weight = source.weight * factor * (sign if source.signal in _HANDED else 1) + 0.0
        return source._replace(weight=weight, link=link_ids.get(source.link, source.link))

    def copy_node(node: Node) -> Node:
        neurons = tuple(n._replace(inputs=tuple(map(copy_input, n.inputs))) for n in node.neurons)
        motor, spinal = node.motor and copy_input(node.motor, sign), map(copy_input, node.spinal)
        return Node(
            node_ids[node.id], node.limit, neurons, motor, tuple(spinal), copy_layer(node.reflexes)
        )

    return [copy_node(known[name]) for name in reached], [
        copy_link(stem, new_id(rng), stem.parent),
        *(copy_link(link, link_ids[link.id], node_ids[link.parent]) for link in inner),
    ]
