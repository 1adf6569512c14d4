"""`python -m tests.support.fault_injection`: kills training at random moments, and fails each of
its writes, renames and syncs in turn. Every resume must give the files of an unbroken run,
and none may delete a finished generation."""

import argparse
import contextlib
import errno
import functools
import importlib
import io
import itertools
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import numpy as np

from jaxgene import Run, load, verify
from jaxgene.cli import main as cli
from jaxgene.store.names import is_run, run_folders
from jaxgene.training.timing import TIMINGS

_SMALL = "--population 8 --max-spheres 8 --fight-seconds 2 --start-gap 0.3 --trajectory-every 2"
KINDS = {
    "plain": "train --opponents worm dummy --opponent-starts 1",
    "seeds": "train --seeds 0 1 2 --hall-of-fame 1",
    "sweep": "sweep paper --vary elite=0,1,2",
    "branch": "branch source@1 --friction 0.8",
    "archive": "train zoo --founders buggy",
}


def files_of(folder: Path) -> dict[Any, Any]:
    """All but what timings decide: those themselves, and when checkpoints were saved."""
    found: dict[Any, Any] = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.name == "metrics.jsonl":
            rows = Run(path.parent).metrics
            found[name] = [{k: v for k, v in row.items() if k not in TIMINGS} for row in rows]
        elif path.parent.name == "history" and path.suffix == ".npz":
            with np.load(path) as arrays:
                found[name] = {k: arrays[k].tobytes() for k in arrays if k != "metrics"}
        elif "checkpoints" not in name.parts or "tmp" in path.name:
            found[name] = path.is_file() and path.read_bytes()
    return found


def differences(out: Path, whole: dict[Any, Any]) -> list[str]:
    """Also removes the folder."""
    found = files_of(out)
    names = [
        str(name) for name in found.keys() | whole.keys() if found.get(name) != whole.get(name)
    ]
    names += [name for run in run_folders([out]) for name in verify(run, fights=0).faults]
    shutil.rmtree(out)
    return names


def _words(kind: str, out: Path, generations: int) -> list[str]:
    return f"{KINDS[kind]} {_SMALL} --generations {generations} --out {out} --resume".split()


def _quietly(words: list[str]) -> int:
    with contextlib.redirect_stderr(io.StringIO()):
        return cli.run(words)


def _in_a_process(words: list[str], seconds: float | None = None) -> int:
    """Its exit code, which is negative if it was killed after those seconds."""
    process = multiprocessing.get_context("fork").Process(target=lambda: os._exit(_quietly(words)))
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode is not None
    return process.exitcode


def kill(kind: str, count: int, rng: Random) -> Iterator[list[str]]:
    """Each run is killed and resumed until it ends. Gives what was wrong with each."""
    started, out, generations = time.monotonic(), Path("killed"), 12
    assert _in_a_process(_words(kind, Path("whole"), generations)) == 0
    seconds, whole = time.monotonic() - started, files_of(Path("whole"))
    shutil.rmtree("whole")
    while count:
        words, finished, lost = _words(kind, out, generations), set[Path](), set[Path]()
        while (code := _in_a_process(words, rng.uniform(0, seconds) if count else None)) < 0:
            count -= is_run(run_folders([out])[0])  # one before the run began tests nothing
            lost |= {path for path in finished if not path.exists()}
            finished |= set(out.rglob("history/[0-9]*.npz"))
            if kind != "sweep" and is_run(run_folders([out])[0]) and rng.random() < 0.5:
                words = ["train", "--out", str(out), "--resume"]
        wrong = [f"exit code {code}"] * bool(code) + [f"{path} was deleted" for path in lost]
        yield differences(out, whole) + wrong


def _steps_learned(out: Path) -> int:
    return int(load(out).about.split()[-2].replace(",", "")) if (out / "agent.json").exists() else 0


