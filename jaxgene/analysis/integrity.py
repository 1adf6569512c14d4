"""Checking each file of a run against its checksum, and rebuilding those that can be."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from jaxgene.core import arrays, checksums, files
from jaxgene.core.errors import DamageError
from jaxgene.genome.creature import read_creature
from jaxgene.sim import replays
from jaxgene.sim.recording import Recording
from jaxgene.store import history, info
from jaxgene.store.checkpoints import Checkpoints
from jaxgene.store.run import Run

log = logging.getLogger(__name__)


class Fault(NamedTuple):
    path: Path
    cause: str
    rebuild: Callable[[], bytes | None] = lambda: None  # gives it back, if that can be done


def in_info(run: Run) -> Iterator[Fault]:
    layout = run.layout
    if run.info["custom"] is None:
        yield Fault(layout.info, "it is damaged or missing")
    for path in (layout.info, layout.info_copy) if run.info["version"] > 1 else ():
        if not checksums.unsealed(_bytes(path)):
            yield Fault(path, _cause(path))
    if cause := info.config_fault(layout, run.info, run.settings):
        yield Fault(layout.config, cause)
    elif not _matches(run, layout.config, run.info.get("files", {})):
        yield Fault(layout.config, _cause(layout.config))
    if run.info["version"] > 1 and _bytes(layout.metrics) != history.metrics_file(run.metrics):
        yield Fault(layout.metrics, _cause(layout.metrics))


def in_opponents(run: Run) -> Iterator[Fault]:
    for number in range(len(run.settings.opponents)):
        path = run.layout.opponent(number)
        if not _matches(run, path, run.info.get("files", {}), read_creature):
            yield Fault(path, _cause(path))


def in_checkpoints(run: Run) -> Iterator[tuple[int, dict[Path, str]]]:
    checkpoints, first = Checkpoints(run.layout.checkpoints), _first_with_checksums(run)
    for step in checkpoints.steps():
        if faults := checkpoints.faults(step, run.generations, step > first or not first):
            yield step, faults


def in_generations(run: Run, generations: Iterable[int]) -> Iterator[Fault]:
    """Each one's history, champion and stored fight."""
    layout, stored = run.layout, run.layout.stored_fights()
    for generation in generations:
        known, path = {}, layout.history(generation)
        try:
            if generation < _first_with_checksums(run):
                arrays.read_arrays(path, history.FORMAT_VERSION)
            elif not arrays.is_as_written(files.read_bytes(path)):
                raise DamageError
            if history.row_of(layout, generation) != run.metrics[generation]:
                yield Fault(path, f"it disagrees with {layout.metrics.name}")
            else:
                known = history.checksums_beside(layout, generation)
        except DamageError:
            yield Fault(path, _cause(path))
        path = layout.champion(generation)
        if not _matches(run, path, known, read_creature):
            yield Fault(path, _cause(path), functools.partial(_champion, run, generation))
        listed = {layout.path / name for name in known} - {path}
        for path in sorted(listed | {*stored.get(generation, ())}):
            if not _matches(run, path, known, Recording.load):
                rebuild = functools.partial(_fight, run, generation, known.get(layout.name(path)))
                yield Fault(path, _cause(path), rebuild)


def unsound_histories(run: Run, generations: range) -> set[int]:
    damaged = {fault.path for fault in in_generations(run, generations)}
    return {generation for generation in generations if run.layout.history(generation) in damaged}


def mend(run: Run, generations: Iterable[int]) -> None:
    """Rebuild what can be of those generations, and name the rest."""
    for step, faults in list(in_checkpoints(run)):
        Checkpoints(run.layout.checkpoints).set_aside(step, faults)
    for fault in in_generations(run, generations):
        data = None
        with contextlib.suppress(DamageError):
            data = fault.rebuild()
        if data:
            files.write(fault.path, data)
        outcome = "It has been rebuilt." if data else "What it held is lost, unless you restore it."
        log.warning("%s: %s. %s", fault.path, fault.cause, outcome)


def _first_with_checksums(run: Run) -> int:
    return run.info.get("checksums_from", run.generations + 1)


def _champion(run: Run, generation: int) -> bytes:
    member = run.population(generation)[run.metrics[generation]["champion"]]
    return history.champion_file(member.genotype, generation, run.settings, run.info)


def _fight(run: Run, generation: int, expected: str | None) -> bytes | None:
    data = expected and replays.fight_to_store_again(run, generation)
    return data if data and checksums.of(data) == expected else None


def _matches(
    run: Run, path: Path, known: dict[str, str], read: Callable[[Path], object] = files.read_bytes
) -> bool:
    """Its checksum. One that has none must at least be readable."""
    if run.layout.name(path) in known:
        return checksums.of(_bytes(path)) == known[run.layout.name(path)]
    with contextlib.suppress(DamageError):
        read(path)
        return True
    return False


def _bytes(path: Path) -> bytes:
    return files.read_bytes(path) if path.is_file() else b""


def _cause(path: Path) -> str:
    return "it has changed" if path.exists() else "it is missing"
