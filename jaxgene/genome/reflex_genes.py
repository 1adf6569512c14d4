"""Drawing and mutating reflexes.

A sphere's weights are the sum of three layers: the whole body's, its node's and its link's. So a
new sphere is born with the habits of its body.
"""

from collections.abc import Sequence
from random import Random
from typing import Any

from jaxgene.genome import reflexes
from jaxgene.genome.genotype import Genotype, Link, Node
from jaxgene.genome.neurons import WEIGHT_LIMIT
from jaxgene.genome.reflexes import Weights

# A founder is born going after one of the things that its game has, and otherwise at random.
_PURSUITS, _ZEAL, _FOUNDING_SPREAD = ("roll", "centre_roll", "ball_roll"), 3.0, 0.7
# A mutation moves one of these shares of a gene's weights, by one of these spreads.
_SHARES, _STEPS, _MOST_GENES = (0.15, 0.5), (0.3, 1.0), 3


def has_reflexes(genotype: Genotype) -> bool:
    genes: list[Node | Link] = [*genotype.nodes, *genotype.links]
    return bool(genotype.nodes[0].body_reflexes) or any(gene.reflexes for gene in genes)


def with_random_reflexes(genotype: Genotype, rng: Random, signals: Sequence[int]) -> Genotype:
    """In the whole body's layer."""
    root, *rest = genotype.nodes
    offered = [name for name in _PURSUITS if reflexes.NAMES.index(name) in signals]
    born = reflexes.from_names({rng.choice(offered): _ZEAL} if offered else {})
    drawn = _shaken(born, signals, _FOUNDING_SPREAD, rng)
    return genotype._replace(nodes=(root._replace(body_reflexes=drawn), *rest))


def with_changed_reflexes(genotype: Genotype, rng: Random, signals: Sequence[int]) -> Genotype:
    """A few weights of one layer change, in up to three of its genes."""
    if not has_reflexes(genotype):
        return with_random_reflexes(genotype, rng, signals)
    layer = rng.choice(("body", "nodes", "links"))
    share, step = rng.choice(_SHARES), rng.choice(_STEPS)
    field, kind = ("body_reflexes", "nodes") if layer == "body" else ("reflexes", layer)
    genes = list(getattr(genotype, kind))
    count = min(rng.randint(1, _MOST_GENES), len(genes))
    for i in [0] if layer == "body" else rng.sample(range(len(genes)), count):
        chosen = [k for k in signals if rng.random() < share] or [rng.choice(signals)]
        genes[i] = genes[i]._replace(
            **{field: _shaken(getattr(genes[i], field), chosen, step, rng)}
        )
    changed: dict[str, Any] = {kind: tuple(genes)}
    return genotype._replace(**changed)


def _shaken(weights: Weights, signals: Sequence[int], spread: float, rng: Random) -> Weights:
    changed = reflexes.filled(weights)
    for k in signals:
        moved = round(changed[k] + rng.gauss(0, spread), 2) + 0.0
        changed[k] = min(max(moved, -WEIGHT_LIMIT), WEIGHT_LIMIT)
    return reflexes.trimmed(changed)
