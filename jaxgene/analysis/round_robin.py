"""Everyone against everyone, and the standings."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from jaxgene.analysis import ratings
from jaxgene.games import starts as seeded
from jaxgene.games.outcomes import Table, pair_columns
from jaxgene.phenotype.pack import packed
from jaxgene.sim.arena import Arena
from jaxgene.sim.recording import Recording
from jaxgene.store.entries import Entry
from jaxgene.store.meeting import ArenaUsed
from jaxgene.store.replays import record_creatures


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RoundRobin:
    """Entries are in the order of the standings, best first."""

    standings: list[dict[str, Any]]
    skipped: list[dict[str, str]]
    starts: int
    wins: np.ndarray  # [i, j] fights that i won against j
    fights: Table  # as `fight_many` gives, with `a` and `b` as places in the standings
    entries: list[Entry]
    arena: ArenaUsed
    simulator: Arena

    @classmethod
    def hold(
        cls,
        arena: Arena,
        used: ArenaUsed,
        entries: Sequence[Entry],
        skipped: list[dict[str, str]],
        starts: int,
        seed: int,
        any_bearing: bool,
    ) -> Self:
        count, pairs = len(entries), ratings.all_pairs(len(entries))
        seats, drawn = seeded.series(pairs, starts, seed, arena.rules.arena.jitter, any_bearing)
        outcomes = arena.fight([packed(entry.creature) for entry in entries], seats, drawn)
        fights = pair_columns(outcomes, starts, seats[:, 0] > seats[:, 1])
        wins, forfeits = np.zeros((count, count), int), np.zeros(count, int)
        for own, other in ("ab", "ba"):
            np.add.at(wins, (fights[own], fights[other]), _won(fights, own))
            np.add.at(forfeits, fights[own], fights[f"broken_{own}"])
        won, lost = wins.sum(axis=1), wins.sum(axis=0)
        drawn = starts * (count - 1) - won - lost
        elo, error = ratings.ratings(wins, starts)
        merit = list(zip((won - lost).tolist(), won.tolist(), strict=True))  # points, then wins
        order = sorted(range(count), key=merit.__getitem__, reverse=True)
        standings = [
            {
                "rank": 1 + sum(other > merit[i] for other in merit),
                "name": entries[i].name,
                "source": entries[i].source,
                "wins": int(won[i]),
                "draws": int(drawn[i]),
                "losses": int(lost[i]),
                "invalid": int(forfeits[i]),
                "points": float(won[i] + drawn[i] / 2),
                "rating": round(elo[i]),
                "rating_error": round(error[i]),
            }
            for i in order
        ]
        place = np.argsort(order)
        fights |= {"a": place[fights["a"]], "b": place[fights["b"]]}
        table, ranked = wins[np.ix_(order, order)], [entries[i] for i in order]
        return cls(standings, skipped, starts, table, fights, ranked, used, arena)

    def typical_fight(self, i: int, j: int) -> Recording:
        """The first win of whichever of the two won more, or else their first fight."""
        table = self.fights
        rows = np.flatnonzero((table["a"] + table["b"] == i + j) & np.isin(table["a"], (i, j)))
        own = {name: column[rows] for name, column in table.items()}
        k = max(_won(own, "a"), _won(own, "b"), key=sum).argmax()
        swapped, turns = bool(own["swapped"][k]), [own["turn_a"][k], own["turn_b"][k]]
        start = np.array([*(turns[::-1] if swapped else turns), own["offset"][k]])
        pair = [self.entries[n] for n in (i, j)]
        creatures = [dataclasses.replace(entry.creature, name=entry.name) for entry in pair]
        return record_creatures(self.simulator, creatures, start, swapped == (own["a"][k] == i))


def _won(fights: Table, side: str) -> np.ndarray:
    """Breaking the physics loses the fight, or it would be a way out of a defeat."""
    forfeited = fights["broken_b" if side == "a" else "broken_a"] & ~fights[f"broken_{side}"]
    return (fights["winner"] == "ab".index(side)) | forfeited
