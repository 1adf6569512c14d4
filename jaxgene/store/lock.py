"""One trainer a folder. The system holds the lock, so it goes when its process does. Where the
lock cannot tell whether there is a trainer, its pulse does."""

import contextlib

import filelock

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.store import pulse

_PATIENCE = 0.5  # seconds, since `is_locked` holds the lock for an instant


def lock(layout: Layout) -> contextlib.ExitStack:
    """Close the result to let go."""
    taken = JaxgeneError(
        f"another trainer is running in {layout.path}. Stop it, or choose another --out."
    )
    with files.writing(layout.path):
        files.make_folder(layout.path)
        layout.lock.open("ab").close()
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(
                filelock.FileLock(layout.lock, timeout=_PATIENCE, fallback_to_soft=False)
            )
            locks_work = True
        except filelock.Timeout:
            raise taken from None
        except (OSError, NotImplementedError):
            locks_work = False
        other = pulse.read(layout)
        if other and not (other.is_local and locks_work) and pulse.goes_on(layout, other):
            raise taken
        held.enter_context(pulse.beating(layout))
        return held.pop_all()


def is_locked(layout: Layout) -> bool:
    """Whether a trainer is running there. By its pulse, since to try the lock would write."""
    found = pulse.read(layout)
    return bool(found and found.is_alive)
