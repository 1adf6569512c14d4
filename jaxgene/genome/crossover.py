"""Crossover, with genes lined up by their inherited IDs."""

from random import Random
from typing import Any

from jaxgene.genome.genotype import Genotype, Link, Node, brain_genes
from jaxgene.genome.repertoire import PAPER, Repertoire
from jaxgene.genome.wiring import collect_garbage


def crossover(
    primary: Genotype, secondary: Genotype, rng: Random, parts: Repertoire = PAPER
) -> Genotype:
    """Up to half of the secondary's nodes and links overwrite their namesakes, or are added. Where
    the body or the brain is frozen, only the other part of a namesake is overwritten."""
    genes: list[Node | Link] = [*secondary.nodes, *secondary.links]
    nodes = {node.id: node for node in primary.nodes}
    links = {link.id: link for link in primary.links}
    root_radius = primary.root_radius
    half = len(genes) // 2
    for gene in rng.sample(genes, rng.randint(min(1, half), half)):
        own: dict[str, Any] = nodes if isinstance(gene, Node) else links
        if parts.freeze == "none":
            own[gene.id] = gene
        elif old := own.get(gene.id):
            body, brain = (old, gene) if parts.freeze == "body" else (gene, old)
            own[gene.id] = body._replace(**brain_genes(brain))
        is_root = own is nodes and gene.id == primary.nodes[0].id == secondary.nodes[0].id
        if is_root and parts.freeze != "body":
            root_radius = secondary.root_radius
    child = Genotype(root_radius, tuple(nodes.values()), tuple(links.values()))
    return collect_garbage(child, rng, parts)
