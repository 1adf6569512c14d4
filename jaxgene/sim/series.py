"""A series of fights between named creatures: the same seeded starts for each pair."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.games import starts as seeded
from jaxgene.games.roles import seat_of, warn_of_roles
from jaxgene.games.unplaced import Unplaced
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_FIGHTS, Settings
from jaxgene.sim.arena import Arena
from jaxgene.sim.model import Batch
from jaxgene.store.match_setup import ArenaUsed, resolve_match
from jaxgene.store.names import Named, SettingsLike

MAX_STARTS = 1_000_000


class Series(NamedTuple):
    creatures: list[Creature]
    pairs: np.ndarray  # [P, 2] indices of creatures
    starts: int
    seed: int
    any_bearing: bool
    settings: Settings
    arena: ArenaUsed
    flipped: Any = False  # [P] whether the first of the pair has the second of the game's roles

    @classmethod
    def of(
        cls,
        pairs: Iterable[Sequence[Named] | Named],
        starts: int,
        any_bearing: bool,
        seed: int,
        settings: SettingsLike,
        changes: dict[str, Any],
    ) -> Self:
        starts = whole_number("starts", starts, 1, MAX_STARTS)
        if not isinstance(pairs, Iterable) or isinstance(pairs, str):
            raise _not_pairs(pairs)
        seen: dict[object, tuple[int, Named]] = {}
        numbers, alone = [], []
        for pair in pairs:
            if isinstance(pair, Named):
                alone, pair = [pair], (pair, pair)
            elif not hasattr(pair, "__len__") or len(pair) != 2:
                raise _not_pairs(pair)
            for name in pair:
                key = str(name) if isinstance(name, str | Path) else id(name)
                numbers.append(seen.setdefault(key, (len(seen), name))[0])
            if len(numbers) // 2 * starts > MAX_FIGHTS:
                raise JaxgeneError(f"a batch holds at most {MAX_FIGHTS:,} fights. Split it up.")
        creatures, chosen, arena = resolve_match(
            [name for _, name in seen.values()], settings, changes
        )
        if alone and not chosen.rules.game.solo:
            raise _not_pairs(alone[0])
        indices = np.array(numbers, int).reshape(-1, 2)
        return cls(creatures, indices, starts, *seeded.checked(seed, any_bearing), chosen, arena)

    def in_roles(self, role: str | None) -> Self:
        """The first of each pair has that `role`, or else as `seat_of` chooses."""
        game = self.settings.rules.game
        if not (game.roles or role):
            return self
        pairs = [[self.creatures[i] for i in pair] for pair in self.pairs.tolist()]
        flipped = [bool(seat_of(first, game, role, second)) for first, second in pairs]
        seated = (pair[:: 1 - 2 * own] for pair, own in zip(pairs, flipped, strict=True))
        warn_of_roles(() if role else seated, game)
        return self._replace(flipped=np.array(flipped, bool))

    def as_listed(self) -> Self:
        """For arrays that users index by side, in which the first of a pair has the first role."""
        pairs = ([self.creatures[i] for i in pair] for pair in self.pairs)
        warn_of_roles(pairs, self.settings.rules.game)
        return self

    def without_races(self) -> Self:
        """Refuses pairs in a game for one, in which a row has only one creature's results."""
        if self.settings.rules.game.solo and (self.pairs[:, 0] != self.pairs[:, 1]).any():
            raise JaxgeneError(
                f"{self.settings.arena.game} has no opponent. Give creatures in place of pairs, "
                "as [a, b, c]."
            )
        return self

    @property
    def swapped(self) -> np.ndarray:
        """[F] whether the first of the pair takes seat 1."""
        odd = np.arange(self.starts) % 2 == 1
        flipped = np.broadcast_to(self.flipped, len(self.pairs))[:, None]
        return (flipped ^ (odd & self.settings.rules.game.alternates)).ravel()

    def unplaced(self, arena: Arena, rows: Any = slice(None)) -> Unplaced:
        """Those of its fights, whose creatures must be admitted to the arena."""
        rules, bodies = arena.rules, list(map(packed, self.creatures))
        how = self.starts, self.seed, rules.arena.spread, self.any_bearing, rules.game.alternates
        pairs = np.where(np.reshape(self.flipped, (-1, 1)), self.pairs[:, ::-1], self.pairs)
        seats, starts = (part[rows] for part in seeded.series(pairs, *how))
        arena.admit([self.creatures[i] for i in np.unique(seats).tolist()])
        return Unplaced(bodies, seats, starts)

    def placed(self, arena: Arena, rows: Any = slice(None)) -> Batch:
        """The same, with the first of each pair as the first side."""
        fights = self.unplaced(arena, rows)
        return arena.place(fights.creatures, fights.seats, fights.starts).by_pair(
            self.swapped[rows]
        )


def _not_pairs(given: object) -> JaxgeneError:
    return JaxgeneError(f"give pairs of creatures, as [(a, b), (a, c)], not {given!r:.60}.")
