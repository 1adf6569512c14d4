"""A generation's row of `metrics.jsonl`, timings aside."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.evolution.births import COPY, ELITE
from jaxgene.evolution.generation import Result
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import link_ids
from jaxgene.phenotype import pack
from jaxgene.phenotype.quaternions import z_axis


def measure(result: Result) -> dict[str, Any]:
    members, outcomes = result.members, result.outcomes
    bodies, operator = list(map(pack.packed, members)), result.pedigree["operator"]
    unchanged = result.pedigree["unchanged"][operator != ELITE]
    decided = int((outcomes["winner"] >= 0).sum())
    whole = _of_group(result, bodies, range(len(bodies)), result.champion)
    row = {
        "generation": result.generation,
        "fights": len(outcomes),
        "fights_simulated": result.simulated,
        "decided": decided,
        "invalid": int(outcomes["broken"].any(axis=1).sum()),
        "decided_share": decided / len(outcomes),
        "mean_fitness": whole.pop("mean_fitness"),
        "mean_fight_seconds": outcomes["seconds"].mean(dtype=float),
        "contact_overflow": int(outcomes["overflow"].sum()),
        **whole,
        "distinct_bodies": len({body.body_key for body in bodies}),
        "body_diversity": body_diversity(bodies),
        "gene_diversity": gene_diversity(members),
        "copied": int((operator == COPY).sum()),
        "unchanged_share": unchanged.mean() if len(unchanged) else 0.0,
    }
    if result.cells is not None:
        row["cells"] = sum(map(bool, result.cells))
    for seat, role in enumerate(result.champions):
        members_of = np.flatnonzero(np.array(result.species) == role).tolist()
        own = _of_group(result, bodies, members_of, result.champions[role])
        ours = np.isin(outcomes["creatures"][:, seat], members_of)  # and not a fixed opponent's
        own["won_share"] = _mean(outcomes["winner"][ours] == seat)
        row |= {f"{role}_{name}": value for name, value in own.items()}
    row = {name: v if isinstance(v, int) else round(float(v), 5) for name, v in row.items()}
    for name, values in result.columns.items():
        best = values[[result.champion]]
        row |= {f"mean_{name}": _mean(values), f"champion_{name}": _mean(best)}
    return row | {name: value.item() for name, value in result.metrics.items()}


def _of_group(
    result: Result, bodies: list[pack.Phenotype], members: Sequence[int], best: int
) -> dict[str, Any]:
    """Of the whole population, or of one species."""
    fitness, outcomes = result.fitness[members], result.outcomes
    # Breaking the physics scores 0, which in some games would be a good score.
    sound = fitness[~np.isin(members, outcomes["creatures"][outcomes["broken"]])]
    return {
        "champion": best,
        "champion_fitness": np.nan_to_num(result.fitness[best]),
        "champion_spheres": bodies[best].size,
        "champion_live_neurons": bodies[best].neuron_count,
        "mean_fitness": min(_mean(fitness), _mean(sound if len(sound) else fitness)),
        "mean_spheres": np.mean([bodies[k].size for k in members]),
        "mean_live_neurons": np.mean([bodies[k].neuron_count for k in members]),
    }


def _mean(fitness: np.ndarray) -> float:
    return float(np.nanmean(fitness)) if np.isfinite(fitness).any() else 0.0


def body_diversity(bodies: Sequence[pack.Phenotype]) -> float:
    """The root-mean-square distance between two bodies, in metres. A body is the list of its
    spheres, each as its radius times its axle's direction in its parent's frame."""
    sizes, rows = np.array([body.size for body in bodies]), [body.sphere_bytes for body in bodies]
    spheres = np.frombuffer(b"".join(rows), np.float32).reshape(sizes.sum(), -1).astype(float)
    vectors = z_axis(spheres[:, pack.MOUNT]) * spheres[:, pack.RADIUS, None]
    place = np.arange(len(spheres)) - (sizes.cumsum() - sizes).repeat(sizes)
    means = np.array([np.bincount(place, column) for column in vectors.T]).T / len(bodies)
    missing = (len(bodies) - np.bincount(place)) @ means**2  # a sphere that is not there is 0
    return float(np.sqrt(2 * (((vectors - means[place]) ** 2).sum() + missing.sum()) / len(bodies)))


def gene_diversity(members: Sequence[Creature]) -> float:
    """The chance that a link of one member, by its ID, is missing from another."""
    ids = Counter(link_ids(b"".join([member.encoded.links for member in members])))
    counts = np.array(list(ids.values()))
    return (
        float(1 - (counts @ (counts - 1)) / (counts.sum() * (len(members) - 1)))
        if len(counts) and len(members) > 1
        else 0.0
    )
