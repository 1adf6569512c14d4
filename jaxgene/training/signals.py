"""Keeping a write whole when the user stops the run."""

import contextlib
import signal
import threading
from collections.abc import Iterator

from jaxgene.core.signals import STOPS


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Hold the signals to stop back until the block is done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    numbers = [n for n in STOPS if signal.getsignal(n) is not None]
    handlers = {n: signal.signal(n, lambda number, _: held.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])
