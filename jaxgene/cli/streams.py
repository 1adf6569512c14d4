"""The program's output, which may be closed, or lose its reader at any time."""

import io
import os
import sys
from typing import Any


class _Aside(io.FileIO):
    """Progress and warnings are not worth a command's work, so what cannot be said is dropped."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def prepare() -> None:
    # One that is closed gets a stand-in, or a run's file would take its number, and its text.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdout = sys.stdout or io.TextIOWrapper(_Aside(1, "w", closefd=False))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if os.name == "posix":  # Windows has a stream of its own for the console
        aside = io.BufferedWriter(_Aside(2, "w", closefd=False))
        encoding = sys.stderr.encoding if sys.stderr else None
        sys.stderr = io.TextIOWrapper(aside, encoding, "backslashreplace", line_buffering=True)
