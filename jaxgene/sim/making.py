"""Making a `Model` and its first `Data` from creatures and settings."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.schema import spelling
from jaxgene.settings.origins import RULE_NAMES
from jaxgene.settings.rules import ArenaSettings
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.batch import Batch
from jaxgene.sim.build import build
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.options import own_options
from jaxgene.sim.stepping import advance
from jaxgene.sim.types import Data, Model
from jaxgene.store.agents import Agent
from jaxgene.store.names import Named, SettingsLike
from jaxgene.store.series import Series

_PER_FIGHT = set(map(spelling, (*WorldSettings.model_fields, *ArenaSettings.model_fields)))
_PER_FIGHT -= {"game", "randomise"}


def make(
    pairs: Iterable[Sequence[Named] | Named],
    starts: int = 1,
    seed: int = 0,
    *,
    any_bearing: bool = False,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> tuple[Model, Data]:
    """The `Model` and first `Data` of some fights, with the bodies at rest and in place. They are
    the fights of `jaxgene.fight_many`, row for row. `model.arena` says whose arena they use.

        model, data = jaxgene.sim.make([("buggy", "worm")], starts=2, friction=[0.5, 1.0])

    Args:
        pairs, starts, seed, any_bearing, settings, backend: As in `fight_many`.
        changes: Single settings. A number or a flag of the world or the arena may be a list, with
            one value for each fight.
    """
    varied = {
        name: list(values if isinstance(values, list | tuple) else np.asarray(values))
        for name, values in changes.items()
        if spelling(name) in _PER_FIGHT
        and (isinstance(values, list | tuple) or np.ndim(values) > 0)
    }
    first = {name: values[0] for name, values in varied.items() if values}
    series = Series.of(pairs, starts, any_bearing, seed, settings, changes | first)
    model = model_of(series, backend, **varied)
    proper = {spelling(name): name for name in RULE_NAMES}
    listed = {proper[spelling(k)]: np.asarray(values).tolist() for k, values in varied.items()}
    vars(model)["arena"] = dataclasses.replace(series.arena, rules=series.arena.rules | listed)
    return model, advance(model, None, ticks=0)


@own_options()
def model_of(series: Series, backend: Choice, **varied: list[Any]) -> Model:
    """`varied` are the settings that have a value for each fight."""
    count = len(series.without_races().swapped)
    for creature in series.creatures:
        if isinstance(creature, Agent):
            raise JaxgeneError(
                f"{creature.name} is an agent, and a Model holds no policy. Give its `creature`, "
                "and pass the policy's actions to jaxgene.sim.advance."
            )
    if not count:
        raise JaxgeneError("there are no fights to make. Give one pair at least.")
    for name, values in varied.items():
        if len(values) != count:
            raise JaxgeneError(
                f"{name} has {len(values)} values for {count} fights. Give one value, or one for "
                "each start of each pair."
            )
    # A body settles otherwise in each world, so the rows of each are placed apart.
    rows: dict[str, list[int]] = {}
    for row in range(count):
        rows.setdefault(repr([values[row] for values in varied.values()]), []).append(row)
    bouts_at, batches = functools.cache(series.bouts), []
    for own in rows.values():
        rules = series.settings.changed(**{k: values[own[0]] for k, values in varied.items()}).rules
        arena, bouts = open_arena(rules, backend), bouts_at(rules.arena.spread)
        batches.append(arena.place(bouts.creatures, bouts.seats[own], bouts.starts[own]))
    batch = Batch.joined(batches).only(np.argsort(np.concatenate(list(rows.values()))))
    return jax.tree.map(jnp.asarray, build(batch.by_pair(series.swapped), arena.backend.engine))
