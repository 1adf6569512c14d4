"""A trainer's sign of life: a file that names it, and that it touches every few seconds.

Some filesystems have no locks, and others have locks that only the same host can see.
"""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jaxgene.core.layout import Layout

BEAT = 5.0  # seconds
_MISSED = 6  # beats without a sign, after which the trainer counts as dead


class Pulse(NamedTuple):
    host: str
    process: int
    time: float

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    @property
    def is_alive(self) -> bool:
        if self.is_local:
            try:
                os.kill(self.process, 0)
            except ProcessLookupError:
                return False
            except PermissionError:  # it is another user's
                pass
        return time.time() - self.time < _MISSED * BEAT


def _path(layout: Layout) -> Path:
    return layout.path / ".trainer"


def read(layout: Layout) -> Pulse | None:
    # Opened, since a network filesystem may answer a plain `stat` from its cache.
    with contextlib.suppress(OSError, ValueError), _path(layout).open() as file:
        host, _, process = file.read(1000).rpartition(" ")
        if 0 < int(process) < 1 << 31:
            return Pulse(host, int(process), os.fstat(file.fileno()).st_mtime)
    return None


def goes_on(layout: Layout, first: Pulse) -> bool:
    """Watches until that trainer beats again, ends, or has been silent for too long."""
    deadline = time.monotonic() + _MISSED * BEAT  # should its clock be ahead
    while (now := read(layout)) == first and first.is_alive and time.monotonic() < deadline:
        time.sleep(BEAT / 25)
    return now not in (None, first)


@contextlib.contextmanager
def beating(layout: Layout) -> Iterator[None]:
    """A disk that fails is reported by the trainer's next real write."""
    path, ended = _path(layout), threading.Event()

    def beat() -> None:
        while not ended.wait(BEAT):
            with contextlib.suppress(OSError):
                os.utime(path)

    with contextlib.suppress(OSError):
        path.write_text(f"{socket.gethostname()} {os.getpid()}")
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        with contextlib.suppress(OSError):
            path.unlink()
