"""The two species of a game whose sides have different roles, such as predator and prey."""

import numpy as np

from jaxgene.settings import Settings
from jaxgene.settings.selection import SPECIES_LIMITS


def groups(settings: Settings) -> list[np.ndarray]:
    """The members of each island or species."""
    count = len(settings.rules.game.roles) or settings.selection.group_count
    return np.array_split(np.arange(settings.population), count)


def labels(settings: Settings) -> list[str] | None:
    """Each member's role, in a game that has roles."""
    roles = settings.rules.game.roles
    return [role for role, own in zip(roles, groups(settings), strict=False) for _ in own] or None


def limited(settings: Settings, role: str) -> Settings:
    """With that species' own limits. They only forbid bodies, so its creatures grow as they would
    under the run's bounds."""
    roles = settings.rules.game.roles
    if role not in roles:
        raise ValueError(f"there is no species {role!r}. The game has {', '.join(roles) or 'none'}")
    limits = {
        bound: min(own, getattr(settings.body, bound) or own)
        for bound, name in SPECIES_LIMITS[roles.index(role)].items()
        if (own := getattr(settings.selection, name))
    }
    return settings.model_copy(update={"body": settings.body.model_copy(update=limits)})
