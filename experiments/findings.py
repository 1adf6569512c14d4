"""The paper's findings, measured for docs/findings.md. A printed line has one value a run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jaxgene import Creature, Run, fight
from jaxgene.analysis import behaviour
from jaxgene.core import files
from jaxgene.games import starts
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack
from jaxgene.sim.arena import Arena
from jaxgene.sim.engines import open_arena
from jaxgene.store.names import find_runs, load
from jaxgene.view import formulas, plots
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing


def say(label: str, values: Iterable[Any]) -> None:
    print(
        f"{label}:",
        ", ".join(f"{v:.2f}" if isinstance(v, float) else str(v) for v in values),
        flush=True,
    )


def mean_of(run: Run, metric: str, first: int, last: int) -> float:
    return float(np.mean([row[metric] for row in run.metrics[first : last + 1]]))


def save(figure: Figure, path: Path) -> None:
    files.write(path, plots.png(figure))


def sixty(folder: Path, _: Path) -> None:
    """Generation 59 under the paper's rules, the control and the two ablations."""
    for name in ("paper", "control", "no_relaxing", "no_consolation"):
        runs = find_runs([folder / name])
        best = [run.champion(59) for run in runs]
        say(f"{name}: hits on dummy in 64", (fight(c, "dummy", starts=64).wins for c in best))
        scores = [fight(run.champion(59), run.champion(0), starts=64) for run in runs]
        say("  against generation 0", (f"{s.wins}-{s.losses}" for s in scores))
        say("  invalid fights", (sum(row["invalid"] for row in run.metrics) for run in runs))
        for first in (0, 50):
            say(
                f"  decided from {first}",
                (mean_of(run, "decided_share", first, first + 9) for run in runs),
            )
        arena = open_arena(runs[0].settings.rules)
        say("  height at waking, m", (_height(arena, creature) for creature in best))


def _height(arena: Arena, creature: Creature) -> float:
    pair, seats = [pack(grow(c)) for c in (creature, load("dummy"))], np.array([[0, 1]])
    [seen] = arena.record(pair, seats, np.zeros((1, 3), np.float32))
    return float((seen.position[0, 0, : pair[0].size, 2] + pair[0].radius).max())


def early(folder: Path, _: Path) -> None:
    runs = find_runs([folder / "paper"])
    arena = open_arena(runs[0].settings.rules)
    for generation in (0, 10):
        say(
            f"moving but getting nowhere, generation {generation}",
            (_on_the_spot(arena, run, generation) for run in runs),
        )
    firsts = []
    for run in runs:
        outcomes = behaviour.hunt(arena, [pack(grow(run.champion(g))) for g in range(40)], 4, False)
        rates = [behaviour.hit_rate(own, g) for g, own in enumerate(outcomes)]
        firsts.append(next((g for g, rate in enumerate(rates) if rate >= 0.75), "none by 39"))
    say("first champion to hit dummy in 3 of 4", firsts)


def _on_the_spot(arena: Arena, run: Run, generation: int) -> float:
    """The share whose spheres average over 0.1 m/s, but whose root ends within 0.5 m."""
    bodies = [pack(grow(c)) for c in (*run.population(generation), load("dummy"))]
    pairs = np.array([(i, len(bodies) - 1) for i in range(len(bodies) - 1)])
    stuck = []
    for body, seen in zip(
        bodies, arena.record(bodies, *starts.series(pairs, 1, 0, 0, False)), strict=False
    ):
        path = seen.position[:, 0, : body.size]
        speed = (
            np.linalg.norm(np.diff(path, axis=0), axis=-1).mean() * run.settings.arena.brain_rate
        )
        stuck.append(speed > 0.1 and np.linalg.norm(path[-1, 0] - path[0, 0]) < 0.5)
    return float(np.mean(stuck))


def late(folder: Path, _: Path) -> None:
    runs = find_runs([folder / "paper"])
    arena, best = open_arena(runs[0].settings.rules), [run.champion() for run in runs]
    skills = behaviour.skills(arena, best, 64)
    for name in skills[0]:
        say(f"last champion's {name}", (skill[name] for skill in skills))
    summaries = [formulas.summarise(creature) for creature in best]
    say("its spheres", (len(summary["spheres"]) for summary in summaries))
    for name in ("nodes", "links", "live_neurons"):
        say(f"its {name}", (summary[name] for summary in summaries))
    say("it reads touch", ("touch" in "".join(formulas.motor_lines(s)) for s in summaries))
    for route in behaviour.ROUTES:
        say(
            f"last generation with {route} wiring",
            (behaviour.wiring_use(run.population())[route] for run in runs),
        )
    for first, last in ((0, 0), (5, 9), (20, 39), (80, 119), (360, 399)):
        for metric in ("body_diversity", "gene_diversity", "decided_share"):
            say(f"{metric}, {first} to {last}", (mean_of(run, metric, first, last) for run in runs))
    shares = [_crippled(arena, run) for run in runs]
    say("crippled, every 40th generation from 39", (share for share, _ in shares))
    say("losers that are crippled", (share for _, share in shares))


def _crippled(arena: Arena, run: Run) -> tuple[float, float]:
    members, losers = [], []
    for generation in range(39, run.generations, 40):
        crippled, table = (
            behaviour.crippled(arena, run.population(generation)),
            run.table("fights", generation),
        )
        members += crippled.tolist()
        losers += crippled[
            np.where(table["winner"] == 0, table["b"], table["a"])[table["winner"] >= 0]
        ].tolist()
    return float(np.mean(members)), float(np.mean(losers))


def fighters(folder: Path, figures: Path) -> None:
    runs, figure = find_runs([folder / "paper"]), Figure((11, 5.4), layout="constrained")
    for column, run in zip(figure.subplots(3, len(runs)).T, runs, strict=True):
        for axes, generation in zip(column, (19, 99, run.generations - 1), strict=True):
            axes.imshow(portrait(standing(grow(run.champion(generation))), (300, 210)))
            axes.set_title(f"seed {run.settings.seed}, generation {generation}", size=9)
            axes.set_axis_off()
    save(figure, figures / "fighters.png")
