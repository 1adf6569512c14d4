"""Generations that a resume fights again, since they came after its checkpoint.

Their records stay. Only if one ends otherwise than it did do they make way, and then they are
moved, not deleted.
"""

import logging
from pathlib import Path

from jaxgene.core import files
from jaxgene.core.layout import Layout
from jaxgene.evolution.generation import Result
from jaxgene.store import history, storage
from jaxgene.store.run import Run

log = logging.getLogger(__name__)


def is_as_stored(run: Run, result: Result) -> bool:
    """Whether it has the creatures and the outcomes of that generation's history, in which
    an earlier release kept fewer measures."""
    genotypes, outcomes = run.read(result.generation, "genotypes", "outcomes").values()
    fields = {*(outcomes.dtype.names or ())} & {*(result.outcomes.dtype.names or ())}
    return genotypes.tobytes() == storage.genotypes_of(result.members).tobytes() and all(
        outcomes[name].tobytes() == result.outcomes[name].tobytes() for name in fields
    )


def histories(layout: Layout) -> list[int]:
    """The generations that have a history file."""
    names = (path.stem for path in layout.history(0).parent.glob("*.npz"))
    return sorted(int(name) for name in names if name.isascii() and name.isdigit())


def set_aside(run: Run, first: int, cause: str) -> None:
    """Move the records from generation `first` on. The newest go first, so that what is left is a
    whole run at every moment."""
    layout, fights = run.layout, run.layout.stored_fights()
    last = max([run.generations - 1, *histories(layout)])
    folder = layout.path / "superseded"
    with files.writing(folder):
        aside = Layout(folder / f"{first}-{len(list(folder.glob('*')))}")
        files.write(aside.metrics, history.metrics_file(run.metrics[first:]))
        files.write(layout.metrics, history.metrics_file(run.metrics[:first]))
        for later in range(last, first - 1, -1):
            for path in (layout.history(later), layout.champion(later), *fights.get(later, ())):
                if path.exists():
                    _move(path, aside.path / layout.name(path))
    log.warning("%s. Its generations %d to %d are now in %s.", cause, first, last, aside.path)


def _move(path: Path, target: Path) -> None:
    files.make_folder(target.parent)
    files.patiently(path.rename, target)
    files.flush(target.parent)
    files.flush(path.parent)