def kill_learning(count: int, rng: Random) -> list[str]:
    """Kills `learn` as it saves again and again, and then loses or damages its checkpoints."""
    out, wrong = Path("learned"), []
    words = (
        f"learn buggy --opponents dummy --environments 16 --hidden 16 --steps {10**9} --out {out}"
    )
    for kill in range(count):
        before = _steps_learned(out)
        process = multiprocessing.get_context("fork").Process(target=_learn, args=(words,))
        process.start()
        published = out / "agent.json"
        stamp = published.exists() and published.stat().st_mtime_ns
        while process.is_alive() and stamp == (published.exists() and published.stat().st_mtime_ns):
            time.sleep(0.001)
        while kill % 4 != 3 and process.is_alive() and _steps_learned(out) == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.5))
        seen = _steps_learned(out)
        process.kill()
        process.join()
        if process.exitcode != -9 or _steps_learned(out) < max(before, seen):
            wrong.append(f"kill {kill}: exit code {process.exitcode}, {_steps_learned(out)} steps")
        if (harm := rng.randrange(3)) == 0:
            shutil.rmtree(out / "checkpoints", ignore_errors=True)
        for path in out.glob("checkpoints/*/checksums.json") if harm == 1 else ():
            path.write_text("damaged")
    return wrong


def _learn(words: str) -> None:
    with mock.patch("jaxgene.learning.loop._CHECKPOINT_SECONDS", 0):
        os._exit(_quietly([*words.split(), "--resume"]))


@contextlib.contextmanager
def _failing(number: int) -> Iterator[Iterator[int]]:
    """That write, rename or sync fails, as on a full disk. Gives the counter of them."""
    counter, here, real_open = itertools.count(), str(Path.cwd()), Path.open

    def attempt(call: Callable[..., Any], *args: Any, **options: Any) -> Any:
        ours = isinstance(args[0], int) or str(args[0]).startswith(here)
        if ours and next(counter) == number:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return call(*args, **options)

    class Torn(io.FileIO):
        def write(self, data: Any) -> int:
            half = super().write(data[: len(data) // 2])
            return half + attempt(lambda _: io.FileIO.write(self, data[half:]), self.fileno())

    def opened(path: Path, mode: str = "r", *args: Any, **options: Any) -> Any:
        if mode in ("wb", "ab") and str(path).startswith(here):
            return Torn(path, mode)
        return real_open(path, mode, *args, **options)

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(Path, "open", opened))
        for name in ("fsync", "rename", "replace"):
            call = functools.partial(attempt, getattr(os, name))
            stack.enter_context(mock.patch.object(os, name, call))
        yield counter


def fail(kind: str, most: int | None, rng: Random) -> Iterator[list[str]]:
    out, generations = Path("failed"), 2
    with _failing(-1) as counter:
        assert _quietly(_words(kind, out, generations)) == 0
    count, whole = next(counter), files_of(out)
    shutil.rmtree(out)
    for number in range(count) if most is None else rng.sample(range(count), most):
        with _failing(number) as counter:
            failed = _quietly(_words(kind, out, generations))
        # Orbax's files vary in number, so a run may end before the write that was to fail.
        reached = next(counter) > number
        codes, due = (failed, _quietly(_words(kind, out, generations))), (2 * reached, 0)
        wrong = differences(out, whole) + [f"exit codes {codes} at {number}"] * (codes != due)
        if reached or wrong:
            yield wrong


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tests.support.fault_injection", description=__doc__
    )
    parser.add_argument("--kills", type=int, default=200, help="Of each kind. Default: 200")
    parser.add_argument("--learning", type=int, default=50, help="Kills of learn. Default: 50")
    parser.add_argument("--failures", type=int, help="A sample of each kind's. Default: all")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--seed", type=int, default=0)
    options, wrong = parser.parse_args(), 0
    # Loaded once for all the processes. JAX itself must not start here until the last is forked.
    for module in ("orbax.checkpoint", "jaxgene.training.loop", "jaxgene.cli.progress"):
        importlib.import_module(module)
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory() as tempfile.tempdir,  # for what the killed leave behind
        contextlib.chdir(folder),
    ):
        assert _in_a_process(f"train {_SMALL} --generations 2 --out source".split()) == 0
        if options.learning:
            importlib.import_module("jaxgene.learning.loop")
            faults = kill_learning(options.learning, Random(options.seed))
            print(f"kill learn: {options.learning} kills, {len(faults)} wrong", *faults, sep="\n")
            wrong += len(faults)
        for inject, count in ((kill, options.kills), (fail, options.failures)):
            for kind in options.only if count != 0 else ():
                results = list(inject(kind, count, Random(f"{options.seed} {kind}")))
                faults = [found for found in results if found]
                kills = f"{count} kills in " * (inject is kill)
                print(f"{inject.__name__} {kind}: {kills}{len(results)} runs, {len(faults)} wrong")
                print(*faults, sep="\n", end="\n" * bool(faults), flush=True)
                wrong += len(faults)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
