"""The measurements behind docs/findings.md: `racing` and `zoo` against the paper's rules."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from experiments.findings import say, say_duel
from jaxgene import Creature, Run
from jaxgene.analysis import behaviour
from jaxgene.analysis.compare import compare
from jaxgene.evolution.strategies import cells
from jaxgene.games.outcomes import pair_columns
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import packed
from jaxgene.settings.rules import MAX_FITNESS
from jaxgene.sim.engines import open_arena
from jaxgene.store.names import find_runs

JUDGED = ("paper", "recipe", "racing")


def racing(folder: Path, _: Path) -> None:
    groups = [find_runs([folder / "judged" / name]) for name in JUDGED]
    found = compare([run for runs in groups for run in runs], 2)
    names = dict(zip(found["groups"], JUDGED, strict=True))
    say("fights each", [found["fights_each"]])
    for duel in found["head_to_head"]:
        say_duel(duel | {key: names[duel[key]] for key in ("group", "against")})
    for name, runs in zip(JUDGED, groups, strict=True):
        measures = {
            "unchanged offspring": [_unchanged(run) for run in runs],
            "genes over those expressed, mean": [float(np.mean(_bloat(run))) for run in runs],
            "  most": [max(_bloat(run)) for run in runs],
        }
        for label, values in measures.items():
            say(f"{name}: {label}: mean, most", (float(np.mean(values)), float(max(values))))


def _unchanged(run: Run) -> float:
    table = run.table("creatures", -1)
    return table["unchanged"][table["operator"] != "elite"].mean()


def _bloat(run: Run) -> list[float]:
    return [genes(creature) / expressed(creature) for creature in run.population()]


def genes(creature: Creature) -> int:
    genotype = creature.genotype
    return len(genotype.links) + sum(1 + len(node.neurons) for node in genotype.nodes)


def expressed(creature: Creature) -> int:
    """The nodes that grow, the links that are followed, and the neurons that reach a motor."""
    body = grow(creature)
    live = {
        (body[i].node.id, name) for (i, name), cell in grow_circuit(body).items() if cell.neuron
    }
    return len({s.node.id for s in body}) + len({s.path[-1] for s in body[1:]}) + len(live)


def zoo(folder: Path, _: Path) -> None:
    zoos = find_runs([folder / "judged" / "zoo"])
    papers = find_runs([folder / "judged" / "paper"])[: len(zoos)]
    say("zoo: cells held", (len(run.cells()) for run in zoos))
    for run in zoos:
        found = _hunters_cells(run, list(run.cells().values()))
        say("  of those keepers, from new starts: hunters, cells", (len(found), len(set(found))))
    for name, runs in (("paper", papers), ("racing", find_runs([folder / "judged" / "racing"]))):
        say(
            f"{name}: cells of all its generations",
            (len(set(_hunters_cells(run, _everyone(run)))) for run in runs[: len(zoos)]),
        )


def _everyone(run: Run) -> list[Creature]:
    return [creature for g in range(run.generations) for creature in run.population(g)]


def _hunters_cells(run: Run, creatures: Sequence[Creature]) -> list[int]:
    """Each distinct creature gets the trial that a zoo's offspring gets."""
    bodies = list({body.digest: body for body in map(packed, creatures)}.values())
    outcomes = behaviour.hunt(open_arena(run.settings.rules), bodies, cells.TRIAL_STARTS, False)
    second = outcomes["creatures"][..., 0].ravel() == len(bodies)  # dummy has the first seat
    results = pair_columns(outcomes.ravel(), cells.TRIAL_STARTS, second)
    places, fitness = cells.trial(bodies, results)
    return places[fitness == MAX_FITNESS].tolist()
