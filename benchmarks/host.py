"""`python -m benchmarks.host [--against CHECKOUT]`: the host's work, and how busy it keeps the
device."""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from jaxgene import Run
from jaxgene.cli.main import run
from jaxgene.core.cores import core_count
from jaxgene.sim import engines
from jaxgene.sim.engines import need_kernel
from jaxgene.sim.kernel import cards
from jaxgene.sim.launch import Launch
from jaxgene.sim.machine import devices
from jaxgene.sim.run import Backend, Worker
from jaxgene.store.names import run_folders

_ROUNDS = 7
# One brain step and no relaxing leave only the host's work.
BRIEF = {"fight_seconds": 0.02, "relax_seconds": 0}
# In names that every release has. It runs as many generations as it is told, and then waits, with
# the clock that spaces its checkpoints stopped.
_TRAINER = """
import json, sys, time, jaxgene
clock, waited, left = time.monotonic, 0.0, 2
time.monotonic = lambda: clock() - waited
def pause(_):
    global waited, left
    left -= 1
    if not left:
        print(json.dumps([time.monotonic(), time.thread_time()]), flush=True)
        started, left = clock(), int(input())
        waited += clock() - started
jaxgene.evolve(out=sys.argv[1], on_generation=pause, generations=1000, **json.loads(sys.argv[2]))
"""


class Trainer:
    """A process of its own, which has warmed up for two generations."""

    def __init__(self, stack: contextlib.ExitStack, checkout: Path, population: int) -> None:
        folder, pipe = stack.enter_context(tempfile.TemporaryDirectory()), subprocess.PIPE
        settings = json.dumps(BRIEF | {"population": population})
        command = [sys.executable, "-c", _TRAINER, folder, settings]
        self._process: Any = subprocess.Popen(command, cwd=checkout, stdin=pipe, stdout=pipe)
        stack.enter_context(self._process)
        stack.callback(self._process.kill)
        self._clocks = self._read_clocks()

    def _read_clocks(self) -> np.ndarray:
        return np.array(json.loads(self._process.stdout.readline()))

    def run(self, generations: int) -> np.ndarray:
        """Seconds a generation, and those of the trainer's own thread."""
        self._process.stdin.write(b"%d\n" % generations)
        self._process.stdin.flush()
        before, self._clocks = self._clocks, self._read_clocks()
        return (self._clocks - before) / generations

    def peak_gigabytes(self) -> float:
        """With its workers. Linux only."""
        pid = self._process.pid
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        family = [pid, *(child for path in lists for child in path.read_text().split())]
        texts = [Path(f"/proc/{member}/status").read_text() for member in family]
        return sum(int(text.partition("VmHWM:")[2].split()[0]) for text in texts) / 2**20


def spread(ratios: np.ndarray) -> str:
    return "{1:.2f} ({0:.2f} to {2:.2f})".format(*np.quantile(ratios, [0, 0.5, 1]))


def busy_share(words: str, generations: int) -> float:
    """Of a stand-in for a card, which takes as long over a generation's fights as the host does
    over all the rest of one. It does one thing at a time, and the CPU fights nothing beside it."""
    words += f" --generations {generations} --fight-seconds 0.02 --relax-seconds 0.02"
    command = ["train", *words.split(), "--trajectory-every", "0", "--out"]
    stream, delay, working = threading.Lock(), 0.0, []

    class StandIn(cards.Card):
        def launch(self, *given: Any, **more: Any) -> Launch:
            launch = super().launch(*given, **more)
            advance = launch.advance

            def slow(*arguments: Any) -> None:
                with stream:
                    started = time.perf_counter()
                    advance(*arguments)
                    launch.read().done.all()
                    time.sleep(max(started + delay * launch.count - time.perf_counter(), 0))
                    working.append((started, time.perf_counter()))

            launch.advance = slow  # type: ignore[method-assign, assignment]
            return launch

    card = StandIn(devices.cpu(), "stand-in", 0, "9.0")
    card.library, card.threads = need_kernel(), core_count()
    backend = Backend([Worker(card.device, card.library, core_count())], [card], helps=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(engines, "_on_kernel", lambda *_: backend),
    ):
        run([*command, f"{folder}/host"])
        rows = [row for path in run_folders([f"{folder}/host"]) for row in Run(path).metrics[2:-1]]
        host = sum(row["seconds"] - row["wait_seconds"] for row in rows)
        delay = host / sum(row["fights_simulated"] for row in rows)
        working.clear()
        run([*command, f"{folder}/both"])
    spans = np.array(working[8:-8])  # without the start and the end
    return float(np.diff(spans).sum() / np.ptp(spans))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.host", description=__doc__)
    parser.add_argument("--against", type=Path, help="Another checkout, to time in turns.")
    other, here = parser.parse_args().against, Path(__file__).parent.parent
    with contextlib.ExitStack() as stack:
        kinds = [(here, 4096), (here, 40_960), *[(other, 4096)] * bool(other)]
        trainers = [Trainer(stack, *kind) for kind in kinds]
        rounds = np.array([[trainer.run(3) for trainer in trainers] for _ in range(_ROUNDS)])
        memory, ratios = trainers[1].peak_gigabytes(), (rounds[..., 0] / rounds[:, :1, 0]).T
    seconds, serial = np.median(rounds[:, 0], axis=0)
    print(f"4,096: {seconds:.2f} s a generation, of which {serial:.2f} s is serial")
    if other:
        print(f"  {spread(ratios[2])} times as fast as {other}")
        print(f"  and its serial part {spread(rounds[:, 2, 1] / rounds[:, 0, 1])} times")
    print(f"40,960: {spread(ratios[1])} times as long, in {memory:.1f} GB", flush=True)
    for words in ("gpu", "gpu --cohorts 2", "gpu --cohorts 1"):
        print(f"train {words}: a stand-in card is {busy_share(words, 24):.0%} busy", flush=True)


if __name__ == "__main__":
    main()
