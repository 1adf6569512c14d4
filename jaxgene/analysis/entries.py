"""Finding a tournament's entries, and the settings that bind them all."""

import contextlib
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError, printable
from jaxgene.core.schema import spelling
from jaxgene.genome.creature import Creature
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.develop import warn_of_clamping
from jaxgene.phenotype.limits import excesses, weigh_in
from jaxgene.settings import Settings
from jaxgene.settings.origins import settings_of
from jaxgene.settings.unused import RULES, warn_of_others
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store import names
from jaxgene.store.match_setup import ArenaUsed, choose_arena
from jaxgene.store.names import Named, SettingsLike
from jaxgene.store.run import Run

log = logging.getLogger(__name__)
MAX_ENTRIES = 1000


class Entry(NamedTuple):
    name: str  # no other entry's
    source: str  # how it was given, or the file that was found
    creature: Creature


class Field(NamedTuple):
    entries: list[Entry]
    skipped: list[dict[str, str]]
    settings: Settings
    arena: ArenaUsed


def enter(
    named: Sequence[Named], settings: SettingsLike, changes: dict[str, Any], backend: Choice
) -> Field:
    """What is found in a folder, and cannot be read or is beyond the limits, is skipped. What is
    named itself is meant to take part, so there it is an error."""
    found: list[tuple[Entry, bool]] = []
    skipped: list[dict[str, str]] = []

    @contextlib.contextmanager
    def skipping(label: str, in_folder: bool) -> Iterator[None]:
        try:
            yield
        except JaxgeneError as error:
            if not in_folder:
                raise
            skipped.append({"name": label, "reason": str(error)})

    for name in (name.path if isinstance(name, Run) else name for name in named):
        for source in _sources(name):
            label = str(source) if isinstance(source, str | Path) else ""
            with skipping(label, in_folder := source is not name):
                creatures = names.load_all(source)
                found += [(Entry(c.name, label or c.name, c), in_folder) for c in creatures]
            if len(found) > MAX_ENTRIES:
                raise JaxgeneError(
                    f"a tournament holds at most {MAX_ENTRIES:,} entries. Split it up."
                )
    fitting = []
    limits = _limits([entry.creature for entry, _ in found], settings, changes)
    for entry, in_folder in found:
        with skipping(entry.source, in_folder):
            _check(entry.creature, limits)
            fitting.append((entry, in_folder))
    # The first entry that carries an arena, and may take part in that, chooses it.
    density = {name: value for name, value in changes.items() if spelling(name) == "density"}
    for entry, in_folder in [pair for pair in fitting if settings is None and _carries(pair[0])]:
        own, refusals = choose_arena([entry.creature], None, density)[0], len(skipped)
        with skipping(entry.source, in_folder):
            weigh_in(entry.creature, limits.max_mass, own.world.density)
        if len(skipped) == refusals:
            own = choose_arena([entry.creature], None, changes)[0]
            with skipping(entry.source, in_folder):
                open_arena(own.rules, backend).admit([entry.creature])
                break
        fitting.remove((entry, in_folder))
    chosen, arena = choose_arena([entry.creature for entry, _ in fitting], settings, changes)
    simulator, entries = open_arena(chosen.rules, backend), []
    for entry, in_folder in fitting:
        with skipping(entry.source, in_folder):
            weigh_in(entry.creature, limits.max_mass, chosen.world.density)
            simulator.admit([entry.creature])
            entries.append(entry)
    warn_of_others(changes, RULES)
    for entry in entries:
        warn_of_clamping([entry.creature])
    return Field(_named_apart(entries), skipped, chosen, arena)


def _carries(entry: Entry) -> bool:
    return bool(settings_of(entry.creature.origin, entry.name))


def _limits(
    creatures: Sequence[Creature], settings: SettingsLike, changes: dict[str, Any]
) -> BodySettings:
    """Those given, or else those that all the entries evolved within, or else the paper's."""
    if settings is not None:
        return choose_arena([], settings, changes)[0].body
    evolved = all(c.origin and c.origin.rules is not None for c in creatures)
    alike = len({creature.body for creature in creatures}) == 1
    shared = Settings(body=creatures[0].body) if evolved and alike else Settings()
    bounds = set(map(spelling, ("body", *BodySettings.model_fields)))
    return shared.changed(**{k: v for k, v in changes.items() if spelling(k) in bounds}).body


def _sources(name: Named) -> Iterator[Named]:
    """A folder stands for the creature files and the runs anywhere in it."""
    path = files.resolved(name) if isinstance(name, str | Path) and names.exists(name) else None
    if path is None or not path.is_dir() or names.is_run(path) or names.is_learned(path):
        yield name
        return
    inside = [p for p in sorted(path.glob("*")) if not p.name.startswith((".", "__MACOSX"))]
    for real in inside:
        found = Path(str(name), real.name)
        if real.is_dir() and (
            not real.is_symlink() or names.is_run(found) or names.is_learned(found)
        ):
            yield from _sources(found)
        elif found.suffix.lower() == ".json":
            yield found
        elif found.suffix.lower() != ".html":
            log.warning("%s is left out: it is no .json file or run.", printable(str(found)))


def _check(creature: Creature, bounds: BodySettings) -> None:
    """It grows under its own bounds, and the result must be within the tournament's."""
    for name, value in excesses(creature, bounds).items():
        raise JaxgeneError(
            f"{creature.name} needs {name} = {value:g}, and the tournament's is "
            f"{getattr(bounds, name):g}. Leave it out, or give another {name}."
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
