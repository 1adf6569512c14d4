"""One trainer a folder. The system holds the lock, so it goes when its process does."""

import contextlib
import logging

import filelock

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout

log = logging.getLogger(__name__)
_PATIENCE = 0.5  # seconds, since `is_locked` holds the lock for an instant


def lock(layout: Layout) -> contextlib.ExitStack:
    """Close the result to let go."""
    held = contextlib.ExitStack()
    with files.writing(layout.path):
        files.make_folder(layout.path)
        layout.lock.open("ab").close()
    try:
        held.enter_context(
            filelock.FileLock(layout.lock, timeout=_PATIENCE, fallback_to_soft=False)
        )
    except filelock.Timeout:
        raise JaxgeneError(
            f"another trainer is running in {layout.path}. Stop it, or choose another --out."
        ) from None
    except OSError as error:
        log.warning("%s cannot be locked (%s). Run only one trainer in it.", layout.path, error)
    return held


def is_locked(layout: Layout) -> bool:
    """Not by `filelock`, which would write."""
    import fcntl

    with contextlib.suppress(OSError), layout.lock.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
