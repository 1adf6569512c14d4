"""Everyone against everyone, and the standings."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from jaxgene.analysis import attackers, matches, ratings
from jaxgene.analysis.entries import Entry, Field
from jaxgene.analysis.matches import distinct_starts
from jaxgene.core.errors import JaxgeneError, one_line
from jaxgene.games import COMBAT
from jaxgene.games import starts as seeded
from jaxgene.games.game import level_of
from jaxgene.games.outcomes import Table, both, by_pair, pair_columns
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.sim.arena import Arena
from jaxgene.sim.recording import Recording
from jaxgene.store.match_setup import ArenaUsed

_MOST_NAMED = 5


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RoundRobin:
    """Entries are in the order of the standings, best first."""

    standings: list[dict[str, Any]]  # a row for each entry, best first
    skipped: list[dict[str, str]]  # the files that could not enter, each with the reason
    starts: int  # how many different fights each two entries had
    wins: np.ndarray  # [i, j] fights that i won against j
    tie_breaks: np.ndarray  # [i, j] their draws that i won under sudden death
    fights: Table  # as `fight_many` gives, with `a` and `b` as places in the standings
    entries: list[Entry]  # in the order of the standings
    arena: ArenaUsed  # which settings were used
    simulator: Arena

    @classmethod
    def hold(cls, arena: Arena, field: Field, starts: int, seed: int, any_bearing: bool) -> Self:
        entries, jitter = field.entries, arena.rules.arena.spread
        count, bodies = len(entries), [packed(entry.creature) for entry in entries]
        starts = distinct_starts(starts, jitter, any_bearing)
        game = arena.rules.game
        if game.roles and starts % 2:
            raise JaxgeneError(
                f"in {arena.rules.arena.game} the entries take turns as {' and '.join(game.roles)}"
                ". Give an even number of starts."
            )
        pairs, each = ratings.all_pairs(count), starts * (count - 1)
        seats, drawn = seeded.series(pairs, starts, seed, jitter, any_bearing)

        def fight(where: Arena, players: Sequence[Phenotype], rows: Any) -> np.ndarray:
            return matches.fight(where, players, seats[rows], drawn[rows], seats[rows].min(axis=1))

        outcomes, swapped = fight(arena, bodies, slice(None)), seats[:, 0] > seats[:, 1]
        tie_break = _tie_breaks(arena, bodies, outcomes, fight)
        fights = pair_columns(by_pair(outcomes, swapped), starts, swapped) | {
            "tie_break": tie_break
        }
        own = None, tie_break[:, None] == (0, 1), outcomes["broken"], outcomes["fitness"]
        wins, tie_breaks, *sums = (matches.table(outcomes, count, values) for values in own)
        forfeits, fitness = (values.sum(axis=1) for values in sums)
        attacks = _attackers(arena, bodies, outcomes, any_bearing, fight)
        won, lost, decided = wins.sum(axis=1), wins.sum(axis=0), wins + tie_breaks
        points = (each + decided.sum(axis=1) - decided.sum(axis=0)) / 2
        elo, error = ratings.ratings(decided, starts)
        criteria = (-forfeits, fitness / each) if game.solo else (attacks, points, won)
        merit = list(zip(*(values.tolist() for values in criteria), strict=True))
        order = sorted(range(count), key=merit.__getitem__, reverse=True)
        to_beat = [(*own[:-1], own[-1] + level_of(game.unit) * game.solo) for own in merit]
        standings = [
            {
                "rank": 1 + sum(other > to_beat[i] for other in merit),
                "name": entries[i].name,
                "source": entries[i].source,
                "attacks": bool(attacks[i]),
                "wins": int(won[i]),
                "draws": int(each - won[i] - lost[i]),
                "losses": int(lost[i]),
                "invalid": int(forfeits[i]),
                "tie_breaks_won": int(tie_breaks[i].sum()),
                "tie_breaks_lost": int(tie_breaks[:, i].sum()),
                "points": float(points[i]),
                "mean_fitness": float(fitness[i] / each),
                "rating": round(elo[i]),
                "rating_error": round(error[i]),
            }
            for i in order
        ]
        place, ranked = np.argsort(order), [entries[i] for i in order]
        fights |= {"a": place[fights["a"]], "b": place[fights["b"]]}
        wins, tie_breaks = (table[np.ix_(order, order)] for table in (wins, tie_breaks))
        return cls(
            standings, field.skipped, starts, wins, tie_breaks, fights, ranked, field.arena, arena
        )

    @property
    def ranking(self) -> list[str]:
        """Sentences that say who won, and what decided the ranks."""
        game = self.simulator.rules.game
        if game.solo:
            best = self.standings[0]
            leads = "shares first place" if self.standings[1]["rank"] == 1 else "wins"
            mean = f"{best['mean_fitness']:.1f} {game.unit}"
            return [
                f"{one_line(best['name'])} {leads}, with a mean of {mean}.",
                "Each entry plays alone from the same starts, and they are ranked by their mean "
                "score. Those that break the physics come last. A win is a start from which one "
                "scored more than another.",
            ]
        if game is not COMBAT:
            turns = [f"The entries take turns as {' and '.join(game.roles)}."] * bool(game.roles)
            return [
                _winner(self.standings),
                game.wins,
                *turns,
                "A win is one point, and a draw a half.",
            ]
        draws = sum(row["draws"] for row in self.standings) // 2
        idle = [one_line(row["name"]) for row in self.standings if not row["attacks"]]
        listed = ", ".join(idle[:_MOST_NAMED]) + ", and more" * (len(idle) > _MOST_NAMED)
        return [
            _winner(self.standings),
            "A win is one point. A draw is fought again under sudden death, in which each root's "
            f"target grows from {_sudden_death_from(self.simulator):g} s on; its winner takes the "
            f"point, or else each takes a half. That decided {self.tie_breaks.sum()} of {draws} "
            "draws.",
            *[f"Entries that never attack rank below all that do: {listed}."] * bool(idle),
        ]

    def typical_fights(self, pairs: Sequence[tuple[int, int]]) -> Iterator[Recording]:
        """For each two places in the standings: the first win of whichever took more points, under
        sudden death if it has no other, or else their first fight. In a game for one it is the
        first's attempt. Brains are not labelled."""
        seats, arena = np.array(pairs), self.simulator
        rows = [self._typical_row(i, j) for i, j in pairs]
        own = {name: column[rows] for name, column in self.fights.items()}
        turns = np.column_stack([own["turn_a"], own["turn_b"]])
        turns = np.where(own["swapped"][:, None], turns[:, ::-1], turns)
        starts = np.column_stack([turns, own["offset"]])
        swapped = own["swapped"] == (own["a"] == seats[:, 0])
        if arena.rules.game.solo:
            seats = seats[:, [0, 0]]
        from_seconds = np.where(own["tie_break"] >= 0, _sudden_death_from(arena), np.inf)
        bodies = [packed(entry.creature) for entry in self.entries]
        seen = arena.changed(sudden_death=from_seconds).recordings(bodies, seats, starts, swapped)
        for fight, (i, j) in zip(seen, seats, strict=True):
            names = self.entries[i].name, "" if arena.rules.game.solo else self.entries[j].name
            yield dataclasses.replace(fight, names=names)

    def _typical_row(self, i: int, j: int) -> int:
        table = self.fights
        rows = np.flatnonzero((table["a"] + table["b"] == i + j) & np.isin(table["a"], (i, j)))
        won = matches.won({"winner": table["winner"][rows], "broken": both(table, "broken")[rows]})
        by_side = (2 * won + (table["tie_break"][rows, None] == (0, 1))).T
        return rows[max(by_side, key=lambda worth: (np.count_nonzero(worth), worth.sum())).argmax()]


