"""Crossover, with genes lined up by their inherited IDs."""

from random import Random

from jaxgene.genome.genotype import Genotype, Link, Node
from jaxgene.genome.repertoire import PAPER, Repertoire
from jaxgene.genome.wiring import collect_garbage


def crossover(
    primary: Genotype, secondary: Genotype, rng: Random, parts: Repertoire = PAPER
) -> Genotype:
    """Up to half of the secondary's nodes and links overwrite their namesakes, or are added."""
    genes: list[Node | Link] = [*secondary.nodes, *secondary.links]
    nodes = {node.id: node for node in primary.nodes}
    links = {link.id: link for link in primary.links}
    root_radius = primary.root_radius
    half = len(genes) // 2
    for gene in rng.sample(genes, rng.randint(min(1, half), half)):
        if isinstance(gene, Node):
            nodes[gene.id] = gene
            if gene.id == primary.nodes[0].id == secondary.nodes[0].id:
                root_radius = secondary.root_radius
        else:
            links[gene.id] = gene
    child = Genotype(root_radius, tuple(nodes.values()), tuple(links.values()))
    return collect_garbage(child, rng, parts)
