"""`python -m benchmarks.stepping`: fights advanced a few ticks a call, beside whole ones."""

import functools
import statistics
import time

import jax

from benchmarks import fights, workloads
from jaxgene import Settings, sim
from jaxgene.sim.blocks import expanded
from jaxgene.sim.engines import open_arena

_FIGHTS, _ROUNDS = 256, 7


@functools.partial(jax.jit, static_argnums=(2, 3))
def in_calls(model: sim.Model, data: sim.Data, ticks: int, calls: int) -> sim.Data:
    return jax.lax.scan(lambda now, _: (sim.advance(model, now, ticks), None), data, None, calls)[0]


def main() -> None:
    settings, workload = Settings(), workloads.build("evolved", 960)
    whole, arena = fights.our_trial(settings, workload, None), open_arena(settings.rules)
    model = jax.device_put(expanded(arena.place(*workload.first(_FIGHTS)), arena.backend.engine))
    data = sim.advance(model, None, 0)
    longest = round(settings.arena.fight_seconds * settings.arena.brain_rate)

    def rate(ticks: int) -> float:
        started = time.perf_counter()
        simulated = float(in_calls(model, data, ticks, longest // ticks).seconds.sum())
        return simulated / (time.perf_counter() - started)

    print(arena.describe())
    for ticks in (1, 4, 25):
        rate(ticks)  # to compile
        rounds = [(rate(ticks), whole.simulated_seconds / whole.run()) for _ in range(_ROUNDS)]
        shares = sorted(stepped / at_once for stepped, at_once in rounds)
        print(
            f"{ticks} a call: {statistics.median(x for x, _ in rounds):,.0f} simulated s/s, "
            f"{statistics.median(shares):.0%} of whole ({shares[0]:.0%} to {shares[-1]:.0%})",
            flush=True,
        )


if __name__ == "__main__":
    main()
