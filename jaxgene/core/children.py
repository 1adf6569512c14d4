"""Starting, watching and ending other processes, alike on every system."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

# For `Popen`: the terminal's Ctrl-C and its closing do not reach the child. Each system ignores the
# other's option.
DETACHED: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": sum(
        getattr(subprocess, name, 0) for name in ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")
    ),
}


def import_variables() -> dict[str, str]:
    """Notebooks and clusters add packages through `sys.path`, which a child does not inherit. The
    working folder stays out, or a user's `random.py` there would be imported."""
    folders = (str(Path(entry).absolute()) for entry in sys.path if entry)
    return {"PYTHONPATH": os.pathsep.join(folders), "PYTHONSAFEPATH": "1"}


def start_time(number: int) -> float | None:
    """Of the process, if it is alive."""
    try:
        process = psutil.Process(number)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.AccessDenied:  # it is another user's
        return 0.0
    except psutil.Error:
        return None


def wait_for_end(number: int) -> None:
    """Of any process, whether or not it is a child."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(number)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)


def kill_tree(number: int) -> None:
    """Of a `DETACHED` process. Where there are process groups, its orphans end too."""
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(number)
        for process in [parent, *parent.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.kill()
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(number, signal.SIGKILL)
