"""What the checks of progress cost a run, and whether their sentence agrees with the report.

python -m benchmarks.progress demo control racing --seeds 0 1 2
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest import mock

from jaxgene.analysis import verdict
from jaxgene.analysis.live import Monitor
from jaxgene.analysis.progress import measure_progress
from jaxgene.api.evolving import evolve
from jaxgene.store import checks
from jaxgene.store.history import Row
from jaxgene.store.run import Run


def train(experiment: str, seed: int, out: Path) -> tuple[Run, float]:
    """The run, and the share of its processor time that its checks take. They are timed by making
    them again, since in the run they overlap with its own fights."""
    calls: list[tuple[Monitor, Row]] = []
    started = time.process_time()
    with mock.patch.object(Monitor, "before", lambda *call: calls.append(call)):
        run = evolve(experiment, out=out, seed=seed)
    trained = time.process_time()
    for monitor, row in calls:
        monitor.before(row)
    ended = time.process_time()
    return run, (ended - trained) / (ended - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    arguments = parser.parse_args()
    print(f"{'Experiment':12} Seed Checks   Time  {'Live':9} Report")
    for experiment in arguments.experiments:
        for seed in arguments.seeds:
            with tempfile.TemporaryDirectory() as folder:
                run, share = train(experiment, seed, Path(folder, "run"))
                made = checks.read(run.layout, run.generations)
                said = verdict.of_one(measure_progress(run, 20, 6))[0]
            live = made[-1].trend if made else "none"
            print(f"{experiment:12} {seed:4} {len(made):6} {share:6.1%}  {live:9} {said}")


if __name__ == "__main__":
    main()
