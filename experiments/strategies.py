"""The measurements behind docs/findings.md: how many kinds of fighter `zoo` finds."""

from collections.abc import Sequence
from pathlib import Path

from experiments.findings import say
from jaxgene import Creature, Run
from jaxgene.analysis import behaviour
from jaxgene.evolution.strategies import cells
from jaxgene.games.outcomes import pair_columns
from jaxgene.phenotype.pack import packed
from jaxgene.settings.rules import MAX_FITNESS
from jaxgene.sim.engines import open_arena
from jaxgene.store.names import find_runs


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
