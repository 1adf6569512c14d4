"""The compiled rollout: sensors, brains, physics and the referee, for one tile of fights.

Fights, relaxing and replays all run through `advance`. Every setting is a traced scalar, so a
compiled program depends only on the engine and on the tile's shape.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.arena import brain, referee
from jaxgene.arena.sensors import sense
from jaxgene.arena.settings import Rules
from jaxgene.phenotype import pack
from jaxgene.physics.engine import Body, Drive, Engine, Pose, State, World
from jaxgene.physics.lanes import Quat, Vec, choose

# Rows of a packed pose: the root's position and orientation, then one angle a sphere.
POSITION, ORIENTATION, ANGLES = slice(0, 3), slice(3, 7), slice(7, None)
# Rows of `Lineup.flags`.
FRESH, VACANT, NEURON_COUNT, SEARCHES = range(4)


class Lineup(NamedTuple):
    """Who is in each lane of a tile. Every array ends in `[2, B]`."""

    spheres: Any  # [S, SPHERE_COLUMNS]
    neurons: Any  # [N, NEURON_COLUMNS]
    pose: Any  # [7 + S], at waking
    flags: Any  # [4] int32


class Orders(NamedTuple):
    """The scalars of one call."""

    world: World
    powered: Any
    relaxing: Any
    damping: Any
    speed_limit: Any
    max_steps: Any  # a fight
    brain_step: Any  # s
    steps_per_tick: Any
    max_ticks: Any  # return after this many brain steps...
    max_finished: Any  # ...or once this many lanes have finished, or all have

    @classmethod
    def of(cls, rules: Rules, *, relaxing: bool = False) -> "Orders":
        arena = rules.arena
        return cls(
            world=World.of(rules.world),
            powered=not relaxing,
            relaxing=relaxing,
            damping=arena.relax_damping if relaxing else 0.0,
            speed_limit=arena.speed_limit,
            max_steps=rules.steps(arena.relax_seconds if relaxing else arena.fight_seconds),
            brain_step=1 / arena.brain_rate,
            steps_per_tick=rules.steps_per_tick,
            max_ticks=1,
            max_finished=1,
        )

    def packed(self) -> np.ndarray:
        """As one array, since each argument of a call costs a transfer."""
        return np.array([*self.world, *self[1:]], np.float32)

    @classmethod
    def unpack(cls, values: Array) -> "Orders":
        count = len(World._fields)
        world = World(*values[: count - 2], *values[count - 2 : count].astype(jnp.int32))
        kinds = (bool, bool, float, float, int, float, int, int, int)
        return cls(world, *(v.astype(k) for v, k in zip(values[count:], kinds, strict=True)))


class Tile(NamedTuple):
    state: State
    mind: brain.Mind
    verdict: referee.Verdict


def body_of(spheres: Any) -> Body:
    mount = Quat(*(spheres[:, k] for k in range(pack.MOUNT.start, pack.MOUNT.stop)))
    return Body(spheres[:, pack.RADIUS], spheres[:, pack.PARENT].astype(jnp.int32), mount)


def pose_of(packed: Array) -> Pose:
    return Pose(Vec(*packed[POSITION]), Quat(*packed[ORIENTATION]), packed[ANGLES])


def begin(engine: Engine, lineup: Lineup, world: World) -> tuple[Any, Tile]:
    """The engine's model of these bodies, and their fights at waking."""
    body, packed = body_of(lineup.spheres), lineup.pose
    model = engine.prepare(body, world)
    state = engine.init(model, pose_of(packed), world)
    mind = brain.blank_mind(len(lineup.spheres), len(lineup.neurons), packed.shape[1:])
    return model, Tile(state, mind, referee.wake(body, state))


def think(lineup: Lineup, tile: Tile, orders: Orders) -> brain.Mind:
    """Read the sensors and step the brains."""
    flags = jnp.where(tile.verdict.over, 0, lineup.flags)
    sensors = sense(body_of(lineup.spheres), tile.state, flags[SEARCHES].max() > 0)
    time = tile.verdict.steps * orders.world.time_step
    count = flags[NEURON_COUNT].max()
    return brain.think(
        lineup.spheres, lineup.neurons, count, tile.mind, sensors, time, orders.brain_step
    )


def judge(body: Body, state: State, verdict: referee.Verdict, orders: Orders) -> referee.Verdict:
    return referee.judge(
        body,
        state,
        verdict,
        relaxing=orders.relaxing,
        max_steps=orders.max_steps,
        speed_limit=orders.speed_limit,
        time_step=orders.world.time_step,
    )


def move(engine: Engine, model: Any, body: Body, tile: Tile, orders: Orders) -> Tile:
    """The physics steps of one brain step, each of them judged."""

    def step(_: Array, carry: tuple[State, referee.Verdict]) -> tuple[State, referee.Verdict]:
        state, verdict = carry
        drive = Drive(
            tile.mind.motors, orders.powered, orders.damping, ~verdict.over | orders.relaxing
        )
        state = engine.step(model, state, drive, orders.world)
        return state, judge(body, state, verdict, orders)

    state, verdict = jax.lax.fori_loop(0, orders.steps_per_tick, step, (tile.state, tile.verdict))
    return Tile(state, tile.mind, verdict)


def advance(engine: Engine, lineup: Lineup, tile: Tile, orders: Orders) -> Tile:
    """Start the fresh lanes, and run on until `orders` say to return."""
    body, vacant = body_of(lineup.spheres), lineup.flags[VACANT] > 0
    model, fresh = begin(engine, lineup, orders.world)
    tile = choose(lineup.flags[FRESH] > 0, fresh, tile)
    tile = tile._replace(verdict=tile.verdict._replace(over=tile.verdict.over | vacant))

    def going_on(carry: tuple[Array, Tile]) -> Array:
        ticks, over = carry[0], carry[1].verdict.over[0]
        finished = (over & ~vacant[0]).sum()
        return (ticks < orders.max_ticks) & (finished < orders.max_finished) & ~over.all()

    def tick(carry: tuple[Array, Tile]) -> tuple[Array, Tile]:
        ticks, tile = carry
        tile = Tile(tile.state, think(lineup, tile, orders), tile.verdict)
        return ticks + 1, move(engine, model, body, tile, orders)

    return jax.lax.while_loop(going_on, tick, (jnp.int32(0), tile))[1]
