"""The measurements behind docs/findings.md: whether combat draws out more complexity than other
games, and whether varied physics makes sounder champions. A part first trains the runs that it
lacks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from experiments.findings import say
from experiments.games import GRAPH
from jaxgene import Creature, Run, Settings, Turn, evolve, knockouts, load
from jaxgene.analysis.audit import audit
from jaxgene.analysis.progress import cached
from jaxgene.games.outcomes import Table
from jaxgene.phenotype.pack import packed

RECIPE = "hill"  # whose strategy `walk` shares, and every arm uses
SEEDS = range(12)
SECONDS = 120_000  # simulated, in each run
TRIALS = 48  # fights or walks for each knockout
AUDIT_STARTS = 16
ARMS: dict[str, dict[str, Any]] = {
    "combat": {"game": "combat"},
    "hill": {"game": "hill"},
    "blind_hill": {"game": "hill", "blind": True},
    "walk": {"game": "walk"},
    "varied": {
        "game": "combat",
        "randomise": {"friction": (0.6, 1.4), "density": (400, 600), "motor_strength": (4.8, 7.2)},
        "sensor_noise": 0.02,
    },
}


def _seconds_so_far(run: Run) -> np.ndarray:
    return np.cumsum([row["fights_simulated"] * row["mean_fight_seconds"] for row in run.metrics])


def trained(folder: Path, arm: str, seed: int) -> tuple[Run, int]:
    """The run, and the generation in which it passed `SECONDS`."""
    out = folder / "games" / arm / f"seed-{seed}"
    run = Run(out) if (out / "run.json").exists() else None
    while True:
        length = Settings().arena.fight_seconds
        if run and run.generations:
            spent = _seconds_so_far(run)
            if spent[-1] >= SECONDS:
                return run, int(np.searchsorted(spent, SECONDS))
            length = spent[-1] / run.fights_so_far[-1]
        budget = int(SECONDS / length) + 1
        run = evolve(RECIPE, out=out, resume=True, seed=seed, fights=budget, **GRAPH | ARMS[arm])


def by_lot(results: Table, turn: Turn) -> np.ndarray:
    return turn.rng.random((len(results["a"]), 2))


def drifted(folder: Path, seed: int) -> Run:
    """As many generations as that seed has in combat. Its fights have no say, so they are cut
    short."""
    generations = trained(folder, "combat", seed)[1] + 1
    brief: dict[str, Any] = {
        "fight_seconds": 0.02,
        "relax_seconds": 0,
        "generations": generations,
        "fights": 0,
    }
    out = folder / "games" / "control" / f"seed-{seed}"
    return evolve(
        RECIPE, out=out, resume=True, fitness=by_lot, seed=seed, **GRAPH | ARMS["combat"] | brief
    )


def _complexity(run: Run, champion: Creature, rivals: list[Creature], arm: str) -> list[int]:
    """Spheres besides the root, live neurons, and how many of each work, in its own game."""
    settings = Settings(**ARMS.get(arm, {}))
    opponents = None if arm == "walk" else [load("dummy"), *rivals]
    starts = TRIALS // len(opponents or [champion])

    def compute() -> list[int]:
        found = knockouts(champion, opponents, starts=starts, settings=settings)
        return [len(found.working_spheres), len(found.working_neurons)]

    spheres, neurons = cached(run, "thesis", [champion, *rivals], starts, compute)
    grown = packed(champion)
    return [grown.size - 1, len(grown.neurons), spheres, neurons, spheres + neurons]


def _mean(values: np.ndarray) -> str:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():.1f} ({values.mean() - half:.1f} to {values.mean() + half:.1f})"


def thesis(folder: Path, _: Path) -> None:
    arms = {arm: [trained(folder, arm, seed) for seed in SEEDS] for arm in ARMS if arm != "varied"}
    arms["control"] = [(drifted(folder, seed), -1) for seed in SEEDS]
    counts = {}
    for arm, runs in arms.items():
        champions = [run.champion(generation) for run, generation in runs]
        rivals = [[champions[i - 1], champions[i - 2]] for i in range(len(runs))]
        counts[arm] = np.array(
            [_complexity(runs[i][0], champions[i], rivals[i], arm) for i in range(len(runs))]
        )
        say(f"{arm}: generations", (run.index(generation) + 1 for run, generation in runs))
        say("  spheres, live neurons, working: spheres, neurons, both", map(_mean, counts[arm].T))
    for arm in list(arms)[1:]:  # runs of one seed may share founders, so they are paired
        more = (counts["combat"] - counts[arm]).T
        say(f"combat less {arm}: working spheres, neurons, both", map(_mean, more[2:]))


def _audited(run: Run, champion: Creature) -> dict[str, Any]:
    """Under the paper's rules, whatever it evolved under. Brax has no say in the verdict."""

    def compute() -> dict[str, Any]:
        return audit(champion, Settings().rules, AUDIT_STARTS)

    return cached(run, "audit", [champion], AUDIT_STARTS, compute)


def _share(flags: Sequence[bool]) -> str:
    low, high = stats.binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)} of {len(flags)} ({low:.0%} to {high:.0%})"


def robustness(folder: Path, _: Path) -> None:
    counts = []
    for arm in ("combat", "varied"):
        runs = [trained(folder, arm, seed) for seed in SEEDS]
        found = [_audited(run, run.champion(generation)) for run, generation in runs]
        sound = [each["verdict"] == "sound" for each in found]
        counts.append([sum(sound), len(sound) - sum(sound)])
        say(f"{arm}: sound", [_share(sound)])
        say("  faults", (fault for each in found for fault in each["faults"]))
        for peer in found[0]["dummy"]:
            rates = np.array([each["dummy"][peer]["hit_rate"] for each in found])
            say(f"  percent of starts that hit dummy, {peer}", [_mean(100 * rates)])
    say("chance of such a difference, by Fisher's test", [float(stats.fisher_exact(counts).pvalue)])
