"""Finding a tournament's entries, and the settings that bind them all."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError, printable
from jaxgene.genome.creature import Creature
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.develop import grow, root_exposure, warn_of_clamping
from jaxgene.settings import Settings
from jaxgene.store import names
from jaxgene.store.names import Named, SettingsLike
from jaxgene.store.run import Run

log = logging.getLogger(__name__)
MAX_ENTRIES = 1000


class Entry(NamedTuple):
    name: str  # no other entry's
    source: str  # how it was given, or the file that was found
    creature: Creature


def enter(
    named: Sequence[Named], settings: SettingsLike, changes: dict[str, Any]
) -> tuple[list[Entry], list[dict[str, str]], Settings]:
    """The entries, those that were skipped, and the settings: those given, or else those of the
    runs that all the entries are from if they agree, or else the paper's."""
    found, skipped = [], []
    for source in (source for name in named for source in _sources(name)):
        label = source.name if isinstance(source, Creature) else str(source)
        try:
            found += [Entry(c.name, label, c) for c in names.load_all(source)]
        except JaxgeneError as error:
            skipped.append({"name": label, "reason": str(error)})
        if len(found) > MAX_ENTRIES:
            raise JaxgeneError(f"a tournament holds at most {MAX_ENTRIES:,} entries. Split it up.")
    if settings is None and all(entry.creature.home for entry in found):
        homes = list(names.settings_at_home([entry.creature for entry in found]).values())
        settings = homes[0] if len({(s.rules, s.body) for s in homes}) == 1 else None
    chosen, entries = names.gather([], settings, changes)[1], []
    for entry in found:
        try:
            _check(entry.creature, chosen.body)
            warn_of_clamping([entry.creature])
            entries.append(entry)
        except JaxgeneError as error:
            skipped.append({"name": entry.source, "reason": str(error)})
    return _named_apart(entries), skipped, chosen


def _sources(name: Named) -> Iterator[Named]:
    """A folder stands for the creature files and the runs anywhere in it."""
    name = name.path if isinstance(name, Run) else name
    path = files.resolved(name) if isinstance(name, str | Path) and names.exists(name) else None
    if path is None or not path.is_dir() or names.is_run(path):
        yield name
        return
    inside = [p for p in sorted(path.glob("*")) if not p.name.startswith((".", "__MACOSX"))]
    for real in inside:
        found = Path(str(name), real.name)
        if real.is_dir() and not (real.is_symlink() and not names.is_run(found)):
            yield from _sources(found)
        elif found.suffix.lower() == ".json":
            yield found
        elif found.suffix.lower() != ".html":
            log.warning("%s is left out: it is no .json file or run.", printable(str(found)))


def _check(creature: Creature, bounds: BodySettings) -> None:
    """It grows under its own bounds, and the result must be within the tournament's."""
    body = grow(creature)
    radii = [sphere.radius for sphere in body]
    has = {
        "max_spheres": len(body),
        "max_neurons": sum(len(sphere.node.neurons) for sphere in body),
        "max_radius": max(radii),
        "min_radius": min(radii),
        "min_exposure": root_exposure(body, bounds),
    }
    for name, value in has.items():
        limit = getattr(bounds, name)
        if value < limit if name.startswith("min") else value > limit:
            raise JaxgeneError(
                f"{creature.name} needs {name} = {value:g}, and the tournament's is {limit:g}."
            )


def _named_apart(entries: list[Entry]) -> list[Entry]:
    """A name that is shared gets its source added, and if that is not enough, a number."""
    counts, taken, result = Counter(entry.name for entry in entries), set(), []
    for entry in entries:
        shared = counts[entry.name] > 1 and entry.source != entry.name
        base = name = f"{entry.name} ({entry.source})" if shared else entry.name
        for number in range(2, len(entries) + 2):
            if name not in taken:
                break
            name = f"{base} #{number}"
        taken.add(name)
        result.append(entry._replace(name=name))
    return result
