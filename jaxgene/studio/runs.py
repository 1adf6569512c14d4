"""Routes that read runs."""

import contextlib
import dataclasses
import functools
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene import games
from jaxgene.analysis.compare import IGNORED
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.evolution.strategies import cells
from jaxgene.genome.creature import Creature
from jaxgene.genome.origin import Origin
from jaxgene.settings import Settings
from jaxgene.store import checks, info, names
from jaxgene.store.status import status_of
from jaxgene.studio import advice, judging, trainers
from jaxgene.studio.folder import Folder
from jaxgene.studio.following import opened
from jaxgene.studio.plans import described
from jaxgene.studio.workshop import spheres_of
from jaxgene.view.curves import curves_of
from jaxgene.view.zoo_map import axes

PAGE = 48  # creatures of a population


def catalogue(folder: Folder) -> dict[str, Any]:
    """What the menus offer."""
    found, learned, plain = folder.contents()
    creatures, experiments = (folder.ending_in(plain, ending) for ending in (".json", ".toml"))
    numbered = (f"runs/run-{k}" for k in itertools.count(1))
    return {
        "folder": str(folder.path),
        "free_name": next(name for name in numbered if not names.exists(folder.path / name)),
        "built_in": list(names.built_in_creatures()),
        "runs": [offer for name in found if (offer := _champions(folder, name))],
        "learned": learned,
        "games": [*games.BUILT_IN, *folder.games],
        "files": [name for name in creatures if _holds(folder, name, b"radius")],
        "experiments": {n: names.about(path) for n, path in names.built_in_experiments().items()},
        "experiment_files": [n for n in experiments if Path(n).name != "pyproject.toml"],
    }


def _champions(folder: Folder, name: str) -> dict[str, Any] | None:
    """Which champions a run has. Its metrics are not read, since there may be thousands of runs."""
    layout = Layout(folder.path / name)
    species: tuple[str, ...] = ()
    stems = (path.stem for path in layout.history(0).parent.glob("*.npz"))
    latest = max((int(stem) for stem in stems if stem.isdecimal()), default=None)
    with contextlib.suppress(JaxgeneError):  # its damage is named when it is picked
        species = info.read(layout)[1].rules.game.roles
    return None if latest is None else {"name": name, "latest": latest, "species": species}


def _holds(folder: Folder, name: str, word: bytes) -> bool:
    with contextlib.suppress(JaxgeneError):
        return word in files.read_bytes(folder.path / name, 1 << 16).lower()
    return False


def runs(folder: Folder) -> list[dict[str, Any]]:
    return [_status(folder, name, True) for name in folder.contents().runs]


def _status(folder: Folder, name: str, listing: bool = False) -> dict[str, Any]:
    """Its state may also be "starting", "stopping", "failed" or "damaged". One that has ended is
    judged; in a `listing`, only if it ended while the studio was open."""
    layout = Layout(folder.inside(name))
    begun = trainers.is_alive(layout.path)
    if not layout.holds_run and (log := trainers.log_of(folder, name)):
        return {"run": name, "state": "starting" if begun else log["ended"]}
    try:
        status = dataclasses.asdict(status_of(found := opened(folder, name)))
    except JaxgeneError as error:
        if not layout.holds_run:
            raise
        return {"run": name, "state": "damaged", "problem": str(error)}
    status |= {"game": found.settings.arena.game, "experiment": _experiment(found.settings)}
    if status["state"] == "complete" and found.generations:
        status["judging"] = advice.on_screen(judging.judge_soon(found, listing), "run")
    if status["state"] == "running" and layout.stop.exists():
        return status | {"state": "stopping"}
    return status | {"state": "starting"} if begun and status["state"] == "stopped" else status


def _experiment(settings: Settings) -> str:
    """The built-in one that it is, but for its seed and its length. A run records no name."""
    return _experiments().get(_method(settings), "settings of its own")


def _method(settings: Settings) -> str:
    return repr([value for key, value in settings.flat().items() if key not in IGNORED])


@functools.cache
def _experiments() -> dict[str, str]:
    paths = names.built_in_experiments()
    return {_method(names.load_experiment(paths[name], {})): name for name in reversed(paths)}


def run(folder: Folder, name: str) -> dict[str, Any]:
    status: dict[str, Any] = _status(folder, name) | trainers.log_of(folder, name)
    if "fights" not in status:  # it has not begun, or is damaged
        return status
    found = opened(folder, name)
    unchecked = f"{checks.NONE_YET} Its report can judge it at any time."
    verdict = status["verdict"] or [unchecked] * (not status.get("judging"))
    shown = {"settings": described(found.settings), "verdict": verdict, "charts": curves_of(found)}
    return status | shown


def population(folder: Folder, name: str, generation: int, page: int = 1) -> dict[str, Any]:
    """The nearest page of it, fittest first after the champion, or else a zoo's whole map."""
    found = opened(folder, name)
    generation = found.index(generation)
    members, row = found.population(generation), found.metrics[generation]
    best = [row[f"{role}_champion"] for role in found.species] or [row["champion"]]

    def card(creature: Creature, member: int | str) -> dict[str, Any]:
        origin = creature.origin or Origin()
        source = f"{name}@{generation}:{member}"
        shown = {"champion": origin.member in best, "species": origin.species}
        return shown | {"name": source, "spheres": spheres_of(creature)}

    if "cells" in row:
        kept = found.cells(generation)
        cards = {cell: card(creature, cell) for cell, creature in kept.items()}
        drawn = axes() if set(kept) <= set(cells.NAMES) else None
        return {"generation": generation, "cards": cards, "map": drawn, "page": 1, "pages": 1}
    fitness, pages = found.read(generation, "fitness")["fitness"], -(-len(members) // PAGE)
    page = min(max(page, 1), pages)
    order = np.lexsort(
        (-np.nan_to_num(fitness, nan=-np.inf), ~np.isin(np.arange(len(members)), best))
    )
    cards = {
        f"{'Champion' if i in best else 'Member'} {i}": card(members[i], i)
        | {"fitness": None if np.isnan(fitness[i]) else round(float(fitness[i]), 1)}
        for i in order[PAGE * (page - 1) :][:PAGE].tolist()
    }
    return {"generation": generation, "cards": cards, "page": page, "pages": pages}
