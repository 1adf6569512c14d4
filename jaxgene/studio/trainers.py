"""Routes that start and stop training. A trainer is an ordinary process, which outlives us."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import oslex
import pydantic

from jaxgene.core import files
from jaxgene.core.children import DETACHED, import_variables, kill_tree
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.store import info, names
from jaxgene.store.lock import is_locked
from jaxgene.studio.advice import on_screen
from jaxgene.studio.folder import LOG, Folder
from jaxgene.studio.plans import Order, planned

_MOST = 8  # trainers at once
_ORDER = ".studio.json"  # in a run's folder, for one that is stopped before it has any records
_STOPPED = "Stopped from the studio."  # a line of the log
_LOG_BYTES = 1 << 16  # that are read, at either end
_started: dict[Path, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()


class _Begun(pydantic.BaseModel):
    order: Order
    seal: str


def is_alive(path: Path) -> bool:
    """Whether a trainer that this studio started there is."""
    return path in _started and _started[path].poll() is None


def log_of(folder: Folder, name: str) -> dict[str, str]:
    """The command that began the run, the last trainer's warnings and errors, and how that `ended`
    if it left no run."""
    path = folder.inside(Path(name, LOG))
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        command = file.readline(_LOG_BYTES).decode(errors="replace").strip()
        file.seek(max(0, path.stat().st_size - _LOG_BYTES))
        end = file.read(_LOG_BYTES).decode(errors="replace")
    lines = end.rpartition("\njaxgene train ")[2].splitlines()
    said = [
        on_screen(line, "resume")
        for line in lines
        if line.startswith("warning: ") or "rror: " in line
    ]
    ended = "stopped" if _STOPPED in lines else "failed"
    return {"command": command, "said": "\n".join(said[-5:]), "ended": ended}


def start(folder: Folder, order: Order, seal: str) -> str:
    """`seal` is that of the plan that the user saw."""
    out, plan = folder.inside(order.name), planned(folder, order)
    if plan.seal != seal:
        raise JaxgeneError(
            "Not started: the experiment or one of its creatures has changed since it was shown. "
            "Check the settings under Start a run, and start it from there."
        )
    _launch(folder, out, plan.words)
    files.write(out / _ORDER, json.dumps(_Begun(order=order, seal=seal).model_dump()))
    return folder.name_of(out)


def resume(folder: Folder, name: str) -> None:
    out = folder.inside(name)
    if names.is_run(out):
        words = ["train", "--out", folder.word(folder.name_of(out), {}), "--resume"]
        game = folder.games.get(info.read(Layout(out))[1].arena.game)
        _launch(folder, out, words + (["--game", game] if game else []))
    elif (path := folder.inside(out / _ORDER)).is_file():
        begun = _Begun.model_validate(files.read_json(path))
        start(folder, begun.order.model_copy(update={"name": name}), begun.seal)
    else:
        raise JaxgeneError(f"{name} never began. Start it anew.")


def stop(folder: Folder, name: str) -> None:
    layout = Layout(folder.inside(name))
    if is_alive(layout.path):
        with folder.inside(layout.path / LOG).open("a") as log:
            log.write(f"\n{_STOPPED}\n")
    if is_locked(layout):
        files.write(layout.stop, b"")
    elif is_alive(layout.path):  # it has nothing to save yet
        kill_tree(_started[layout.path].pid)


def _launch(folder: Folder, out: Path, words: list[str]) -> None:
    with _starting:
        if is_alive(out) or is_locked(Layout(out)):
            raise JaxgeneError(f"{out} is running already.")
        if sum(map(is_alive, _started)) >= _MOST:
            raise JaxgeneError(f"this studio has {_MOST} runs going. Stop one, or wait.")
        files.make_folder(out)
        with folder.inside(out / LOG).open("ab", buffering=0) as log:
            log.write(os.fsencode("\n" * bool(log.tell()) + oslex.join(["jaxgene", *words]) + "\n"))
            _started[out] = subprocess.Popen(
                [sys.executable, "-P", "-m", "jaxgene", *words],  # -P: nothing here is imported
                cwd=folder.path,
                env=os.environ | import_variables(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **DETACHED,
            )
