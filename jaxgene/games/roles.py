"""Which side a creature takes in a game whose sides differ."""

import logging
from collections.abc import Iterable, Sequence

from jaxgene.core.errors import JaxgeneError, one_line, suggest
from jaxgene.core.schema import spelling
from jaxgene.games.game import Game
from jaxgene.genome.creature import Creature

log = logging.getLogger(__name__)


def evolved_seat(creature: Creature, game: Game) -> int | None:
    roles = list(map(spelling, game.roles))
    own = spelling((creature.origin and creature.origin.species) or "")
    return roles.index(own) if own in roles else None


def seat_of(creature: Creature, game: Game, role: str | None = None, *opponents: Creature) -> int:
    """That of `role`; or else of the role that it evolved for; or else the one that its opponents
    leave to it; or else the first."""
    roles = list(map(spelling, game.roles))
    if role is None:
        theirs = {evolved_seat(opponent, game) for opponent in opponents} - {None}
        return int(theirs == {0}) if (own := evolved_seat(creature, game)) is None else own
    if spelling(str(role)) not in roles:
        advice = (
            suggest(str(role), game.roles) if roles else "Its sides are alike, so leave it out."
        )
        raise JaxgeneError(f"{game.name} has no role {role!r:.60}. {advice}")
    return roles.index(spelling(role))


def warn_of_roles(seated: Iterable[Sequence[Creature]], game: Game) -> None:
    """Name the first creature that does not take the role that it evolved for."""
    for pair in seated if game.roles else ():
        for seat, creature in enumerate(pair):
            if evolved_seat(creature, game) == 1 - seat:
                log.warning(
                    "%s evolved as the %s, but plays the %s here.",
                    *(one_line(creature.name), game.roles[1 - seat], game.roles[seat]),
                )
                return
