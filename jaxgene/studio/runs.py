"""Routes that read runs."""

import contextlib
import dataclasses
import functools
import threading
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.evolution.strategies import cells
from jaxgene.genome.creature import Creature
from jaxgene.store import history, names
from jaxgene.store.run import Run
from jaxgene.store.status import status_of
from jaxgene.studio import trainers
from jaxgene.studio.folder import Folder
from jaxgene.studio.workshop import spheres_of
from jaxgene.view.charts import CURVES
from jaxgene.view.zoo_map import axes

PAGE = 48  # creatures of a population
_POINTS = 200  # of a curve
_following = threading.Lock()


def opened(folder: Folder, name: str) -> Run:
    """Kept from request to request, so that following a run reads only its new generations."""
    layout = Layout(folder.inside(name))
    if not layout.holds_run:
        raise JaxgeneError(f"{name} is not a run folder. Check the path.")
    with _following:
        # Each start of a trainer replaces the metrics, and it then adds to them.
        found = _open(layout.path, tuple(_identity(path) for path in (layout.info, layout.metrics)))
        while layout.history(found.generations).exists():
            found.metrics.append(history.row_of(layout, found.generations))
    found.label = name
    return found


@functools.lru_cache(256)
def _open(path: Path, identities: object) -> Run:
    return Run(path)


def _identity(path: Path) -> tuple[int, float] | None:
    with contextlib.suppress(OSError):
        return path.stat().st_ino, path.stat().st_mtime if path.suffix == ".json" else 0
    return None


def catalogue(folder: Folder) -> dict[str, Any]:
    found, plain = folder.contents()
    return {
        "folder": str(folder.path),
        "built_in": list(names.built_in_creatures()),
        "runs": [name for name in found if names.exists(Layout(folder.path / name).history(0))],
        "files": [name for name in plain[".json"] if _holds(folder, name, b"radius")],
        "experiments": {n: names.about(path) for n, path in names.built_in_experiments().items()},
        "experiment_files": [n for n in plain[".toml"] if Path(n).name != "pyproject.toml"],
    }


def _holds(folder: Folder, name: str, word: bytes) -> bool:
    with contextlib.suppress(JaxgeneError):
        return word in files.read_bytes(folder.path / name, 1 << 16).lower()
    return False


def runs(folder: Folder) -> list[dict[str, Any]]:
    return [_status(folder, name) for name in folder.contents()[0]]


def _status(folder: Folder, name: str) -> dict[str, Any]:
    """Its state may also be "starting", "stopping", "failed" or "damaged"."""
    layout = Layout(folder.inside(name))
    begun = trainers.is_alive(layout.path)
    if not layout.holds_run and trainers.log_of(folder, name):
        return {"run": name, "state": "starting" if begun else "failed"}
    try:
        status = dataclasses.asdict(status_of(opened(folder, name)))
    except JaxgeneError as error:
        if not layout.holds_run:
            raise
        return {"run": name, "state": "damaged", "problem": str(error)}
    if status["state"] == "running" and layout.stop.exists():
        return status | {"state": "stopping"}
    return status | {"state": "starting"} if begun and status["state"] == "stopped" else status


def run(folder: Folder, name: str) -> dict[str, Any]:
    status: dict[str, Any] = _status(folder, name) | trainers.log_of(folder, name)
    if not status.get("champion"):
        return status
    rows = opened(folder, name).metrics[: status["generation"] + 1]
    edges = np.linspace(0, len(rows), min(len(rows), _POINTS), endpoint=False).astype(int)

    def curve(column: str) -> list[float]:
        values = np.nan_to_num(np.array([row[column] for row in rows], float))
        return (np.add.reduceat(values, edges) / np.diff([*edges, len(rows)])).round(3).tolist()

    charts = [
        {"title": title, "caption": caption, "lines": {v: curve(k) for k, v in columns.items()}}
        for title, (caption, columns) in CURVES.items()
    ]
    return status | {"x": curve("generation"), "charts": charts}


def population(
    folder: Folder, name: str, generation: int, page: NonNegativeInt = 0
) -> dict[str, Any]:
    """A page of it, fittest first after the champion, or else the whole of a zoo's map."""
    found = opened(folder, name)
    generation = found.index(generation)
    if kept := found.cells(generation):
        cards = {
            cell: _card(creature, f"{name}@{generation}:{cell}") for cell, creature in kept.items()
        }
        drawn = axes() if set(kept) <= set(cells.NAMES) else None
        return {"generation": generation, "cards": cards, "map": drawn, "pages": 1}
    members, fitness = found.population(generation), found.read(generation, "fitness")["fitness"]
    best = found.metrics[generation]["champion"]
    order = np.lexsort((-np.nan_to_num(fitness, nan=-np.inf), np.arange(len(members)) != best))
    cards = {
        f"{'Champion' if i == best else 'Member'} {i}": _card(
            members[i], f"{name}@{generation}:{i}"
        )
        | {"fitness": None if np.isnan(fitness[i]) else round(float(fitness[i]))}
        for i in order[PAGE * page :][:PAGE].tolist()
    }
    return {"generation": generation, "cards": cards, "pages": -(-len(members) // PAGE)}


def _card(creature: Creature, name: str) -> dict[str, Any]:
    return {"name": name, "spheres": spheres_of(creature)}
