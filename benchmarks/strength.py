"""Strength by seconds of evolution: `python -m benchmarks.strength`.

Each run has one core, and its clock is that core's time. The panel is the champions of `racing`'s
runs after 80,000 fights, and none of those runs meets its own. Finished runs are kept, and are not
made again. From nothing it takes over an hour of one core.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments.games import GRAPH
from jaxgene import Creature, Run, fight_many
from jaxgene.core import files
from jaxgene.training.jobs import Job, resolve_settings
from jaxgene.training.loop import Training

# Each one's experiment, seeds and settings. The last shows what the brain contributes.
METHODS: dict[str, tuple[str, range, dict[str, Any]]] = {
    "paper": ("paper", range(700, 703), {"fights": 20_000}),
    "zoo": ("zoo", range(700, 703), {"fights": 20_000}),
    "racing": ("racing", range(710, 716), {"fights": 80_000}),
    "reflex": ("reflex", range(940, 952), {"fights": 20_000}),
    "reflex, with neurons": ("reflex", range(940, 946), {"fights": 20_000} | GRAPH),
}
STAGES = (625, 1250, 2500, 5000, 10_000, 20_000, 40_000, 80_000)  # fights
STARTS = 16


def timed_run(out: Path, experiment: str, **changes: Any) -> tuple[Run, list[float]]:
    """Also gives the seconds by the end of each generation."""
    clock = out / "seconds.json"
    if not clock.exists():
        job, ends = Job(out, resolve_settings(experiment, out, False, changes)), []
        started = time.process_time()
        with Training([job], False, threads=1) as training:
            training.run(lambda step: ends.append(time.process_time() - started))
        files.write(clock, json.dumps(ends))
    return Run(out), files.read_json(clock)


def record(champion: Creature, panel: list[Creature]) -> np.ndarray:
    """Fights won, drawn and lost, in the paper's arena. Breaking the physics loses."""
    table = fight_many([(champion, other) for other in panel], STARTS, settings="paper")
    won = (table["winner"] == 0) | (table["broken_b"] & ~table["broken_a"])
    lost = (table["winner"] == 1) | (table["broken_a"] & ~table["broken_b"])
    return np.array([won.sum(), (~won & ~lost).sum(), lost.sum()])


def curve(runs: list[tuple[Run, list[float]]], panel: dict[Path, Creature]) -> list[dict[str, Any]]:
    rows = []
    for fights in (stage for stage in STAGES if stage <= runs[0][0].settings.fights):
        seconds, records = [], []
        for run, ends in runs:
            generation = int(np.searchsorted(run.fights_so_far, fights))
            others = [champion for path, champion in panel.items() if path != run.path]
            seconds.append(ends[generation])
            records.append(record(run.champion(generation), others))
        won, drawn, lost = np.sum(records, axis=0).tolist()
        share = round(won / max(won + lost, 1), 3)
        row = {"fights": fights, "seconds": round(float(np.mean(seconds)), 1), "share": share}
        rows.append(row | {"won": won, "drawn": drawn, "lost": lost})
    return rows


def plot(curves: dict[str, list[dict[str, Any]]], path: Path) -> None:
    """Wins and losses apart, since a body that cannot lose takes every decided fight."""
    figure = Figure((8, 3.6), layout="constrained")
    for axes, result in zip(figure.subplots(1, 2), ("won", "lost"), strict=True):
        for name, rows in curves.items():
            shares = [100 * r[result] / (r["won"] + r["drawn"] + r["lost"]) for r in rows]
            axes.plot([r["seconds"] for r in rows], shares, "o-", ms=4, label=name)
        axes.set(xscale="log", xlabel="Seconds of evolution on one core")
        axes.set_title(f"Fights {result} against the panel, %", size=11)
        axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(handles=axes.lines, frameon=False, loc="outside upper center", ncols=len(curves))
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.strength", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/strength"))
    folder = parser.parse_args().out.resolve()
    fight_many([("dummy", "dummy")])  # so that no run pays for starting JAX
    runs = {
        name: [timed_run(folder / name / f"seed-{s}", experiment, seed=s, **how) for s in seeds]
        for name, (experiment, seeds, how) in METHODS.items()
    }
    panel = {run.path: run.champion() for run, _ in runs["racing"]}
    curves = {name: curve(own, panel) for name, own in runs.items()}
    for name, rows in curves.items():
        print(*(json.dumps({"method": name} | row) for row in rows), sep="\n")
    still = [Creature(run.champion().genotype.without_brain()) for run, _ in runs["reflex"]]
    counts = sum(record(body, list(panel.values())) for body in still)
    print("reflex's last champions, held still: won, drawn, lost", counts)
    plot(curves, folder / "strength.png")


if __name__ == "__main__":
    main()
