"""Finding creatures and experiments by name."""

import dataclasses
import functools
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.core.layout import Layout
from jaxgene.core.schema import spelling
from jaxgene.evolution.strategy import CELL
from jaxgene.genome.creature import Creature, read_creature
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.settings import MAX_NEURONS, BodySettings
from jaxgene.phenotype.develop import sketch
from jaxgene.settings import Settings
from jaxgene.settings.origins import origin_in, settings_of
from jaxgene.store import info
from jaxgene.store.agents import read_fighter
from jaxgene.store.learned import LearnedLayout
from jaxgene.store.run import Run

log = logging.getLogger(__name__)
PACKAGE = Path(__file__).parent.parent
Named = Creature | Genotype | Run | str | Path
SettingsLike = Settings | str | Path | None
IN_RUN = re.compile(
    r"(?P<run>.+)@(?P<generation>-?\d{1,9})(:(?P<member>[a-z0-9_-]{1,32}))?", re.IGNORECASE
)


@functools.cache
def built_in_creatures() -> dict[str, Path]:
    return {path.stem: path for path in sorted((PACKAGE / "creatures").glob("*.json"))}


@functools.cache
def built_in_experiments() -> dict[str, Path]:
    # A wheel carries the checkout's folder inside the package.
    folder = PACKAGE / "experiments"
    folder = folder if folder.is_dir() else PACKAGE.parent / "experiments"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def about(experiment: Path) -> str:
    """A built-in one's comments."""
    return " ".join(
        line[2:] for line in files.read_text(experiment).splitlines() if line[:1] == "#"
    )


def exists(name: str | Path) -> bool:
    try:
        return files.resolved(name).exists()
    except (OSError, JaxgeneError):
        return False


def is_run(name: str | Path) -> bool:
    return exists(name) and Layout(files.resolved(name)).holds_run


def is_learned(name: str | Path) -> bool:
    """Whether it is a folder of `jaxgene learn`."""
    return exists(name) and LearnedLayout(files.resolved(name)).is_learned


def _is_built_in(name: str | Path, choices: dict[str, Path]) -> bool:
    """A file or a run of a built-in's name is taken in its place, but no other folder is."""
    if not exists(name):
        return True
    if spelling(str(name)) not in map(spelling, choices):
        return False
    path = files.resolved(name)
    if path.is_dir() and not (is_run(path) or is_learned(path) or Layout(path).config.exists()):
        return True
    if isinstance(name, str):
        log.warning("%s is taken for %s, and not for the built-in one.", name, path)
    return False


def _built_in(name: str, choices: dict[str, Path], kind: str) -> Path:
    for choice, path in choices.items():
        if spelling(choice) == spelling(name):
            return path
    raise JaxgeneError(
        f"there is no file, folder or built-in {kind} {name!r}. {suggest(name, choices)}"
    )


def load_experiment(name: str | Path, changes: dict[str, Any]) -> Settings:
    """A file, a run's own settings, a folder's `config.toml`, or a built-in experiment."""
    if not isinstance(name, str | os.PathLike):
        raise JaxgeneError(f"{name!r:.60} is no experiment. Give Settings, a path or a name.")
    if _is_built_in(name, choices := built_in_experiments()):
        return Settings.load(_built_in(str(name), choices, "experiment"), **changes)
    layout = Layout(files.resolved(name))
    if layout.holds_run:
        return info.read(layout)[1].changed(**changes)
    return Settings.load(layout.config if layout.path.is_dir() else name, **changes)


def find_generation(name: str) -> tuple[Run, int]:
    """`RUN@25`, or `RUN` for its latest."""
    match = None if exists(name) else IN_RUN.fullmatch(name)
    if match and match["member"]:
        raise JaxgeneError(f"{name} is one creature. Name a generation, as RUN@25.")
    run = Run(match["run"] if match else name)
    return run, run.index(int(match["generation"]) if match else -1)


