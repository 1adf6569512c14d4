"""How a learned controller does on new starts, beside the brain that its body came with."""

from pathlib import Path
from typing import Any

from jaxgene.api.fighting import fight
from jaxgene.core import files
from jaxgene.genome.creature import Creature
from jaxgene.learning.folder import read_plan
from jaxgene.sim.engines import Choice
from jaxgene.store.agents import fighter_from
from jaxgene.store.learned import LearnedLayout
from jaxgene.store.match_setup import resolve_match


def trial(path: str | Path, starts: int, backend: Choice = "auto") -> list[dict[str, Any]]:
    """A row for each opponent. After self-play alone, that is the body with its own brain."""
    layout = LearnedLayout(files.resolved(path))
    plan, agent = read_plan(layout), layout.read_agent()
    body, *opponents = map(fighter_from, (plan.body, *plan.opponents))
    settings = resolve_match([body], None, {}).settings
    game, options = settings.rules.game, plan.options
    side = game.roles.index(options.role) if options.role else 0

    def score(fighter: Creature, opponent: Creature | None) -> dict[str, Any]:
        a, b = (opponent, fighter) if side and opponent else (fighter, opponent)
        how: Any = {"any_bearing": options.any_bearing, "settings": settings, "backend": backend}
        found = fight(a, b, starts=starts, **how)
        wins, losses = (found.losses, found.wins) if side else (found.wins, found.losses)
        fitness = found.opponent_mean_fitness if side else found.mean_fitness
        return {
            "wins": wins,
            "losses": losses,
            "draws": found.draws,
            "invalid": found.invalid,
            "mean_fitness": fitness,
        }

    rivals: list[Any] = [None] if game.solo else opponents or [body]
    return [
        {
            "opponent": other and other.name,
            "learned": score(agent, other),
            "own_brain": score(body, other),
        }
        for other in rivals
    ]
