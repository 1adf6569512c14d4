"""A series of fights between named creatures: the same seeded starts for each pair."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.games import starts as seeded
from jaxgene.games.bouts import Bouts
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_FIGHTS, Settings
from jaxgene.store.meeting import ArenaUsed, gather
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

    @classmethod
    def of(
        cls,
        pairs: Iterable[Sequence[Named]],
        starts: int,
        any_bearing: bool,
        seed: int,
        settings: SettingsLike,
        changes: dict[str, Any],
    ) -> Self:
        starts = whole_number("starts", starts, 1, MAX_STARTS)
        if not isinstance(pairs, Iterable):
            raise JaxgeneError(f"give pairs of creatures, as [(a, b), (a, c)], not {pairs!r:.60}.")
        seen: dict[object, tuple[int, Named]] = {}
        numbers = []
        for pair in pairs:
            if isinstance(pair, Named) or not hasattr(pair, "__len__") or len(pair) != 2:
                raise JaxgeneError(
                    f"give pairs of creatures, as [(a, b), (a, c)], not {pair!r:.60}."
                )
            for name in pair:
                key = str(name) if isinstance(name, str | Path) else id(name)
                numbers.append(seen.setdefault(key, (len(seen), name))[0])
            if len(numbers) // 2 * starts > MAX_FIGHTS:
                raise JaxgeneError(f"a batch holds at most {MAX_FIGHTS:,} fights. Split it up.")
        creatures, chosen, arena = gather([name for _, name in seen.values()], settings, changes)
        indices = np.array(numbers, int).reshape(-1, 2)
        return cls(creatures, indices, starts, *seeded.checked(seed, any_bearing), chosen, arena)

    @property
    def swapped(self) -> np.ndarray:
        """[F] whether the first of the pair takes seat 1."""
        return np.tile(np.arange(self.starts) % 2 == 1, len(self.pairs))

    def bouts(self, jitter: float) -> Bouts:
        drawn = seeded.series(self.pairs, self.starts, self.seed, jitter, self.any_bearing)
        return Bouts([packed(creature) for creature in self.creatures], *drawn)
