"""Recording a fight, by running the program that scores fights one brain step at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.arena import rollout
from jaxgene.arena.arena import Arena
from jaxgene.arena.outcome import score
from jaxgene.arena.rollout import Orders, Tile
from jaxgene.arena.trajectory import Trajectory
from jaxgene.genome.neurons import SENSORS
from jaxgene.phenotype.pack import Phenotype


def record(
    arena: Arena, pair: Sequence[Phenotype], start: np.ndarray, *, swap: bool = False
) -> Trajectory:
    """The fight of `pair`, listed in that order. With `swap`, the first of them takes seat 1."""
    seats = [1, 0] if swap else [0, 1]
    frames, verdict = _play(arena, pair, seats, start)
    world = arena.rules.world
    outcome = score(verdict, world.time_step, arena.rules.arena.consolation)[0]

    def joined(name: str, counts: list[int]) -> np.ndarray:
        """[T, rows, ..., 2] to [T, real rows of both, ...]."""
        values = np.stack([frame[name] for frame in frames])
        parts = [values[:, :count, ..., seat] for count, seat in zip(counts, seats, strict=True)]
        return np.concatenate(parts, axis=1)

    sizes = [creature.size for creature in pair]
    radius = np.concatenate([creature.radius for creature in pair])
    second = np.where(pair[1].parent < 0, -1, pair[1].parent + sizes[0])
    parent = np.concatenate([pair[0].parent, second])
    return Trajectory(
        time=np.array([frame["steps"] for frame in frames]) * world.time_step,
        position=joined("position", sizes),
        orientation=joined("orientation", sizes),
        motor_command=joined("motors", sizes) * (parent >= 0),
        sensors=joined("sensors", sizes),
        neurons=joined("neurons", [len(creature.neurons) for creature in pair]),
        radius=radius,
        mass=world.density * 4 / 3 * np.pi * radius**3,
        parent=parent,
        side=np.repeat([0, 1], sizes),
        winner=seats.index(outcome["winner"]) if outcome["winner"] >= 0 else -1,
        fitness=outcome["fitness"][seats],
        invalid=bool(outcome["broken"].any()),
        overflow=int(outcome["overflow"]),
    )


def _play(
    arena: Arena, pair: Sequence[Phenotype], seats: list[int], start: np.ndarray
) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    [(_, queue)] = arena.queues(pair, np.array([seats]), start[None])
    program = arena.workers.program(arena.rules.physics, queue)
    advance, orders = program.on(arena.workers.devices[0]), Orders.of(arena.rules)
    lineup = program.shape.blank_lineup()
    lineup.flags[rollout.VACANT] = 1
    queue.seat(lineup, np.array([0]), queue.take(1))
    lineup.flags[rollout.SEARCHES] = 1

    def run(packed: Any, **changes: int) -> tuple[Any, Tile]:
        packed, _ = advance(lineup, packed, orders._replace(**changes).packed())
        return packed, program.unpack(np.asarray(packed))

    packed, tile = run(program.blank_tile(), max_ticks=0)
    lineup.flags[rollout.FRESH] = 0
    frames = []
    while True:
        after_packed, after = run(packed)
        frames.append(_frame(tile, after))
        if after.verdict.over[0, 0]:
            break
        packed, tile = after_packed, after
    # The tile has moved on past the deciding step, so take the last brain step again up to it. The
    # sensors of that instant come from one more brain step, with no physics and no referee.
    steps = int(after.verdict.steps[0, 0] - tile.verdict.steps[0, 0])
    last = np.array(run(packed, steps_per_tick=steps)[0])
    last[-len(after.verdict)] = 0  # `over`
    frames.append(_frame(program.unpack(last), run(last, steps_per_tick=0)[1]))
    return frames, {name: field[None, :, 0] for name, field in after.verdict._asdict().items()}


def _frame(tile: Tile, after: Tile) -> dict[str, Any]:
    """Lane 0 at one instant, with what its brains made of it."""
    mind = after.mind
    return {
        "steps": int(tile.verdict.steps[0, 0]),
        "position": np.stack([part[..., 0] for part in tile.state.position.parts], axis=1),
        "orientation": np.stack([part[..., 0] for part in tile.state.orientation], axis=1),
        "sensors": mind.sensors[..., 0].reshape(len(SENSORS), -1, 2).swapaxes(0, 1).copy(),
        "motors": mind.motors[..., 0].copy(),
        "neurons": mind.outputs[..., 0].reshape(-1, 2).copy(),
    }
