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

from jaxgene.core.children import start_time
from jaxgene.core.layout import Layout

BEAT = 5.0  # seconds
_MISSED = 6  # beats without a sign, after which the trainer counts as dead


class Pulse(NamedTuple):
    host: str
    process: int
    time: float
    namespace: str = ""

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    @property
    def is_alive(self) -> bool:
        """Here it is so even while it is suspended. A later process may have its number."""
        recent = time.time() - self.time < _MISSED * BEAT
        if not self.is_local or self.namespace not in ("", _namespace()):
            return recent
        started = start_time(self.process)
        return started is not None and (recent or started <= self.time)


def _namespace() -> str:
    """Of process numbers. A container may have its host's name, but numbers of its own."""
    with contextlib.suppress(OSError):
        return str(Path("/proc/self/ns/pid").stat().st_ino)
    return ""


def _path(layout: Layout) -> Path:
    return layout.path / ".trainer"


def read(layout: Layout) -> Pulse | None:
    # Opened, since a network filesystem may answer a plain `stat` from its cache.
    with contextlib.suppress(OSError, ValueError), _path(layout).open() as file:
        line, _, namespace = file.read(1000).partition("\n")
        host, _, process = line.rpartition(" ")
        if 0 < int(process) < 1 << 31:
            return Pulse(host, int(process), os.fstat(file.fileno()).st_mtime, namespace)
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
        path.write_text(f"{socket.gethostname()} {os.getpid()}\n{_namespace()}")
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        with contextlib.suppress(OSError):
            path.unlink()
