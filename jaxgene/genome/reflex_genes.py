"""Drawing and mutating reflexes.

A sphere's weights are the sum of three layers: the whole body's, its node's and its link's. So a
new sphere is born with the habits of its body.
"""

from collections.abc import Sequence
from random import Random

from jaxgene.genome import reflexes
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.neurons import WEIGHT_LIMIT
from jaxgene.genome.reflexes import Weights

FOUNDING_SPREAD = 0.7
PRIOR = {}
LAYERS = (1, 1, 1)
SHARES, STEPS, PLACES = (0.15, 0.5), (0.3, 1.0), 3


def has_reflexes(genotype: Genotype) -> bool:
    genes = (*genotype.nodes, *genotype.links)
    return bool(genotype.nodes[0].body_reflexes) or any(gene.reflexes for gene in genes)


def with_random_reflexes(genotype: Genotype, rng: Random, signals: Sequence[int]) -> Genotype:
    """In the whole body's layer."""
    root, *rest = genotype.nodes
    drawn = _shaken(
        reflexes.from_names({k: v for k, v in PRIOR.items() if reflexes.NAMES.index(k) in signals}),
        signals,
        FOUNDING_SPREAD,
        rng,
    )
    return genotype._replace(nodes=(root._replace(body_reflexes=drawn), *rest))


def with_changed_reflexes(genotype: Genotype, rng: Random, signals: Sequence[int]) -> Genotype:
    """A few weights of one layer change, in up to three of its genes."""
    if not has_reflexes(genotype):
        return with_random_reflexes(genotype, rng, signals)
    layer = rng.choices(("body", "nodes", "links"), LAYERS)[0]
    share, step = rng.choice(SHARES), rng.choice(STEPS)
    field, kind = ("body_reflexes", "nodes") if layer == "body" else ("reflexes", layer)
    genes = list(getattr(genotype, kind))
    count = min(rng.randint(1, PLACES), len(genes))
    for i in [0] if layer == "body" else rng.sample(range(len(genes)), count):
        chosen = [k for k in signals if rng.random() < share] or [rng.choice(signals)]
        genes[i] = genes[i]._replace(
            **{field: _shaken(getattr(genes[i], field), chosen, step, rng)}
        )
    return genotype._replace(**{kind: tuple(genes)})


def _shaken(weights: Weights, signals: Sequence[int], spread: float, rng: Random) -> Weights:
    changed = reflexes.filled(weights)
    for k in signals:
        moved = round(changed[k] + rng.gauss(0, spread), 2) + 0.0
        changed[k] = min(max(moved, -WEIGHT_LIMIT), WEIGHT_LIMIT)
    return reflexes.trimmed(changed)
