"""A generation's row of `metrics.jsonl`, timings aside."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from jaxgene.evolution.generation import Result
from jaxgene.evolution.member import COPY, ELITE, Member, encoded_of
from jaxgene.genome.encode import link_id
from jaxgene.phenotype import pack
from jaxgene.phenotype.quaternions import z_axis


def measure(result: Result) -> dict[str, Any]:
    members, outcomes = result.members, result.outcomes
    champion = members[result.champion].phenotype
    decided = int((outcomes["winner"] >= 0).sum())
    row = {
        "generation": result.generation,
        "fights": len(outcomes),
        "fights_simulated": result.simulated,
        "decided": decided,
        "invalid": int(outcomes["broken"].any(axis=1).sum()),
        "decided_share": decided / len(outcomes),
        "mean_fitness": _mean(result.fitness),
        "mean_fight_seconds": outcomes["seconds"].mean(dtype=float),
        "contact_overflow": int(outcomes["overflow"].sum()),
        "champion": result.champion,
        "champion_fitness": np.nan_to_num(result.fitness[result.champion]),
        "champion_spheres": champion.size,
        "champion_live_neurons": len(champion.neurons),
        "mean_spheres": np.mean([member.phenotype.size for member in members]),
        "mean_live_neurons": np.mean([len(member.phenotype.neurons) for member in members]),
        "distinct_bodies": len({member.phenotype.body_key for member in members}),
        "body_diversity": body_diversity(members),
        "gene_diversity": gene_diversity(members),
        "copied": sum(member.operator == COPY for member in members),
        "unchanged_share": np.mean(
            [m.unchanged for m in members if m.operator != ELITE] or [False]
        ),
    }
    if result.cells is not None:
        row["cells"] = sum(map(bool, result.cells))
    for seat, role in enumerate(result.champions):
        row |= {f"{role}_{name}": v for name, v in _of_species(result, role, seat).items()}
    return {name: v if isinstance(v, int) else round(float(v), 5) for name, v in row.items()}


def _of_species(result: Result, role: str, seat: int) -> dict[str, Any]:
    own, best = np.flatnonzero(np.array(result.species) == role), result.champions[role]
    bodies, fitness = [result.members[k].phenotype for k in own], result.fitness[own]
    return {
        "champion": best,
        "champion_fitness": np.nan_to_num(result.fitness[best]),
        "champion_spheres": result.members[best].phenotype.size,
        "champion_live_neurons": len(result.members[best].phenotype.neurons),
        "mean_fitness": _mean(fitness),
        "mean_spheres": np.mean([body.size for body in bodies]),
        "mean_live_neurons": np.mean([len(body.neurons) for body in bodies]),
        "won_share": np.mean(result.outcomes["winner"] == seat),
    }


def _mean(fitness: np.ndarray) -> float:
    return float(np.nanmean(fitness)) if np.isfinite(fitness).any() else 0.0


def body_diversity(members: Sequence[Member]) -> float:
    """The root-mean-square distance between two bodies, in metres. A body is the list of its
    spheres, each as its radius times its axle's direction in its parent's frame."""
    bodies = [member.phenotype.spheres for member in members]
    spheres, sizes = np.concatenate(bodies).astype(float), np.array(list(map(len, bodies)))
    vectors = np.zeros((len(bodies), sizes.max(), 3))
    real = np.arange(sizes.max()) < sizes[:, None]
    vectors[real] = z_axis(spheres[:, pack.MOUNT]) * spheres[:, pack.RADIUS, None]
    return float(np.sqrt(2 * vectors.var(axis=0).sum()))


def gene_diversity(members: Sequence[Member]) -> float:
    """The chance that a link of one member, by its ID, is missing from another."""
    ids = Counter[str]()
    for text, count in Counter(chain.from_iterable(encoded_of(m).links for m in members)).items():
        ids[link_id(text)] += count
    counts = np.array(list(ids.values()))
    return (
        float(1 - (counts @ (counts - 1)) / (counts.sum() * (len(members) - 1)))
        if len(counts) and len(members) > 1
        else 0.0
    )
