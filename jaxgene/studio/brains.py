"""The route that finds reflexes for a body. Each request is one generation, and the page keeps the
best from one to the next, so there is nothing here to stop or to clean up."""

import dataclasses
from random import Random
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from jaxgene.api.fighting import fight_many
from jaxgene.genome import reflexes
from jaxgene.genome.creature import Creature
from jaxgene.genome.reflex_genes import has_reflexes, with_changed_reflexes
from jaxgene.studio import fights
from jaxgene.studio.folder import Folder

_MUTANTS, _KEPT, _STARTS, _FINAL_STARTS = 32, 4, 2, 12
_SOONER = 0.01  # of a win's score, for each second


def brain(
    folder: Folder,
    match: fights.Match,
    generation: Annotated[int, Field(ge=0, lt=2**31)],
    parents: Annotated[list[dict[str, Any]], Field(max_length=_KEPT)],
) -> dict[str, Any]:
    """For the first creature of the `match`. Gives the next `parents`, best first, and how the best
    does from starts that are the same in every generation."""
    (drawn, opponent), settings, _ = match.meeting(folder)
    fights.check_length(settings, _MUTANTS * _STARTS + 2 * _KEPT * _FINAL_STARTS)
    drawn, rng, solo = folder.creature(match.a), Random(generation), settings.rules.game.solo
    bare = drawn.genotype.without_brain()
    kept = [folder.creature(parent).genotype for parent in parents]
    kept = kept or [drawn.genotype] * has_reflexes(drawn.genotype)
    signals, stock = reflexes.offered(settings.arena.sensors), [*kept, bare]
    mutants = [with_changed_reflexes(rng.choice(stock), rng, signals) for _ in range(_MUTANTS)]

    def best(genotypes: list[Any], starts: int, seed: int) -> list[tuple[float, Creature, float]]:
        field = [dataclasses.replace(drawn, genotype=genotype) for genotype in genotypes]
        pairs = [(own, opponent)[: 2 - solo] for own in field]
        rules = settings.model_copy(update={"body": drawn.body}) if solo else None
        with fights.turn:
            table = fight_many(
                pairs, starts, any_bearing=True, seed=seed, settings=rules, **match.changes
            )
        won, score = table["winner"] == 0, table["fitness_a"] - table["fitness_b"] / 2 * (not solo)
        score = score - won * abs(score) * _SOONER * np.minimum(table["seconds"], 20)
        means, shares = (np.reshape(x, (-1, starts)).mean(axis=1).tolist() for x in (score, won))
        return sorted(zip(means, field, shares, strict=True), key=lambda own: -own[0])[:_KEPT]

    rising = [own.genotype for _, own, _ in best(mutants, _STARTS, generation + 1)]
    ranked = best(kept + rising, _FINAL_STARTS, 0)
    return {
        "parents": [own.to_dict() for _, own, _ in ranked],
        "fights": _MUTANTS * _STARTS + len(kept + rising) * _FINAL_STARTS,
        "record": f"scores {ranked[0][0]:.1f} {settings.rules.game.unit}"
        if solo
        else f"wins {ranked[0][2]:.0%} of its fights from any bearing",
    }
