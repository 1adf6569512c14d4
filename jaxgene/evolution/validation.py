"""Checking what a strategy gives. A check raises `ValueError` with the mend."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np

from jaxgene.evolution import logged
from jaxgene.evolution.births import identity
from jaxgene.evolution.snapshot import AGENT
from jaxgene.evolution.strategy import CELL, Fights, Generation
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.limits import weigh_in
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_POPULATION, Settings
from jaxgene.settings.rules import Rules


def fights(wanted: Any, room: int, rules: Rules) -> Fights:
    """What `ask` gave, with its pairs and its physics as arrays."""
    if not isinstance(wanted, Fights):
        raise ValueError(f"ask must give Fights(creatures, pairs), not a {type(wanted).__name__}")
    creatures, pairs = _creatures(wanted.creatures, "ask"), np.array(wanted.pairs)
    if not pairs.size:
        raise ValueError("ask gave no fights. Give one at least")
    if rules.game.solo and pairs.ndim == 1:
        pairs = np.column_stack([pairs, pairs])
    shaped = pairs.ndim == 2 and pairs.shape[1] == 2 and pairs.dtype.kind in "iu"
    if not (shaped and pairs.min() >= 0 and pairs.max() < len(creatures)):
        raise ValueError(f"ask must give [fights, 2] indices from 0 to {len(creatures) - 1}")
    if rules.game.solo and (pairs[:, 0] != pairs[:, 1]).any():
        raise ValueError(f"{rules.game.name} has no opponent. Give one index in place of each pair")
    if not (isinstance(wanted.starts, int | np.integer) and wanted.starts > 0):
        raise ValueError(f"starts must be a whole number above 0, not {wanted.starts!r:.60}")
    if len(pairs) * int(wanted.starts) > room:
        raise ValueError(f"ask is over a generation's limit, which has room for {room:,} fights")
    physics = None if wanted.physics is None else _physics(wanted.physics, len(pairs), rules)
    return Fights(creatures, pairs.astype(int), int(wanted.starts), physics)


def _physics(given: Any, count: int, rules: Rules) -> dict[str, np.ndarray]:
    try:
        physics = {k: np.broadcast_to(np.array(v, float), count) for k, v in dict(given).items()}
    except (TypeError, ValueError):
        raise ValueError(
            f"physics must give each setting a number, or {count} with one for each pair, such as "
            "{'friction': 0.5}"
        ) from None
    rules.check_physics(physics)
    return physics


def scores(given: Any, count: int) -> np.ndarray:
    """What `tell` left in `turn.scores`, for so many fights."""
    found = np.asarray(given)
    if found.shape != (count, 2) or found.dtype.kind not in "biuf":
        raise ValueError(f"turn.scores must be numbers of shape {(count, 2)}, in the pairs' order")
    return found.astype(float)


def generation(ended: Generation, settings: Settings, weighed: Container[int]) -> Generation:
    """What `tell` gave, with its fitness as an array, and its champions as a list. Those whose
    `identity` is among the `weighed` are known to be within the weight class."""
    population, fitness = _creatures(ended.population, "a Generation"), ended.fitness
    if not 1 <= len(population) <= MAX_POPULATION:
        raise ValueError(f"a population must have from 1 to {MAX_POPULATION:,} creatures")
    for creature in population:
        if creature.policy:
            raise ValueError(AGENT.format(creature.name))
        if identity(creature) not in weighed:
            weigh_in(creature, settings.body.max_mass, settings.world.density)
        # The history holds genotypes, which grow under the run's own bounds when they are read.
        if creature.body is not settings.body and creature.body != settings.body:
            bound = Creature(creature.genotype, creature.name, body=settings.body)
            if packed(bound).digest != packed(creature).digest:
                raise ValueError(
                    f"{creature.name} has radii outside the run's min_radius and max_radius"
                )
    roles, champions = settings.rules.game.roles, [ended.champion] * (ended.champion is not None)
    if roles and np.asarray(ended.champion).shape == (2,):
        champions = list(ended.champion)  # type: ignore[arg-type]
    if not all(isinstance(k, int | np.integer) and 0 <= k < len(population) for k in champions):
        raise ValueError(f"the champion must be an index from 0 to {len(population) - 1}")
    species = None if ended.species is None else list(ended.species)
    if species is not None and (len(species) != len(population) or set(species) != set(roles)):
        raise ValueError(
            f"species must give each of the {len(population)} one of the game's roles "
            f"({', '.join(roles) or 'it has none'}), and use them all"
        )
    if fitness is not None:
        fitness = np.asarray(fitness)
        numbers = fitness.shape == (len(population),) and fitness.dtype.kind in "biuf"
        if not numbers or (abs(fitness.astype(float)) > np.finfo(np.float32).max).any():
            raise ValueError(f"fitness must be {len(population)} finite numbers, or NaN for none")
        fitness = fitness.astype(float)
    cells = None if ended.cells is None else _cells(list(ended.cells), len(population))
    columns = _logged(ended.columns, "columns", (len(population),), roles)
    metrics = _logged(ended.metrics, "metrics", (), roles)
    for name in {f"{kind}_{own}" for own in columns for kind in ("mean", "champion")} & {*metrics}:
        raise ValueError(f"the metric {name} is made from a column. Leave it out")
    return Generation(ended.state, population, champions, fitness, cells, species, columns, metrics)  # type: ignore[arg-type]


def _logged(
    given: Any, what: str, shape: tuple[int, ...], roles: tuple[str, ...]
) -> dict[str, Any]:
    if not isinstance(given, Mapping | None) or len(given or ()) > 100:
        raise ValueError(f"{what} must be a dict of up to 100 names")
    found = {name: np.array(value) for name, value in (given or {}).items()}
    for name, value in found.items():
        if not (isinstance(name, str) and logged.is_own(name, roles)):
            raise ValueError(
                f"{what} cannot have the name {name!r:.60}. Choose one of letters, digits and _ "
                "that is not built in"
            )
        sound = value.shape == shape and value.dtype.kind in "biuf" and not np.isinf(value).any()
        if not sound or (not shape and np.isnan(value)):
            wanted = f"{shape[0]} numbers, or NaN for none" if shape else "a finite number"
            raise ValueError(f"{name} in {what} must be {wanted}")
    return found


def _cells(given: list[Any], size: int) -> list[str]:
    held = [name for name in given if name != ""]
    named = all(isinstance(name, str) and re.fullmatch(CELL, name) for name in held)
    if len(given) != size or not named or len(set(held)) < len(held):
        raise ValueError(f"cells must be {size} different names such as 'c7', or '' for none")
    return given


def _creatures(given: Any, giver: str) -> list[Creature]:
    creatures = list(given) if isinstance(given, Iterable) else [given]
    for creature in creatures:
        if not isinstance(creature, Creature):
            raise ValueError(
                f"{giver} holds a {type(creature).__name__} in place of a creature. Use a "
                "Creature, such as jaxgene.load gives"
            )
    return creatures
