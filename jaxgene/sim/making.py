"""Making a `Model` and its first `Data` from creatures and settings."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.schema import spelling
from jaxgene.settings.origins import RULE_NAMES
from jaxgene.sim import blocks
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.series import Series
from jaxgene.sim.stepping import advance
from jaxgene.sim.types import Data, Model, Shape
from jaxgene.store.names import Named, SettingsLike

_PER_FIGHT = {spelling(k): k for k in RULE_NAMES if k not in ("physics", "game", "randomise")}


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
    listed = {_PER_FIGHT[spelling(k)]: np.asarray(values).tolist() for k, values in varied.items()}
    vars(model)["arena"] = dataclasses.replace(series.arena, rules=series.arena.rules | listed)
    return model, advance(model, None, ticks=0)


@jax_defaults()
def model_of(series: Series, backend: Choice, **varied: list[Any]) -> Model:
    """`varied` are the settings that have a value for each fight."""
    count = len(series.as_listed().without_races().swapped)
    for creature in series.creatures:
        if creature.policy:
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
    batches = []
    for own in rows.values():
        rules = series.settings.changed(**{k: values[own[0]] for k, values in varied.items()}).rules
        batches.append(series.placed(arena := open_arena(rules, backend), own))
    shape = Shape(count, *np.max([batch.shape for batch in batches], axis=0)[1:].tolist())
    model = blocks.zeros(Model, shape, arena.backend.engine).replace(definition=rules.game)
    for own, batch in zip(rows.values(), batches, strict=True):
        blocks.fill(model, batch.unshared(), own)
    return jax.tree.map(jnp.asarray, model)
