"""`python -m benchmarks.environments`: the environments' rates, beside `fight_many` and MuJoCo.

All play the same 256 fights of evolved bodies, in turns. The environments are given the commands
that the first body's brain gave, one tick a step. A fight that ends begins again from a new start,
as in training, and the same commands go on.
"""

import argparse
import functools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import jax
import numpy as np

import jaxgene
import jaxgene.envs
from benchmarks import peers, workloads
from jaxgene import Creature, sim
from jaxgene.core.cores import core_count
from jaxgene.games import starts
from jaxgene.sim.brax.quiet import envs
from jaxgene.sim.engines import open_arena

_FIGHTS, _IN_MUJOCO, _TICKS = 256, 16, 1000
_FIRST_STEPS = {
    "Gymnasium": "import gymnasium, jaxgene.envs; e = gymnasium.make('jaxgene/Fight-v0', body="
    "'alpha', opponent='beta'); e.reset(); e.step(e.action_space.sample())",
    "Gymnasium, vector": "import gymnasium, jaxgene.envs; e = gymnasium.make_vec('jaxgene/Fight-v0'"
    ", 256, body='alpha', opponent='beta'); e.reset(); e.step(e.action_space.sample())",
    "Brax": "import jax, jaxgene; e = jaxgene.FightEnv('alpha', 'beta'); jax.jit(e.step)(jax.jit("
    "e.reset)(jax.random.key(0)), jax.numpy.zeros(e.action_size)).obs.block_until_ready()",
}
Pairs = list[tuple[Creature, Creature]]
Trial = Callable[[], float]  # gives the seconds that it simulated


def commands_of(pairs: Pairs) -> np.ndarray:
    """[ticks, fights, spheres but the root]. Those of a fight that ends early are repeated."""
    model, data = sim.make(pairs)

    def tick(data: sim.Data, _: None) -> tuple[sim.Data, Any]:
        data = sim.advance(model, data)
        return data, data.signals.motors[:, 0, 1:]

    data, commands = jax.device_get(jax.lax.scan(tick, data, length=_TICKS))
    lasted = -(-data.steps // np.asarray(model.game.steps_per_tick))
    return commands[np.arange(_TICKS)[:, None] % lasted, np.arange(len(pairs))]


def in_jax(pairs: Pairs, commands: np.ndarray, wrapped: bool) -> Trial:
    """Unless it is `wrapped` as Brax's trainers do, fights that end stay so, and count no more."""
    env = jaxgene.FightEnv(*map(list, zip(*pairs, strict=True)))
    keys, rows = jax.random.split(jax.random.PRNGKey(0), len(pairs)), np.arange(len(pairs))
    state, step = jax.jit(jax.vmap(env.reset))(keys, rows, 0 * rows), jax.vmap(env.step)
    if wrapped:
        outer = envs.training.wrap(env, _TICKS)
        first = {"first_pipeline_state": state.pipeline_state, "first_obs": state.obs}
        info = jax.jit(outer.reset)(keys).info | state.info | first
        state, step = state.replace(info=info), outer.step

    @jax.jit
    def play(state: Any, commands: Any) -> Any:
        def one(state: Any, action: Any) -> Any:
            return (state := step(state, action)), (state.obs.sum(), state.reward.sum())

        state, used = jax.lax.scan(one, state, commands[..., : env.action_size])
        return state.pipeline_state.data.seconds.sum(), used

    def trial() -> float:
        seconds, _ = jax.block_until_ready(play(state, commands))
        return _TICKS * len(pairs) * env.dt if wrapped else float(seconds)

    return trial


def in_gymnasium(pairs: Pairs, commands: np.ndarray) -> Trial:
    body, opponent = map(list, zip(*pairs, strict=True))
    env = gymnasium.make_vec("jaxgene/Fight-v0", len(pairs), body=body, opponent=opponent)
    motors = env.single_action_space.shape[0]  # type: ignore[index]

    def trial() -> float:
        env.reset(seed=0, options={"start": 0})
        resets = sum(np.logical_or(*env.step(x[:, :motors])[2:4]).sum() for x in commands)
        return (_TICKS * len(pairs) - resets) / env.metadata["render_fps"]

    return trial


def in_mujoco(workload: workloads.Workload) -> Trial:
    rules, cores = jaxgene.Settings().rules, core_count()
    replays = peers.replays_of(open_arena(rules), workload)
    run = peers.mujoco_peer(replays, rules, cores, Path())
    seconds = cores * sum(len(replay.command) for replay in replays) / rules.arena.brain_rate
    return lambda: run() and seconds


def first_step(program: str, clock: str) -> float:
    """From before the first import, in a new process."""
    timed = f"import time; t = time.{clock}(); {program}; print(time.{clock}() - t)"
    return float(subprocess.check_output([sys.executable, "-c", timed], text=True).split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.environments", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="For a machine that is busy.")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    workload, (members, _) = workloads.build("evolved", _FIGHTS), workloads.evolved()
    pairs = [(members[a], members[b]) for a, b in workload.seats]
    first = starts.series(workload.seats[:_IN_MUJOCO], 1, 0, jaxgene.Settings().arena.jitter, False)
    commands = commands_of(pairs)
    trials: dict[str, Trial] = {
        "fight_many": lambda: float(jaxgene.fight_many(pairs)["seconds"].sum()),
        "FightEnv": in_jax(pairs, commands, wrapped=False),
        "FightEnv, wrapped": in_jax(pairs, commands, wrapped=True),
        "Gymnasium, vector": in_gymnasium(pairs, commands),
        "MuJoCo": in_mujoco(workloads.Workload(workload.creatures, *first)),
    }

    def rate(trial: Trial) -> float:
        began = clock()
        return trial() / (clock() - began)

    rounds = [{name: rate(t) for name, t in trials.items()} for _ in range(options.rounds + 1)][1:]
    print(f"Simulated seconds a second of {'processor' if options.cpu_time else 'wall'} time:")
    for name in trials:
        median = functools.partial(_median_ratio, rounds, name)
        print(
            f"{name:18} {statistics.median(r[name] for r in rounds):7,.0f}  "
            f"{median('fight_many'):4.0%} of fight_many  {median('MuJoCo'):5.1f} x MuJoCo"
        )
    for name, program in _FIRST_STEPS.items():
        print(f"{name:18} first step after {first_step(program, clock.__name__):.1f} s")


def _median_ratio(rounds: list[dict[str, float]], name: str, other: str) -> float:
    return statistics.median(rates[name] / rates[other] for rates in rounds)


if __name__ == "__main__":
    main()
