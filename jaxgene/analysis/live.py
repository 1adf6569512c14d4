"""Checking a run's progress while it trains, within a small share of its work.

A check reads only champions that are on the disk, and when one is due follows from the rows of
metrics. So checks change nothing in the run, and a resumed run makes the same ones.
"""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import matches, panels, trend
from jaxgene.analysis.matches import Team
from jaxgene.core.errors import DamageError
from jaxgene.core.layout import Layout
from jaxgene.games import starts as seeded
from jaxgene.games.game import level_of
from jaxgene.genome.creature import read_creature
from jaxgene.settings.rules import ArenaSettings
from jaxgene.sim.arena import Arena
from jaxgene.store import checks, history
from jaxgene.store.checks import Check
from jaxgene.store.history import Row
from jaxgene.store.run import Run

# Work is simulated seconds times spheres, which the time of a fight follows closely.
SHARE = 0.02  # of the run's work; a little more of its time, since champions are larger
_OVERHEAD = 1500.0  # of reading champions, settling them and writing the file
_DECODING = 200.0  # for each body of a generation
_JUDGES, _JUDGE_SPHERES = 10, 10  # in the panel, and in a judge on average
_PAST_FIGHTS = 15  # a round
_MOST_ROUNDS = 4  # a check
_FEWEST_GENERATIONS = 8  # as for the report's verdict
_GROWTH = 1.05  # the least by which a run grows from one check to the next
CHAMPIONS = 5  # that stand for a span of generations in a check
# Less than the report's, since a run asks again at every check. A clean sweep by five still counts.
_LUCK = 0.03
_FEWEST_CHECKS = 4  # with fewer, the gains that a report finds in a short run go unseen
_OPENINGS = {
    "improved": "This run has improved",
    "unclear": "No improvement shows yet",
    "mixed": "The signs disagree",
    "worse": "This run has got worse",
}


