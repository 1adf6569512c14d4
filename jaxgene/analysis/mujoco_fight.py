"""Fights with MuJoCo as the physics, and our own sensors, brains and referee."""

from collections.abc import Sequence

import jax
import numpy as np

from jaxgene.analysis.mujoco_peer import Scene
from jaxgene.arena import brain, referee, rollout
from jaxgene.arena.arena import Arena
from jaxgene.arena.outcome import score
from jaxgene.arena.program import Shape, compiler_options
from jaxgene.arena.rollout import Lineup, Orders, Tile
from jaxgene.phenotype.pack import Phenotype
from jaxgene.physics.engine import State
from jaxgene.physics.lanes import Quat, Vec


def fight_in_mujoco(
    arena: Arena, pair: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Outcomes as `arena.fight` gives them, from the same settled starts."""
    rules, count = arena.rules, len(seats)
    [(order, queue)] = arena.queues(pair, seats, starts)
    lineup = Shape(rules.physics, queue.size, queue.neuron_room, count).blank_lineup()
    queue.seat(lineup, order, queue.take(count))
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
    wake, think, judge = (jax.jit(f, compiler_options=compiler_options()) for f in _STAGES)
    orders, on_device = Orders.of(rules).packed(), jax.device_put(lineup)
    mind, verdict = wake(on_device, rows.T.copy())
    while not np.all(verdict.over):
        mind = think(on_device, rows.T.copy(), mind, verdict, orders)
        commands = np.asarray(mind.motors).T
        for _ in range(rules.steps_per_tick):
            for k in np.flatnonzero(~np.asarray(verdict.over)[0]).tolist():
                scenes[k].step(commands[k])
                read(k)
            verdict = judge(on_device, rows.T.copy(), verdict, orders)
    fields = {name: np.asarray(field).T for name, field in verdict._asdict().items()}
    outcomes = score(fields, rules.world.time_step, rules.arena.consolation)
    outcomes["creatures"], outcomes["start"] = seats, starts
    return outcomes


def _state(rows: jax.Array) -> State:
    overflow = jax.numpy.zeros(rows.shape[2:], "int32")
    return State(Vec(*rows[:3]), Quat(*rows[3:7]), Vec(*rows[9:]), rows[7], rows[8], overflow)


def _wake(lineup: Lineup, rows: jax.Array) -> tuple[brain.Mind, referee.Verdict]:
    mind = brain.blank_mind(len(lineup.spheres), len(lineup.neurons), rows.shape[2:])
    return mind, referee.wake(rollout.body_of(lineup.spheres), _state(rows))


def _think(
    lineup: Lineup, rows: jax.Array, mind: brain.Mind, verdict: referee.Verdict, orders: jax.Array
) -> brain.Mind:
    return rollout.think(lineup, Tile(_state(rows), mind, verdict), Orders.unpack(orders))


def _judge(
    lineup: Lineup, rows: jax.Array, verdict: referee.Verdict, orders: jax.Array
) -> referee.Verdict:
    body = rollout.body_of(lineup.spheres)
    return rollout.judge(body, _state(rows), verdict, Orders.unpack(orders))


_STAGES = (_wake, _think, _judge)
