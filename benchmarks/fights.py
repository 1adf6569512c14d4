"""`python -m benchmarks.fights`: fights a second in our engines, beside MuJoCo and ODE."""

import argparse
import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from benchmarks import peers, tables, workloads
from benchmarks.workloads import Workload
from jaxgene import Settings
from jaxgene.core.cores import core_count
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.launch import SIZES

ENGINES = ("spheres", "spheres_jax", "brax", "mujoco", "ode")


class Plan(NamedTuple):
    """How many fights each part takes."""

    spheres: int
    spheres_jax: int
    brax: int
    jax_seconds: float  # the JAX engine's fights are cut short, or they would take most of the time
    peers: int
    sweep: tuple[int, ...]
    rounds: int


CPU = Plan(960, 32, 16, 1.0, 32, (16, 60, 240, 960), 7)
ACCELERATOR = Plan(16384, 1024, 1024, 1.0, 16, (240, 1024, 4096, 16384), 3)
QUICK = Plan(32, 8, 8, 0.1, 4, (8, 16), 2)


class Trial(NamedTuple):
    run: Callable[[], float]  # gives the seconds that it took
    fights: int
    simulated_seconds: float
    details: dict[str, Any]


def our_trial(
    settings: Settings, workload: Workload, threads: int | None, backend: Choice = "auto"
) -> Trial:
    """Whole fights, from phenotypes on the host to outcomes, with the bodies already settled."""
    arena = open_arena(settings.rules, backend, threads)

    def run() -> float:
        started = time.perf_counter()
        arena.fight(*workload)
        return time.perf_counter() - started

    # The first call also compiles, and lets the bodies settle.
    details = {"backend": arena.backend.name, "first_call_seconds": round(run(), 1)}
    return Trial(run, arena.fought, arena.simulated_seconds, details)


def measure(name: str, plan: Plan, options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    settings, workload = Settings(), workloads.build(name, max(plan.spheres, *plan.sweep))
    cores = options.threads or core_count()
    trials = {"spheres": our_trial(settings, workload.first(plan.spheres), options.threads)}
    short = settings.changed(fight_seconds=plan.jax_seconds, relax_seconds=0)
    for engine, physics in (("spheres_jax", "spheres"), ("brax", "brax")):
        if engine in options.engines:
            fewer = _one_size(workload).first(getattr(plan, engine))
            trials[engine] = our_trial(
                short.changed(physics=physics), fewer, options.threads, "jax"
            )
    replays = peers.replays_of(open_arena(settings.rules), workload.first(plan.peers))
    simulated = sum(len(replay.command) for replay in replays) / settings.arena.brain_rate
    for engine in [engine for engine in peers.PEERS if engine in options.engines]:
        try:
            run = peers.PEERS[engine](replays, settings.rules, cores, folder)
            trials[engine] = Trial(run, cores * len(replays), cores * simulated, {})
        except peers.MissingPeerError as error:
            print(error, file=sys.stderr)
    for trial in trials.values():
        trial.run()  # untimed, since setting up one engine can make JAX trace another again
    # Engines take turns, so that a noisy moment does not fall on one of them alone.
    rounds = [
        {engine: t.simulated_seconds / t.run() for engine, t in trials.items()}
        for _ in range(plan.rounds)
    ]
    fight_seconds = trials["spheres"].simulated_seconds / trials["spheres"].fights
    results: dict[str, Any] = dict.fromkeys(ENGINES)
    for engine, trial in trials.items():
        rate = statistics.median(rates[engine] for rates in rounds)
        ratios = [rates["spheres"] / rates[engine] for rates in rounds]
        results[engine] = {
            "fights_per_second": round(rate / fight_seconds, 2),
            "simulated_seconds_per_second": round(rate, 1),
            "fights": trial.fights,
            "spheres_is_faster_by": {
                summary.__name__: round(summary(ratios), 2)
                for summary in (statistics.median, min, max)
            },
            **trial.details,
        }
    results["spheres"] |= {
        "mean_fight_seconds": round(fight_seconds, 2),
        **_liveliness(replays, settings),
    }
    return results


def _one_size(workload: Workload) -> Workload:
    """The fights of the commonest size class, since the JAX engine is slow to compile each one."""
    sizes = np.searchsorted(
        SIZES,
        np.array([c.size for c in workload.creatures])[workload.seats].max(axis=1),
    )
    chosen = sizes == np.bincount(sizes).argmax()
    return Workload(workload.creatures, workload.seats[chosen], workload.starts[chosen])


def _liveliness(replays: list[peers.Replay], settings: Settings) -> dict[str, float]:
    """Evidence that the workload's creatures do move."""
    speeds = [
        np.linalg.norm(np.diff(replay.position[:, k, : c.size], axis=0), axis=-1).mean()
        for replay in replays
        for k, c in enumerate(replay.pair)
    ]
    return {"mean_sphere_speed": round(float(np.mean(speeds)) * settings.arena.brain_rate, 2)}


def sweep(name: str, plan: Plan, threads: int | None) -> list[dict[str, float]]:
    workload, rows = workloads.build(name, max(plan.sweep)), []
    for count in plan.sweep:
        trial = our_trial(Settings(), workload.first(count), threads)
        rate = trial.simulated_seconds / statistics.median(trial.run() for _ in range(plan.rounds))
        rows.append({"fights": count, "simulated_seconds_per_second": round(rate, 1)})
    return rows


def peak_memory() -> dict[str, int | None]:
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )
    device = (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use")
    return {"host": host, "device": device and device >> 20}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fights", description=__doc__)
    parser.add_argument("--json", action="store_true", help="Print one JSON value, not a table.")
    parser.add_argument(
        "--out", type=Path, default=Path("benchmark"), help="Stem of .md, .json, .png."
    )
    parser.add_argument("--workloads", nargs="+", choices=workloads.NAMES, default=workloads.NAMES)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--threads", type=int, help="Cores to use. Default: all.")
    parser.add_argument(
        "--quick", action="store_true", help="Too few fights to quote; a smoke test."
    )
    options = parser.parse_args()
    plan = QUICK if options.quick else CPU if jax.default_backend() == "cpu" else ACCELERATOR
    if plan is CPU:  # enough to keep every core's lanes filled
        scale = max(1, (options.threads or core_count()) // 2)
        plan = plan._replace(
            spheres=plan.spheres * scale,
            spheres_jax=plan.spheres_jax * scale,
            brax=plan.brax * scale,
        )
    report: dict[str, Any] = {
        "device": open_arena(Settings().rules, threads=options.threads).describe()
    }
    report |= {"jax": jax.__version__, "mujoco": peers.mujoco.__version__, "workloads": {}}
    with tempfile.TemporaryDirectory() as folder:
        for name in options.workloads:
            print(f"Timing {name}...", file=sys.stderr)
            report["workloads"][name] = measure(name, plan, options, Path(folder))
    swept = options.workloads[0]
    report["sweep"] = {"workload": swept, "batches": sweep(swept, plan, options.threads)}
    report["peak_memory_mb"] = peak_memory()
    tables.write(report, options.out)
    print(json.dumps(report, indent=2) if options.json else tables.markdown(report))


if __name__ == "__main__":
    main()
