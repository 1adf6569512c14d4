"""Routes that start and stop training. A trainer is an ordinary process, which outlives us."""

import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import pydantic

from jaxgene.core import files
from jaxgene.core.children import import_variables
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout, outside_records
from jaxgene.store import names
from jaxgene.store.lock import is_locked
from jaxgene.studio.folder import LOG, Folder
from jaxgene.training import validation
from jaxgene.training.jobs import Job

_MOST = 8  # trainers at once
_NUMBERS = ("generations", "fights", "population", "seed")  # the settings that the page offers
_Names = Annotated[list[str], pydantic.Field(max_length=100)]
_started: dict[Path, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()


class Order(pydantic.BaseModel, extra="forbid"):
    name: str
    experiment: str
    founders: _Names = []
    opponents: _Names = []
    changes: dict[str, int] = {}  # of settings


def is_alive(path: Path) -> bool:
    """Whether a trainer that this studio started there is."""
    return path in _started and _started[path].poll() is None


def log_of(folder: Folder, name: str) -> dict[str, str]:
    """The studio's last command there, and any warnings and errors at the end of its output."""
    path = folder.inside(Path(name, LOG))
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        command = file.readline(1 << 16).decode(errors="replace").strip()
        file.seek(max(file.tell(), path.stat().st_size - 4000))
        lines = file.read(4000).decode(errors="replace").splitlines()
    said = [line for line in lines if line.startswith("warning: ") or "rror: " in line]
    return {"command": command, "said": "\n".join(said[-5:])}


def plan(folder: Folder, order: Order) -> dict[str, Any]:
    """The command, if it is valid, and the experiment's own numbers."""
    own = folder.experiment(order.experiment)
    numbers = {name: getattr(own, name) for name in _NUMBERS}
    try:
        return {"defaults": numbers, "command": shlex.join(["jaxgene", *_words(folder, order)])}
    except JaxgeneError as error:
        return {"defaults": numbers, "problem": str(error).replace(f"{folder.path}/", "")}


def _words(folder: Folder, order: Order) -> list[str]:
    if unknown := order.changes.keys() - set(_NUMBERS):
        raise JaxgeneError(f"{min(unknown)} is set in an experiment file.")
    out, own = outside_records(folder.inside(order.name)), folder.experiment(order.experiment)
    if out == folder.path or Layout(out).holds_run:
        raise JaxgeneError("that name is empty, or is a run's already. Choose another.")
    given = {"founders": order.founders, "opponents": order.opponents}
    named = {role: [folder.source(n) for n in given[role] or getattr(own, role)] for role in given}
    job = Job(out, own.changed(**order.changes, **named))
    validation.check_folder(job, {}, False)
    validation.founders_of(job)
    validation.opponents_of(job, None)
    words = ["train", _word(order.experiment), "--out", _word(folder.name_of(out))]
    for name, value in order.changes.items():
        words += [f"--{name}", str(value)]
    for role in filter(given.get, given):
        words += [f"--{role}", *map(_word, given[role])]
    return words


def _word(name: str) -> str:
    """So that it passes neither for a flag nor for a home folder."""
    return f"./{name}" if name.startswith(("-", "~")) else name


def start(folder: Folder, order: Order) -> str:
    out = folder.inside(order.name)
    _launch(folder, out, _words(folder, order))
    return folder.name_of(out)


def resume(folder: Folder, name: str) -> None:
    out = folder.inside(name)
    if not names.is_run(out):
        raise JaxgeneError(f"{name} never began. Start it anew.")
    _launch(folder, out, ["train", "--out", _word(folder.name_of(out)), "--resume"])


def stop(folder: Folder, name: str) -> None:
    layout = Layout(folder.inside(name))
    if is_alive(layout.path):
        _started[layout.path].terminate()
    if is_locked(layout):
        files.write(layout.stop, b"")


def _launch(folder: Folder, out: Path, words: list[str]) -> None:
    with _starting:
        if is_alive(out) or is_locked(Layout(out)):
            raise JaxgeneError(f"{out} is running already.")
        if sum(map(is_alive, _started)) >= _MOST:
            raise JaxgeneError(f"this studio has {_MOST} runs going. Stop one, or wait.")
        files.write(out / LOG, os.fsencode(shlex.join(["jaxgene", *words]) + "\n"))
        with (out / LOG).open("ab") as log:
            _started[out] = subprocess.Popen(
                [sys.executable, "-P", "-m", "jaxgene", *words],  # -P: nothing here is imported
                cwd=folder.path,
                env=os.environ | import_variables(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
