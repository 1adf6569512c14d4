"""The measurements behind docs/findings.md: what evolves in each game. A part first trains the runs
that it lacks."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.findings import say
from jaxgene import Creature, Run, anatomy, evolve, fight, fight_many
from jaxgene.analysis.compare import compare

SEEDS, NEW_SEEDS = range(6), range(6, 12)  # the second played no part in choosing any limits
STARTS = 32
GRAPH: dict[str, Any] = {"brain": "graph", "add_state": 0.15}  # in place of reflexes


def trained(
    folder: Path, experiment: str, fights: int, seeds: range = SEEDS, **changes: Any
) -> list[tuple[Run, int]]:
    """Each seed's run, and its last generation within so many fights."""
    found = []
    for seed in seeds:
        out = folder / "games" / (experiment + "-graph" * bool(changes)) / f"seed-{seed}"
        run = Run(out) if (out / "run.json").exists() else None
        if not (run and run.generations and run.fights_so_far[-1] >= fights):
            run = evolve(experiment, out=out, resume=True, seed=seed, fights=int(fights), **changes)
        found.append((run, int((run.fights_so_far <= fights).sum()) - 1))
    return found


def _among_themselves(name: str, champions: Sequence[Creature], **changes: Any) -> None:
    pairs = np.array(list(itertools.combinations(range(len(champions)), 2)))
    table = fight_many([(champions[a], champions[b]) for a, b in pairs], STARTS, **changes)
    decided, own = table["winner"] >= 0, pairs[table["pair"]]
    touched = table["contact_seconds_a"][decided] > 0
    say(f"{name}: fights, share decided", (len(decided), f"{decided.mean():.3f}"))
    say("  by run", (float(decided[(own == k).any(axis=1)].mean()) for k in range(len(champions))))
    say("  share of those with contact", [float(touched.mean())])
    say("  mean seconds", [float(table["seconds"].mean())])
    say("  kg", (round(anatomy(champion).mass) for champion in champions))


def brains(folder: Path, _: Path) -> None:
    """Reflexes against graphs in each of the other games, at 10,000 fights."""
    for game in ("hill", "sumo", "chase", "walk"):
        runs = [trained(folder, game, 10_000, range(3), **how) for how in (GRAPH, {})]
        [duel] = compare([run for own in runs for run, _ in own], 8)["head_to_head"]
        keys = ("won", "drawn", "lost", "share", "low", "high")
        say(f"{game}, reflexes against graphs: {', '.join(keys)}", map(duel.get, keys))
        if game == "walk":
            for own in runs:
                say("  metres", (fight(run).mean_fitness for run, _ in own))


def lightweight(folder: Path, _: Path) -> None:
    for seeds in (SEEDS, NEW_SEEDS, range(NEW_SEEDS.stop)):
        champions = [run.champion(g) for run, g in trained(folder, "lightweight", 40_000, seeds)]
        _among_themselves(f"lightweight, seeds {seeds[0]} to {seeds[-1]}", champions)
