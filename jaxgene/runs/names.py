"""Finding creatures and experiments by name, and the settings that creatures fight under."""

import dataclasses
import functools
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.core.schema import spelling
from jaxgene.evolution.strategy import CELL
from jaxgene.genome.creature import Creature, read_creature
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.pack import packed
from jaxgene.runs.run import Run
from jaxgene.settings import SECTION_OF, Settings

log = logging.getLogger(__name__)
PACKAGE = Path(__file__).parent.parent
_paper = functools.cache(Settings)
Named = Creature | Run | str | Path
_IN_RUN = re.compile(
    rf"(?P<run>.+)@(?P<generation>-?\d{{1,9}})(:(?P<member>\d{{1,9}}|all|{CELL}))?", re.IGNORECASE
)


def built_in_creatures() -> dict[str, Path]:
    return {path.stem: path for path in sorted((PACKAGE / "creatures").glob("*.json"))}


def built_in_experiments() -> dict[str, Path]:
    # A wheel carries the checkout's folder inside the package.
    folder = PACKAGE / "experiments"
    folder = folder if folder.is_dir() else PACKAGE.parent / "experiments"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def exists(name: str | Path) -> bool:
    try:
        return Path(name).expanduser().exists() and str(name) != ""
    except (OSError, ValueError, RuntimeError):
        return False


def _built_in(name: str, choices: dict[str, Path], kind: str) -> Path:
    for choice, path in choices.items():
        if spelling(choice) == spelling(name):
            return path
    raise JaxgeneError(
        f"there is no file, folder or built-in {kind} {name!r}. {suggest(name, choices)}"
    )


def find_experiment(name: str | Path) -> Path:
    """A file, a run folder's `config.toml`, or a built-in experiment."""
    if not exists(name):
        return _built_in(str(name), built_in_experiments(), "experiment")
    path = Path(name).expanduser()
    return path / "config.toml" if path.is_dir() else path


def find_generation(name: str) -> tuple[Run, int]:
    """`RUN@25`, or `RUN` for its latest."""
    match = None if exists(name) else _IN_RUN.fullmatch(name)
    if match and match["member"]:
        raise JaxgeneError(f"{name} is one creature. Name a generation, as RUN@25.")
    run = Run(Path(match["run"] if match else name).expanduser())
    return run, run.index(int(match["generation"]) if match else -1)


def find_runs(folders: Sequence[Path]) -> list[Run]:
    """Each folder's run, or the runs that `--seeds` or a sweep made inside it."""
    paths: dict[Path, Path] = {}
    for folder in (folder.expanduser() for folder in folders):
        inside = sorted([*folder.glob("*/config.toml"), *folder.glob("*/*/config.toml")])
        alone = (folder / "config.toml").exists() or not inside
        for path in [folder] if alone else [config.parent for config in inside]:
            paths.setdefault(path.resolve(), path)
    runs = [Run(path) for path in paths.values()]
    for run in runs:
        run.index(-1)
    return runs


def load_all(name: Named) -> list[Creature]:
    """As `load`, and `RUN@25:all` is that whole generation."""
    if isinstance(name, Creature | Run):
        return [name.champion() if isinstance(name, Run) else name]
    if not isinstance(name, str | os.PathLike):
        raise JaxgeneError(
            f"{name!r:.60} is no creature. Give a Creature, a Run, a path or a name."
        )
    name = str(name)
    if match := None if exists(name) else _IN_RUN.fullmatch(name):
        run, generation = find_generation(f"{match['run']}@{match['generation']}")
        if not match["member"]:
            return [run.champion(generation)]
        member = match["member"].lower()
        if re.fullmatch(CELL, member):
            if member not in (held := run.cells(generation)):
                advice = suggest(member, held) if held else "That generation has none."
                raise JaxgeneError(f"{name}: nobody holds that cell. {advice}")
            return [held[member]]
        members = run.population(generation)
        if member == "all":
            return members
        if int(member) >= len(members):
            raise JaxgeneError(f"{name}: choose a member from 0 to {len(members) - 1}.")
        return [members[int(member)]]
    if not exists(name):
        return [read_creature(_built_in(name, built_in_creatures(), "creature"))]
    path = Path(name).expanduser()
    if path.is_dir():
        return [Run(path).champion()]
    home = path.resolve().parent.parent
    at_home = path.resolve().parent.name == "champions" and (home / "config.toml").exists()
    return [dataclasses.replace(read_creature(path), home=home if at_home else None)]


def load(name: Named) -> Creature:
    """A creature from a `.json` file, `RUN`, `RUN@25`, `RUN@25:17` or a built-in name."""
    creatures = load_all(name)
    if len(creatures) > 1:
        raise JaxgeneError(f"{name} is a whole generation. Name one member, as RUN@25:17.")
    return creatures[0]


def gather(
    names: Sequence[Named], settings: Settings | str | Path | None, changes: dict[str, Any]
) -> tuple[list[Creature], Settings]:
    """Load creatures, with the settings that they meet under: those given, or else those of the
    first run named. Each keeps its own body bounds, except where others are asked for."""
    creatures = [load(name) for name in names]
    if settings is None:
        homes = list(settings_at_home(creatures).items())
        chosen = homes[0][1] if homes else _paper()
        chosen = chosen.changed(**changes) if changes else chosen
        for home, theirs in homes[1:]:
            if theirs.rules != homes[0][1].rules:
                differing = homes[0][1].differences(theirs)
                keys = [k for k in differing if SECTION_OF.get(k, k) in theirs.rules._fields]
                log.warning(
                    "%s evolved in another arena (%s); using the settings of %s.",
                    *(home, ", ".join(keys), homes[0][0]),
                )
        asked = {spelling(name) for name in changes}
        bounds = {name: value for name, value in chosen.body if spelling(name) in asked}
    else:
        if isinstance(settings, Settings):
            chosen = settings.changed(**changes) if changes else settings
        else:
            chosen = Settings.load(find_experiment(settings), **changes)
        bounds = chosen.body.model_dump(exclude_defaults=True)
    bound = functools.cache(lambda body: BodySettings(**body.model_dump() | bounds))
    for i, creature in enumerate(creatures):
        if bounds and bound(creature.body) != creature.body:
            creatures[i] = dataclasses.replace(creature, body=bound(creature.body))
        packed(creatures[i])
    return creatures, chosen


def settings_at_home(creatures: Sequence[Creature]) -> dict[Path, Settings]:
    """Those of each run that one of the creatures is from."""
    homes = dict.fromkeys(creature.home for creature in creatures)
    return {home: Settings.load(home / "config.toml") for home in homes if home}
