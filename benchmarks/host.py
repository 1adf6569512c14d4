"""`python -m benchmarks.host [--against CHECKOUT]`: the host's work, and how busy it keeps the
device."""

import argparse
import json
import os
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
from jaxgene.backends.kernel.library import Library
from jaxgene.cli.main import run

_ROUNDS = 3
# One brain step and no relaxing leave only the host's work.
BRIEF = {"fight_seconds": 0.02, "relax_seconds": 0}
# In a process of its own, and in names that every release has. Two generations are for warming up.
_TIMED = """
import json, resource, sys, time, jaxgene
marks = []
def mark(_):
    marks.append((time.perf_counter(), time.thread_time()))
jaxgene.evolve(out=sys.argv[1], on_generation=mark, **json.loads(sys.argv[2]))
whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
peaks = [resource.getrusage(who).ru_maxrss for who in whose]
spent = [(last - first) / (len(marks) - 3) for first, last in zip(marks[1], marks[-2])]
print(json.dumps([*spent, *peaks]))
"""


def generation(checkout: Path, population: int, generations: int) -> list[float]:
    """Mean seconds a generation, those of the trainer's own thread, and the peak kilobytes of the
    trainer and of a worker."""
    settings = json.dumps(BRIEF | {"population": population, "generations": generations})
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _TIMED, folder, settings]
        return json.loads(subprocess.check_output(command, cwd=checkout))


def busy_share(population: int, generations: int) -> float:
    """Two seeds, on a device that takes as long over a batch as the host does over a generation.
    Like a GPU, it does one thing at a time, and relaxing waits its turn."""
    words = f"train --population {population} --generations {generations} --fight-seconds 0.02"
    words += " --relax-seconds 0.02"
    device, load = threading.Lock(), Library.load
    delay, working = 0.0, []

    def delayed(library: Library, request: Any, where: Any) -> Any:
        call, fighting = load(library, request, where), not request.orders["frames"]

        def slow() -> Any:
            with device:
                started, results = time.perf_counter(), call()
                time.sleep(max(started + delay * fighting - time.perf_counter(), 0))
                working.append((started, time.perf_counter()))
            return results

        return slow

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Library, "load", delayed):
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
    checkouts = [here, other] if other else [here]
    rounds = np.array([[generation(c, 4096, 9) for c in checkouts] for _ in range(_ROUNDS)])
    seconds, serial = np.median(rounds[:, 0, :2], axis=0)
    print(f"4,096: {seconds:.2f} s a generation, of which {serial:.2f} s is serial")
    if other:
        ratios = rounds[:, 1, 0] / rounds[:, 0, 0]
        low, middle, high = np.quantile(ratios, [0, 0.5, 1])
        print(f"  {middle:.1f} times as fast as {other} ({low:.1f} to {high:.1f})")
    larger, _, trainer, worker = generation(here, 40_960, 9)
    memory = (trainer + (os.cpu_count() or 1) * worker) / 2**20
    print(f"40,960: {larger / seconds:.1f} times as long, in at most {memory:.1f} GB", flush=True)
    for population, generations in ((40, 200), (4096, 14)):
        share = busy_share(population, generations)
        print(f"two seeds of {population:,}: the device is {share:.0%} busy", flush=True)


if __name__ == "__main__":
    main()
