"""Fights with MuJoCo as the physics, and our own sensors, brains and referee."""

from collections.abc import Sequence

import jax
import numpy as np

from jaxgene.phenotype.pack import Phenotype
from jaxgene.sim.arena import Arena
from jaxgene.sim.jax import brain, referee, rollout
from jaxgene.sim.jax.config import compiler_options, own_options
from jaxgene.sim.jax.engine import State
from jaxgene.sim.jax.lanes import Quat, Vec
from jaxgene.sim.jax.program import Shape
from jaxgene.sim.jax.queues import Queue
from jaxgene.sim.jax.rollout import Lineup, Parameters, Tile
from jaxgene.sim.mujoco.scene import Scene


@own_options()
def fight_in_mujoco(
    arena: Arena, pair: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Outcomes as `arena.fight` gives them, from the same settled starts. `work` is NaN."""
    rules, count = arena.rules, len(seats)
    queue = Queue(arena.place(pair, seats, starts))
    lineup = Shape(rules.physics, queue.size, queue.neuron_room, count).blank_lineup()
    queue.seat(lineup, np.arange(count), queue.take(count))
    scenes = [Scene([pair[i] for i in who], rules.world, queue.size) for who in seats]
    rows = np.zeros((count, 2, queue.size, 12), np.float32)

    def read(k: int) -> None:
        position, orientation, angle, speed = scenes[k].pose()
        rows[k, ..., 9:] = (position - rows[k, ..., :3]) / rules.world.time_step
        rows[k, ..., :3], rows[k, ..., 3:7] = position, orientation
        rows[k, ..., 7], rows[k, ..., 8] = angle, speed

    for k, scene in enumerate(scenes):
        scene.place(lineup.pose[..., k].T)
        read(k)
    options = compiler_options(jax.local_devices()[0])
    wake, think, judge = (jax.jit(f, compiler_options=options) for f in _STAGES)
    parameters, on_device = Parameters.of(rules).packed(), jax.device_put(lineup)
    memory, verdict = wake(on_device, rows.T.copy())
    while not np.all(verdict.over):
        memory = think(on_device, rows.T.copy(), memory, verdict, parameters)
        commands = np.asarray(memory.motors).T
        for _ in range(rules.steps_per_tick):
            for k in np.flatnonzero(~np.asarray(verdict.over)[0]).tolist():
                scenes[k].step(commands[k])
                read(k)
            verdict = judge(on_device, rows.T.copy(), verdict, parameters)
    outcomes = arena.score(referee.on_host(verdict))
    outcomes["creatures"], outcomes["start"] = seats, starts
    return outcomes


def _state(rows: jax.Array) -> State:
    overflow = jax.numpy.zeros(rows.shape[2:], "int32")
    places, work = (Vec(*rows[:3]), Quat(*rows[3:7]), Vec(*rows[9:])), overflow * np.nan
    return State(*places, rows[7], rows[8], overflow, work)


def _wake(lineup: Lineup, rows: jax.Array) -> tuple[brain.BrainState, referee.Verdict]:
    memory = brain.blank_state(len(lineup.spheres), len(lineup.neurons), rows.shape[2:])
    return memory, referee.wake(rollout.body_of(lineup.spheres), _state(rows))


def _think(
    lineup: Lineup,
    rows: jax.Array,
    memory: brain.BrainState,
    verdict: referee.Verdict,
    parameters: jax.Array,
) -> brain.BrainState:
    return rollout.think(lineup, Tile(_state(rows), memory, verdict), Parameters.unpack(parameters))


def _judge(
    lineup: Lineup, rows: jax.Array, verdict: referee.Verdict, parameters: jax.Array
) -> referee.Verdict:
    body = rollout.body_of(lineup.spheres)
    return rollout.judge(body, _state(rows), verdict, Parameters.unpack(parameters))


_STAGES = (_wake, _think, _judge)