class Monitor:
    """Follows one run. `arena` must be its own, so that its fights are not counted as the run's.

    `batches` is what a check costs at least, in generations: on an accelerator a small batch takes
    as long as a full one, and all who share the device wait for it. The run's work is spread over
    `hosts`, and a check's is not.
    """

    def __init__(self, layout: Layout, arena: Arena, batches: int = 0, hosts: int = 1) -> None:
        self._layout, self._arena, self._batches = layout, arena, batches / hosts
        self._share = SHARE / hosts
        self._champion = functools.lru_cache(4 * CHAMPIONS)(self._read_champion)
        self._work: float | None = None  # of the generations before the next
        self._run: Run | None = None  # only for the champions of a second species
        self.checks: list[Check] = []

    def before(self, row: Row) -> Check | None:
        """Call it before a new generation is written. Gives the check that it made, if any."""
        generation, made = row["generation"], None
        if self._work is None:
            self._work = self._take_up(generation)
        if rounds := self._affordable_rounds(row):
            with contextlib.suppress(DamageError):  # a lost champion is no reason to stop a run
                made = self._check(row, rounds)
                checks.write(self._layout, [*self.checks, made])
                self.checks.append(made)
        self._work += self._work_of(row)
        return made

    def _take_up(self, generation: int) -> float:
        """Forgets the checks of generations that are gone. Gives the work done so far."""
        self.checks = checks.read(self._layout, generation - 1)
        if self._layout.progress.exists():
            checks.write(self._layout, self.checks)
        return sum(map(self._work_of, Run(self._layout.path).metrics[:generation]))

    def _affordable_rounds(self, row: Row) -> int:
        last = self.checks[-1].generation + 1 if self.checks else 0
        if row["generation"] < max(_FEWEST_GENERATIONS, last + 1, _GROWTH * last):
            return 0
        saved = self._share * (self._work or 0) - sum(check.work for check in self.checks)
        if saved < self._batches * self._work_of(row):
            return 0
        spheres, rules = row["champion_spheres"], self._arena.rules
        fought = 2 * _JUDGES * (spheres + _JUDGE_SPHERES) + _PAST_FIGHTS * 2 * spheres
        each = rules.arena.fight_seconds * (_JUDGES * spheres if rules.game.solo else fought)
        return int(np.clip((saved - self._overhead(row)) // each, 0, _MOST_ROUNDS))

    def _overhead(self, row: Row) -> float:
        """A second species' champions must be picked out of their whole generations."""
        return _OVERHEAD + _DECODING * row["distinct_bodies"] * bool(self._arena.rules.game.roles)

    def _work_of(self, row: Row) -> float:
        sides = 1 if self._arena.rules.game.solo else 2
        return history.simulated(row) * row["mean_fight_seconds"] * sides * row["mean_spheres"]

    def _check(self, row: Row, rounds: int) -> Check:
        """Of the generations before that row's."""
        generation, game = row["generation"] - 1, self._arena.rules.game
        first, turn = self.checks[-1].generation + 1 if self.checks else 0, len(self.checks)
        since, table = self._champions(first, generation), np.zeros((2, CHAMPIONS, CHAMPIONS), int)
        judges = since if game.solo else panels.judges(1, self._arena)
        panel = _pairings(len(judges), rounds * _JUDGES, turn)
        past = rounds * _PAST_FIGHTS * (not game.solo)
        if game.solo:
            panel[:, 0] = panel[:, 1]
            [alone], work = self._fight([(since, since, panel)], generation)
            scores = alone["fitness"][:, 0].astype(float)
        else:
            quarter, pairs = generation // 4, _pairings(CHAMPIONS, past, turn)
            early = self._champions(0, quarter)
            late = self._champions(generation - quarter, generation)
            still = list(map(matches.held_still, since))
            groups = [(since, judges, panel), (still, judges, panel), (late, early, pairs)]
            fought, work = self._fight(groups, generation)
            moving, held, duels = map(matches.won, fought)
            scores = moving[:, 0].astype(int) - held[:, 0]
            np.add.at(table, (np.arange(2), *pairs.T[..., None]), duels)
        owners, drawn = panel[:, 0], past - int(table.sum())
        mean, variance = (round(float(x), 5) for x in (scores.mean(), scores.var()))
        each = (np.bincount(owners, scores) / np.bincount(owners)).round(5).tolist()
        work = round(max(work + self._overhead(row), self._batches * self._work_of(row)))
        unit, (won, lost) = game.unit if game.solo else "", table.sum(axis=(1, 2)).tolist()
        made = Check(first, generation, len(scores), mean, variance, unit, won, drawn, lost, work)
        made = made._replace(scores=each, duels=table.tolist())
        found, sentence = judge([*self.checks, made])
        return made._replace(trend=found, sentence=sentence)

    def _fight(self, groups: list[tuple[Any, Any, np.ndarray]], seed: int) -> tuple[list, float]:
        """A group is ours, theirs, and pairs [F, 2] of those. Gives each one's outcomes, and the
        work. The groups share their starts. Those are jittered even if the run's are not, or they
        would repeat."""
        each = (team for a, b, pairs in groups for i, j in pairs for team in (a[i], b[j]))
        teams, counts = list(map(matches.team_of, each)), [len(pairs) for *_, pairs in groups]
        jitter = self._arena.rules.arena.jitter or ArenaSettings().jitter
        drawn = [seeded.series(np.array([[0, 1]]), count, seed, jitter, False) for count in counts]
        order, starts = (np.concatenate(part) for part in zip(*drawn, strict=True))
        seats = order + 2 * np.arange(len(order))[:, None]
        outcomes = matches.fight(self._arena, teams, seats, starts, seats.min(axis=1))
        spheres = np.array([(teams[a][0].size, teams[b][-1].size) for a, b in seats])
        work = outcomes["seconds"] @ spheres[:, : 2 - self._arena.rules.game.solo].sum(axis=1)
        return np.split(outcomes, np.cumsum(counts)[:-1]), float(work)

    def _champions(self, first: int, last: int) -> list[Team]:
        """Evenly from these generations."""
        return [self._champion(round(g)) for g in np.linspace(first, last, CHAMPIONS).tolist()]

    def _read_champion(self, generation: int) -> Team:
        if not self._arena.rules.game.roles:
            return matches.team_of(read_creature(self._layout.champion(generation)))
        if not self._run or self._run.generations <= generation:
            self._run = Run(self._layout.path)
        return matches.team_of(matches.champions(self._run, generation))


def _pairings(theirs: int, count: int, turn: int) -> np.ndarray:
    """Each of theirs in turn, against one of our champions after another, so that pairs seldom
    repeat."""
    k = np.arange(count)
    return np.column_stack([(k + k // theirs + turn) % CHAMPIONS, k % theirs])


def judge(made: Sequence[Check]) -> tuple[str, str]:
    """The trend and its sentence, from the checks of the run's first quarter and second half."""
    now = made[-1].generation
    late = [check for check in made if check.generation >= now / 2]
    early = [check for check in made if check.generation <= now / 4] or made[:1]
    later = [check for check in late if check not in early]
    before, after = _champions_in(early), _champions_in(later)
    count = CHAMPIONS * len(late)
    tables = np.zeros((2, count, count), int)
    for at, check in zip(itertools.count(0, CHAMPIONS), late):  # each has champions of its own
        own = np.array(check.duels or [[[check.won]], [[check.lost]]])
        tables[:, at : at + len(own[0]), at : at + len(own[0])] = own
    pooled = trend.Evidence(before, after, tables[0], tables[1], count, level_of(made[-1].unit))
    found = trend.estimate(pooled, _LUCK).word
    won, drawn, lost = (sum(getattr(c, name) for c in late) for name in ("won", "drawn", "lost"))
    first, last = before[:, 0].mean(), (after if later else before)[:, 0].mean()
    if unit := made[-1].unit:
        evidence = f"recent champions {'cover' if unit == 'm' else 'score'} {last:.1f} {unit}"
        more = f", where early ones managed {first:.1f} {unit}"
    else:
        evidence = f"recent champions won {won}, drew {drawn} and lost {lost} against early ones"
        more = (
            f", and wins earned against a fixed panel went from {round(100 * first)}% to "
            f"{round(100 * last)}%"
        )
    early_days = found == "unclear" and len(made) < _FEWEST_CHECKS
    opening = "These are too few fights to tell" if early_days else _OPENINGS[found]
    return found, f"{opening}: {evidence}{more * bool(later)}."


def _champions_in(made: Sequence[Check]) -> np.ndarray:
    """As `Evidence` takes them. A check of an earlier release gives one score for them all."""
    each = [(check, check.scores or [check.score]) for check in made]
    rows = [(score, c.variance * len(own) / c.fights) for c, own in each for score in own]
    return np.reshape(rows, (-1, 2))
