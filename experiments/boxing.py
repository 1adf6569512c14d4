"""The measurements behind docs/findings.md: boxing, its arms race, and football."""

import itertools
from pathlib import Path

import numpy as np
from scipy import stats

from experiments.findings import save, say
from experiments.games import trained
from jaxgene import Creature, fight_many
from jaxgene.analysis import matches, ratings
from jaxgene.phenotype.pack import packed
from jaxgene.sim.engines import open_arena
from jaxgene.view import plots

STAGES = 10_000 * 2 ** np.arange(6)  # fights
SEEDS = range(1, 7)
_CHAMPIONS = (1.0, 0.95, 0.9)  # of a stage, as shares of its fights
_STARTS = 4
_SPARS = 768  # starts against `dummy`, which give the mean damage to about 3%


def arms_race(folder: Path, figures: Path) -> None:
    runs = [run for run, _ in trained(folder, "boxing", STAGES[-1], SEEDS)]
    arena, shape = open_arena(runs[0].settings.rules), (len(runs), len(STAGES), len(_CHAMPIONS))
    marks = np.outer(STAGES, _CHAMPIONS).ravel()
    champions = [run.champion(g) for run in runs for g in np.searchsorted(run.fights_so_far, marks)]
    pairs = ratings.all_pairs(len(champions))
    pairs = pairs[np.diff(pairs // len(marks))[:, 0] > 0]  # only strangers meet
    table = matches.table(matches.series(arena, champions, pairs, _STARTS), len(champions))
    wins = table.reshape(shape * 2).sum(axis=(2, 5))  # [run, stage, other run, stage]
    fought = _STARTS * len(_CHAMPIONS) ** 2 * len(runs) * (len(runs) - 1)
    for early, late in (*itertools.pairwise(range(len(STAGES))), (3, 5), (0, 5)):
        won, lost = wins[:, late, :, early], wins[:, early, :, late].T
        counts = won.sum(), fought - won.sum() - lost.sum(), lost.sum()
        share = ratings.group_share(won, lost, True).values()
        say(f"{STAGES[late]} against {STAGES[early]}: won, drawn, lost, share", (*counts, *share))

    # Each champion meets the strangers of its own stage, with its sight and without.
    bodies, costs = np.empty(len(champions), object), np.zeros(shape[:2])
    bodies[:] = [(packed(champion),) for champion in champions]
    for run, stage in np.ndindex(costs.shape):
        own = bodies.reshape(shape)[:, stage]
        fielded = [*own[run], *((body.blinded(),) for (body,) in own[run])]
        met = matches.meet(arena, fielded, np.delete(own, run, 0).ravel().tolist(), _STARTS)
        costs[run, stage] = -100 * np.diff(matches.won(met)[..., 0].reshape(2, -1).mean(axis=1))[0]
    for label, cost in (*zip(STAGES, costs.T, strict=True), ("change", costs[:, -1] - costs[:, 0])):
        low, high = stats.ttest_1samp(cost, 0).confidence_interval()
        say(f"points of wins that blindness costs, {label}", map(float, (cost.mean(), low, high)))

    figure, grid = plots.grid(1, 2, width=8)
    strength = 100 * wins.sum(axis=(2, 3)) * len(runs) / (fought * len(STAGES))
    titles = "Fights won against strangers of all stages, %", "Wins lost when blind, points"
    for axes, values, title in zip(grid, (strength, costs), titles, strict=True):
        axes.plot(values.T, color="C0", lw=0.7, alpha=0.5)
        axes.plot(values.mean(axis=0), "C0o-")
        axes.set_xticks(range(len(STAGES)), map(str, STAGES // 1000))
        axes.set_xlabel("thousands of fights")
        axes.set_title(title, size=11)
    save(figure, figures / "arms_race.png")


def _champions(folder: Path, game: str) -> list[Creature]:
    return [run.champion(generation) for run, generation in trained(folder, game, 40_000, SEEDS)]


def boxing(folder: Path, _: Path) -> None:
    champions = _champions(folder, "boxing")
    table = fight_many(itertools.combinations(champions, 2), 32)
    lead, total = abs(table["damage_a"] - table["damage_b"]), table["damage_a"] + table["damage_b"]
    say("decided, and by a tenth", map(np.mean, (table["winner"] >= 0, lead > 0.1 * total + 1)))
    for changes in ({}, {"blind": True}, {"time_step": 0.0025}):
        table = fight_many(
            [(own, "dummy") for own in champions], _SPARS, any_bearing=True, **changes
        )
        for name, values in (("wins", table["winner"] == 0), ("damage", table["damage_a"])):
            say(f"{name} against dummy {changes}", values.reshape(-1, _SPARS).mean(axis=1).tolist())


def football(folder: Path, _: Path) -> None:
    champions = _champions(folder, "football")
    won = fight_many([(own, "dummy") for own in champions], 64)["winner"] == 0
    say("goals past dummy", won.reshape(-1, 64).mean(axis=1).tolist())
    table = fight_many(itertools.combinations(champions, 2), 32)
    say(
        "matches with a goal, mean seconds",
        map(np.mean, (table["winner"] >= 0, table["seconds"].astype(float))),
    )