def _sudden_death_from(arena: Arena) -> float:
    return arena.rules.arena.fight_seconds / 2


def _tie_breaks(
    arena: Arena, bodies: Sequence[Phenotype], outcomes: np.ndarray, fight: Callable
) -> np.ndarray:
    """[F] 0 or 1 for the one of its pair that wins a draw under sudden death, and otherwise -1.
    Only draws are fought so, which leaves every other result that of `fight`."""
    winners = np.full(len(outcomes), -1, np.int8)
    if arena.rules.game is COMBAT:
        draws = (outcomes["winner"] < 0) & ~outcomes["broken"].any(axis=1)
        deciding = arena.changed(sudden_death=_sudden_death_from(arena))
        winners[draws] = fight(deciding, bodies, draws)["winner"]
    return winners


def _attackers(
    arena: Arena, bodies: list[Phenotype], outcomes: np.ndarray, any_bearing: bool, fight: Callable
) -> np.ndarray:
    """Sudden death alone would not do: a compact body that waits still wins some of those. In
    other games waiting is a strategy like any other, so all count as attackers."""
    if arena.rules.game is not COMBAT:
        return np.ones(len(bodies), bool)
    attacks = attackers.approaching(arena, bodies, any_bearing)
    for i in np.flatnonzero(~attacks).tolist():
        rows, sides = np.nonzero(outcomes["creatures"] == i)
        if attackers.earns(wins := int((outcomes["winner"][rows] == sides).sum()), 0):
            again = fight(arena, [*bodies[:i], bodies[i].motionless(), *bodies[i + 1 :]], rows)
            attacks[i] = attackers.earns(wins, int((again["winner"] == sides).sum()))
    return attacks


def _winner(standings: list[dict[str, Any]]) -> str:
    first, second = standings[:2]
    name, rival, points = one_line(first["name"]), one_line(second["name"]), first["points"]
    if second["rank"] == 1:
        level = sum(row["rank"] == 1 for row in standings)
        return f"{name} shares first place: {level} entries have {points:g} points and equal wins."
    if first["attacks"] and not second["attacks"]:
        return f"{name} wins, as the only entry that attacks."
    if points == second["points"]:
        return f"{name} wins: it is level with {rival} on {points:g} points, but has more wins."
    return f"{name} wins, with {points:g} points to {second['points']:g} for {rival}."
