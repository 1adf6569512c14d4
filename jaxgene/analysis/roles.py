"""Which side a creature takes in a game whose sides differ."""

from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.core.schema import spelling
from jaxgene.games import Game
from jaxgene.genome.creature import Creature


def seat_of(creature: Creature, game: Game, role: str | None = None) -> int:
    """That of `role`; or else of the role that it evolved for; or else the first."""
    roles = list(map(spelling, game.roles))
    if role is None:
        own = spelling((creature.origin and creature.origin.species) or "")
        return roles.index(own) if own in roles else 0
    if spelling(str(role)) not in roles:
        advice = (
            suggest(str(role), game.roles) if roles else "Its sides are alike, so leave it out."
        )
        raise JaxgeneError(f"{game.name} has no role {role!r:.60}. {advice}")
    return roles.index(spelling(role))
