"""Recording a fight, by running the program that scores fights one brain step at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgene.arena import rollout
from jaxgene.arena.arena import Arena
from jaxgene.arena.outcome import score
from jaxgene.arena.rollout import Lineup, Orders, Tile
from jaxgene.arena.tiles import Queue
from jaxgene.arena.trajectory import Trajectory
from jaxgene.genome.neurons import SENSORS
from jaxgene.phenotype.pack import Phenotype, joined_parents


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
    parent = joined_parents(*pair)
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


class Watched(NamedTuple):
    """One fight at each brain step before its end. Arrays are by seat, and padded."""

    pose: np.ndarray  # [2, 7 + S] at waking
    position: np.ndarray  # [T, 2, S, 3]
    command: np.ndarray  # [T, 2, S]


def watch(
    arena: Arena, creatures: Sequence[Phenotype], seats: np.ndarray, starts: np.ndarray
) -> list[Watched]:
    """Less than `record` gives, for many fights at once."""
    watched = {}
    for which, queue in arena.queues(creatures, seats, starts):
        while queue.waiting:
            fights, lineup, run, packed, tile = begin(arena, queue)
            positions, commands, going = [], [], []
            while not tile.verdict.over.all():
                positions.append(np.stack(tile.state.position.parts).T)
                going.append(~tile.verdict.over[0])
                packed, tile = run(packed)
                commands.append(tile.mind.motors.T.copy())
            position, command, length = np.array(positions), np.array(commands), np.sum(going, 0)
            for lane, fight in enumerate(which[fights]):
                frames = (slice(length[lane]), lane)
                watched[fight] = Watched(
                    lineup.pose[..., lane].T, position[frames], command[frames]
                )
    return [watched[fight] for fight in range(len(seats))]


def begin(arena: Arena, queue: Queue) -> tuple[np.ndarray, Lineup, Callable, Any, Tile]:
    """Wake a tile of the queue's fights, with a function that takes it on by one brain step."""
    program = arena.workers.program(arena.rules.physics, queue)
    advance, orders = program.on(arena.workers.devices[0]), Orders.of(arena.rules)
    orders = orders._replace(max_finished=program.shape.width)
    lineup, fights = program.shape.blank_lineup(), queue.take(program.shape.width)
    lineup.flags[rollout.VACANT] = 1
    queue.seat(lineup, np.arange(len(fights)), fights)
    lineup.flags[rollout.SEARCHES] = 1

    def run(packed: Any, **changes: Any) -> tuple[Any, Tile]:
        packed, _ = advance(lineup, packed, orders._replace(**changes).packed())
        return packed, program.unpack(np.asarray(packed))

    packed, tile = run(program.blank_tile(), max_ticks=0)
    lineup.flags[rollout.FRESH] = 0
    return fights, lineup, run, packed, tile


def _play(
    arena: Arena, pair: Sequence[Phenotype], seats: list[int], start: np.ndarray
) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    [(_, queue)] = arena.queues(pair, np.array([seats]), start[None])
    _, _, run, packed, tile = begin(arena, queue)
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
    packed, last = run(packed, steps_per_tick=steps)
    reopened = np.array(packed)
    reopened[-len(last.verdict)] = 0  # `over`, the verdict's first row
    frames.append(_frame(last, run(reopened, steps_per_tick=0)[1]))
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
