"""`python -m benchmarks.host [--against CHECKOUT]`: the host's work, and how busy it keeps the
device."""

import argparse
import contextlib
import json
import statistics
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
from jaxgene.sim.backend import Launch
from jaxgene.sim.kernel.backend import KernelBackend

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
    return "{1:.1f} ({0:.1f} to {2:.1f})".format(*np.quantile(ratios, [0, 0.5, 1]))


def busy_share(population: int, generations: int) -> float:
    """Two seeds, on a device that takes as long over a batch as the host does over a generation.
    Like a GPU, it does one thing at a time, and relaxing waits its turn."""
    words = f"train --population {population} --generations {generations} --fight-seconds 0.02"
    words += " --relax-seconds 0.02 --trajectory-every 0"
    device, load = threading.Lock(), KernelBackend.load
    delay, working = 0.0, []

    def delayed(backend: KernelBackend, batch: Any, *where: Any) -> Launch:
        launch = load(backend, batch, *where)
        # Of a generation's fights. Relaxing is not delayed.
        share = len(batch.sides) * batch.constants["ends_on_hit"].all() / (6 * population)

        def slow(*arguments: Any) -> Any:
            with device:
                started, held = time.perf_counter(), launch.advance(*arguments).block_until_ready()
                time.sleep(max(started + delay * share - time.perf_counter(), 0))
                working.append((started, time.perf_counter()))
            return held

        return launch._replace(advance=slow)

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(KernelBackend, "load", delayed):
        run([*words.split(), "--out", f"{folder}/alone"])
        rows = Run(f"{folder}/alone").metrics[2:]
        delay = statistics.mean(row["seconds"] - row["wait_seconds"] for row in rows)
        working.clear()
        run([*words.split(), "--out", f"{folder}/both", "--seeds", "0", "1"])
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
    print(f"40,960: {spread(ratios[1])} times as long, in {memory:.1f} GB", flush=True)
    for population, generations in ((40, 200), (4096, 14)):
        share = busy_share(population, generations)
        print(f"two seeds of {population:,}: the device is {share:.0%} busy", flush=True)


if __name__ == "__main__":
    main()
