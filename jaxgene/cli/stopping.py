"""Ctrl-C, SIGTERM and a closed terminal as an exception that cannot get lost.

A handler runs wherever Python happens to be. An exception there may be dropped, as in a finaliser
or in JAX's callback for the garbage collector, or abort the process, as in a native module's
import. In both cases the signal is sent again a moment later.
"""

import _thread
import contextlib
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import ExtensionFileLoader
from types import FrameType

from jaxgene.core.signals import STOPS

_PAUSE = 0.1  # seconds before a signal is sent again
_NATIVE_IMPORT = (
    ExtensionFileLoader.create_module.__code__,
    ExtensionFileLoader.exec_module.__code__,
)
_listening = False


class Stopped(KeyboardInterrupt):
    """The argument is the signal's number."""

    def __del__(self) -> None:
        _repeat(self.args[0])


@contextlib.contextmanager
def stoppable() -> Iterator[None]:
    """For the whole of a program, which must leave the block as soon as it catches `Stopped`."""
    global _listening
    _listening, report = True, sys.unraisablehook
    sys.unraisablehook = lambda lost: None if lost.exc_type is Stopped else report(lost)
    for number in STOPS:
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, _stop)
    try:
        yield
    finally:
        _listening = False


@contextlib.contextmanager
def stopping_if(asked: Callable[[], bool]) -> Iterator[None]:
    """As Ctrl-C, once `asked` is true. It needs no signal from outside, which Windows lacks."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(2 * _PAUSE):
            if asked():
                _thread.interrupt_main()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _stop(number: int, frame: FrameType | None) -> None:
    if not any(caller.f_code in _NATIVE_IMPORT for caller, _ in traceback.walk_stack(frame)):
        raise Stopped(number)
    _repeat(number)


def _repeat(number: int) -> None:
    def send() -> None:
        time.sleep(_PAUSE)
        if _listening:
            signal.raise_signal(number)

    if _listening:
        _thread.start_new_thread(send, ())  # `threading` takes locks that this thread may hold
