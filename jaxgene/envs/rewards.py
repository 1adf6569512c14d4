"""What a step earns, and how an episode ends."""

from typing import Any, NamedTuple

import numpy as np

from jaxgene.games.combat import COMBAT
from jaxgene.games.game import MAX_FITNESS
from jaxgene.sim.stepping import standing
from jaxgene.sim.types import Data, Model

WIN_REWARD = 10.0


class Ending(NamedTuple):
    """All false until the fight is over, and unchanged from then on."""

    terminated: Any  # it was decided, or the physics broke
    truncated: Any  # its time ran out, undecided
    won: Any  # [2]
    lost: Any  # [2], which is also to break the physics


class Standing(NamedTuple):
    """As much as the next step's reward needs of this one."""

    score: Any  # [2]
    done: Any


def of_step(
    model: Model, after: Data, xp: Any, before: Standing | None = None
) -> tuple[Ending, Any, Standing]:
    """Also gives each side's reward [..., 2] since `before`. `xp` is NumPy, or JAX's.

    Progress is the rise in the score that the game would give if the fight ended now. Combat's
    score ignores a retreat, so there it is the fall in the distance to go.
    """
    game = model.definition
    if xp is np and game is COMBAT and before and not after.done.any():
        # Most steps end no fight, and to judge them all would take a tenth of the time.
        score, ends = -after.stats.reach, np.zeros((2, len(after.done)), bool)
        going = Ending(*ends, *np.zeros((2, *score.shape), bool))
        return going, score - before.score, Standing(score, after.done.copy())
    now = standing(model, after, xp)
    won = now["winner"][..., None] == np.arange(2)
    lost = won[..., ::-1] | after.stats.broken | after.stats.conceded
    truncated = after.done & ~(lost[..., 0] | lost[..., 1]) & (after.steps >= model.game.max_steps)
    score = -after.stats.reach if game is COMBAT else now["fitness"]
    before = before or Standing(score, after.done)
    scale = WIN_REWARD / MAX_FITNESS if game.unit == "points" and game is not COMBAT else 1.0
    progress = scale * (score - before.score)
    prize = WIN_REWARD * (won.astype(np.float32) - lost) * ~before.done[..., None]
    reward = xp.where(xp.isfinite(progress), progress, 0) + prize
    ending = Ending(after.done & ~truncated, truncated, won, lost)
    return ending, reward, Standing(score, xp.array(after.done))
