"""A signal stops a command wherever it lands."""

import signal
import subprocess
import sys

import pytest

PROGRAM = """
import contextlib, gc, signal, sys, time
from jaxgene.cli import main

def send(*_):
    if not sent:
        sent.append(True)
        signal.raise_signal({number})

def command(words):
    {place}
    for _ in range(3000):
        time.sleep(0.01)

sent, main._dispatch = [], command
main.main([])
"""
PLACES = {
    "a collector's callback": "gc.callbacks.append(send); gc.collect()",
    "a finaliser": "type('Doomed', (), {'__del__': send})()",
    "a bare except": "with contextlib.suppress(BaseException): send()",
    # jaxlib's native modules make enums while they load, and abort at any exception.
    "a native import": "import enum; make = enum.EnumType.__setattr__; "
    "enum.EnumType.__setattr__ = lambda *a: (a[0].__module__.startswith('jaxlib') and send(), "
    "make(*a))[1]; import jaxlib._jax",
}


def ending(place, number):
    program = PROGRAM.format(place=place, number=int(number))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    return done.returncode, done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("place", PLACES)
def test_a_signal_is_obeyed_quietly_where_no_exception_can_pass(place, number):
    assert ending(PLACES[place], number) == (128 + number, b"")


def test_a_command_that_ends_on_a_signal_is_not_stopped_again():
    place = (
        "import atexit; atexit.register(time.sleep, 0.5)\n"
        "    with contextlib.suppress(KeyboardInterrupt): send()\n"
        "    return"
    )
    assert ending(place, signal.SIGINT) == (0, b"")
