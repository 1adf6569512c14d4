"""What a step earns, and how an episode ends."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxgene.games.combat import COMBAT
from jaxgene.games.game import MAX_FITNESS
from jaxgene.sim.stepping import results
from jaxgene.sim.types import Data, Model

WIN_REWARD = 10.0


class Ending(NamedTuple):
    """All false until the fight is over, and unchanged from then on."""

    terminated: Array  # it was decided, or the physics broke
    truncated: Array  # its time ran out, undecided
    won: Array  # [2]
    lost: Array  # [2], which is also to break the physics


def of_step(model: Model, before: Data, after: Data) -> tuple[Ending, Array]:
    """Also gives each side's reward [2]."""
    won = results(model, after)["winner"] == jnp.arange(2)
    lost = won[::-1] | after.stats.broken | after.stats.conceded
    truncated = after.done & ~lost.any() & (after.steps >= model.game.max_steps)
    prize = WIN_REWARD * (won.astype(jnp.float32) - lost) * ~before.done
    reward = _progress(model, after) - _progress(model, before)
    reward = jnp.where(jnp.isfinite(reward), reward, 0) + prize
    return Ending(after.done & ~truncated, truncated, won, lost), reward


def _progress(model: Model, data: Data) -> Array:
    """[2] the score that the game would give if the fight ended now. Points are scaled so that full
    marks are worth a win. Combat's score ignores a retreat, so there it is the distance to go."""
    if model.definition is COMBAT:
        return -data.stats.reach
    columns = results(model, data)
    scale = WIN_REWARD / MAX_FITNESS if model.definition.unit == "points" else 1.0
    return scale * jnp.stack([columns["fitness_a"], columns["fitness_b"]])