def run_folders(folders: Sequence[str | Path]) -> list[Path]:
    """Each folder, or the runs that `--seeds` or a sweep made inside it."""
    paths: dict[Path, Path] = {}
    for folder in map(Path, folders):
        real = files.resolved(folder)
        inside = sorted([*real.glob("*/"), *real.glob("*/*/")]) if exists(real) else []
        found = [] if is_run(real) else [folder / p.relative_to(real) for p in inside if is_run(p)]
        for path in found or [folder]:
            paths.setdefault(files.resolved(path), path)
    return list(paths.values())


def find_runs(folders: Sequence[str | Path]) -> list[Run]:
    runs = [Run(path) for path in run_folders(folders)]
    for run in runs:
        run.index(-1)
    return runs


def load_all(name: Named) -> list[Creature]:
    """As `load`, and `RUN@25:all` is that whole generation."""
    if isinstance(name, Creature | Run):
        return [name.champion() if isinstance(name, Run) else name]
    if isinstance(name, Genotype):
        return [_embodied(name)]
    if not isinstance(name, str | os.PathLike):
        raise JaxgeneError(
            f"{name!r:.60} is no creature. Give a Creature, its genotype, a Run, a path or a name."
        )
    name = str(name)
    if match := None if exists(name) else IN_RUN.fullmatch(name):
        run, generation = find_generation(f"{match['run']}@{match['generation']}")
        if not match["member"]:
            return [run.champion(generation)]
        member = match["member"].lower()
        cell = re.fullmatch(CELL, member) and not run.species
        if not (cell or member == "all" or member.isdecimal()):
            return [run.champion(generation, member)]
        if cell:
            if member not in (held := run.cells(generation)):
                advice = suggest(member, held) if held else "That generation has none."
                raise JaxgeneError(f"{name}: that cell of the zoo is empty. {advice}")
            return [held[member]]
        members = run.population(generation)
        if member == "all":
            return members
        if int(member) >= len(members):
            raise JaxgeneError(f"{name}: choose a member from 0 to {len(members) - 1}.")
        return [members[int(member)]]
    if _is_built_in(name, choices := built_in_creatures()):
        return [read_creature(_built_in(name, choices, "creature"))]
    path = files.resolved(name)
    if path.is_dir():
        return [LearnedLayout(path).read_agent() if is_learned(path) else Run(path).champion()]
    return [_from_file(path)]


def _embodied(genotype: Genotype) -> Creature:
    """Within the paper's bounds, but with room for all of its spheres and neurons."""
    body, paper = sketch(Creature(genotype)), BodySettings()
    neurons = min(sum(len(sphere.node.neurons) for sphere in body), MAX_NEURONS)
    bounds = BodySettings(
        max_spheres=max(len(body), paper.max_spheres), max_neurons=max(neurons, paper.max_neurons)
    )
    return Creature(genotype, body=bounds)


def _from_file(path: Path) -> Creature:
    creature, home = read_fighter(path), path.parent.parent
    settings_of(creature.origin, str(path))  # so that a fault in them is named with its file
    if creature.origin or path.parent.name != "champions" or not is_run(home):
        return creature
    # A champion's file of version 1 says nothing of its run.
    generation = int(path.stem) if path.stem.isdecimal() else None
    origin = origin_in(info.read(Layout(home))[1], generation, Layout(home).run_name)
    return dataclasses.replace(creature, origin=origin)


def load(name: Named) -> Creature:
    """Get a `Creature` by its `name`: a built-in one, a `.json` file, `RUN`, `RUN@25` or any other
    form in docs/commands.md#naming-a-creature. A folder of `jaxgene learn` gives its `Agent`.

        buggy = jaxgene.load("buggy")
    """
    creatures = load_all(name)
    if len(creatures) > 1:
        raise JaxgeneError(f"{name} is a whole generation. Name one member, as RUN@25:17.")
    return creatures[0]
