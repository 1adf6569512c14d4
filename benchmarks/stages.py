"""`python -m benchmarks.stages`: where the time of a `spheres` step goes.

XLA merges the rollout into one kernel, which a profiler cannot take apart. So each stage is timed
in a loop of its own, on the arguments that it was given in the middle of real fights.
"""

import argparse
import contextlib
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import jax
import numpy as np

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.backends import open_arena
from jaxgene.backends.jax import brain, record, rollout
from jaxgene.backends.jax.engine import Drive, load_engine
from jaxgene.backends.jax.lanes import materialize
from jaxgene.backends.jax.rollout import Lineup, Parameters, Tile
from jaxgene.backends.jax.spheres import pipeline, solve
from jaxgene.backends.jax.tiles import Workers, queues_of

STAGES = {
    "sensors": (rollout, "sense"),
    "brains": (brain, "think"),
    "mass matrix and its inverse": (pipeline, "measure_inertia"),
    "speeds from momenta": (pipeline, "recover_speeds"),
    "finding near pairs": (pipeline, "near_pairs"),
    "contacts": (pipeline, "solve_contacts"),
    "of which the sweeps": (solve, "_sweep"),
    "momenta from speeds": (pipeline, "coast"),
    "placing the spheres": (pipeline, "_shape"),
    "referee": (rollout, "judge"),
}
_ONCE_A_BRAIN_STEP = ("sensors", "brains")
_LOOPS, _ROUNDS, _TILES, _TICKS_IN = 100, 5, 10, 100


@jax.jit
def arguments_of_stages(lineup: Lineup, tile: Tile, packed_orders: Any) -> dict[str, tuple]:
    parameters, body = Parameters.unpack(packed_orders), rollout.body_of(lineup.spheres)
    model = pipeline.prepare(body, parameters.world)
    with contextlib.ExitStack() as stack:
        spies = {
            name: stack.enter_context(mock.patch.object(*place, wraps=getattr(*place)))
            for name, place in STAGES.items()
        }
        motors = rollout.think(lineup, tile, parameters).motors
        drive = Drive(motors, parameters.powered, parameters.damping, ~tile.verdict.over)
        state = load_engine("spheres").step(model, tile.state, drive, parameters.world)
        rollout.judge(body, state, tile.verdict, parameters)
    return {name: spy.call_args.args for name, spy in spies.items()}


def looped(stage: Callable) -> Callable:
    """The barrier materializes the compiler from seeing that every turn computes the same."""

    def turn(_: Any, carry: tuple) -> tuple:
        arguments = materialize(carry[0])
        return arguments, stage(*arguments)

    def run(arguments: tuple) -> Any:
        shapes = jax.eval_shape(stage, *arguments)
        blank = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
        return jax.lax.fori_loop(0, _LOOPS, turn, (arguments, blank))[1]

    return jax.jit(run)


def seconds(function: Callable, calls: list) -> float:
    started = time.perf_counter()
    for arguments in calls:
        jax.block_until_ready(function(arguments))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stages", description=__doc__)
    parser.add_argument("--workload", choices=workloads.NAMES, default="evolved")
    arena = open_arena(Settings().rules)
    queues = queues_of(arena.place(*workloads.build(parser.parse_args().workload, 960)))
    queue = max((queue for _, queue in queues), key=lambda queue: queue.waiting)
    parameters, steps = Parameters.of(arena.rules).packed(), arena.rules.steps_per_tick
    samples, onwards = [], []
    for _ in range(_TILES):
        _, lineup, run, packed, _ = record.begin(
            Workers("spheres", 1, None), Parameters.of(arena.rules), queue
        )
        packed, tile = run(packed, max_ticks=_TICKS_IN)
        samples.append(arguments_of_stages(lineup, tile, parameters))
        onwards.append((run, packed))
    timers = {
        name: (looped(getattr(*place)), [sample[name] for sample in samples])
        for name, place in STAGES.items()
    }
    whole = "whole step, in the rollout"
    timers[whole] = (lambda on: on[0](on[1], max_ticks=_LOOPS // steps)[0], onwards)
    rounds = [{name: seconds(*timer) for name, timer in timers.items()} for _ in range(_ROUNDS)]
    count = _TILES * _LOOPS * lineup.flags.shape[-1]
    cost = {
        name: np.median([r[name] for r in rounds]) / (steps if name in _ONCE_A_BRAIN_STEP else 1)
        for name in timers
    }
    print(f"{arena.describe()}; one of them, on fights padded to {queue.size}+{queue.size}\n")
    print("| Stage | Microseconds a fight-step | Of the whole |\n|---|--:|--:|")
    for name, value in cost.items():
        print(f"| {name} | {value / count * 1e6:.2f} | {value / cost[whole]:.0%} |")


if __name__ == "__main__":
    main()
