"""The last champion's line of descent, and what changed at each step."""

from typing import Any

from jaxgene.genome.creature import short, short_source
from jaxgene.genome.genotype import Genotype, Input
from jaxgene.runs.run import Run


def family_line(run: Run) -> list[dict[str, Any]]:
    """Oldest first, by primary parents for as far as they are known.
    `secondary` is a crossover's other parent."""
    member, steps, genotypes = run.metrics[-1]["champion"], [], []
    kept = ("generation", "member", "operator", "secondary", "spheres", "live_neurons")
    with run.despite_damage("The family is followed no further."):
        for generation in reversed(range(run.generations)):
            row = {
                k: values[member].item() for k, values in run.table("creatures", generation).items()
            }
            genotypes.append(run.population(generation)[member].genotype)
            steps.append({name: row[name] for name in kept})
            if (member := row["primary"]) < 0:
                break
    for step, child, parent in zip(steps, genotypes, [*genotypes[1:], None], strict=False):
        step |= {"has_parent": bool(parent), "changes": changes(parent, child) if parent else []}
    return steps[::-1]


def ancestors(run: Run, depth: int) -> list[tuple[int, int, int, bool]]:
    """(generation, member, its parent, whether primary) for the last champion's whole pedigree."""
    members, edges = {run.metrics[-1]["champion"]}, []
    with run.despite_damage("The family is followed no further."):
        for generation in range(run.generations - 1, max(run.generations - 1 - depth, 0), -1):
            table = run.table("creatures", generation)
            found = [
                (generation, member, int(table[role][member]), role == "primary")
                for member in sorted(members)
                for role in ("primary", "secondary")
                if table[role][member] >= 0
            ]
            edges += found
            members = {parent for _, _, parent, _ in found}
    return edges


def changes(parent: Genotype, child: Genotype) -> list[str]:
    found = []
    if parent.root_radius != child.root_radius:
        found.append(f"root radius {parent.root_radius:g} → {child.root_radius:g}")
    return (
        found
        + _genes("node", parent.nodes, child.nodes)
        + _genes("link", parent.links, child.links)
    )


def _genes(kind: str, before: tuple[Any, ...], after: tuple[Any, ...]) -> list[str]:
    old, new = ({gene.id: gene for gene in genes} for genes in (before, after))

    def name(gene: Any) -> str:
        return f"{kind} {short(gene.id)}" + (f" ({gene.type})" if hasattr(gene, "type") else "")

    found = [f"{name(gene)} removed" for gene in before if gene.id not in new]
    found += [f"{name(gene)} added" for gene in after if gene.id not in old]
    for gene in (gene for gene in after if old.get(gene.id, gene) != gene):
        for field, was, now in zip(gene._fields, old[gene.id], gene, strict=True):
            if field == "neurons":
                found += _genes(f"{name(gene)}, neuron", was, now)
            elif was != now:
                found.append(f"{name(gene)} {field}: {_value(was)} → {_value(now)}")
    return found


def _value(value: Any) -> str:
    if isinstance(value, Input):
        return f"{value.weight:g} * {short_source(value)}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    return short(str(value))
