"""Runs that are kept open from request to request, so that only new generations are read."""

import contextlib
import functools
import threading
from pathlib import Path

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.store import history
from jaxgene.store.run import Run
from jaxgene.studio.folder import Folder

_following = threading.Lock()


def opened(folder: Folder, name: str) -> Run:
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
