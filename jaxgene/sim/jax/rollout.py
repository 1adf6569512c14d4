"""The compiled rollout: sensors, brains, physics and the referee, for one tile of fights.

Fights, relaxing and replays all run through `tick`. Every setting is a traced scalar, so a
compiled program depends only on the engine and on the tile's shape.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.games.poses import ANGLES, ORIENTATION, POSITION
from jaxgene.phenotype import pack
from jaxgene.settings.rules import Rules
from jaxgene.sim.jax import brain, referee
from jaxgene.sim.jax.engine import Body, Drive, Engine, Pose, State, World
from jaxgene.sim.jax.lanes import Quat, Vec, choose
from jaxgene.sim.jax.sensors import sense

# Rows of `Lineup.flags`.
FRESH, VACANT, NEURON_COUNT, SEARCHES = range(4)


class Lineup(NamedTuple):
    """Who is in each lane of a tile. Every array ends in `[2, B]`."""

    spheres: Any  # [S, SPHERE_COLUMNS]
    neurons: Any  # [N, NEURON_COLUMNS]
    pose: Any  # [7 + S], at waking
    flags: Any  # [4] int32


class Parameters(NamedTuple):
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
    def of(cls, rules: Rules, *, relaxing: bool = False) -> "Parameters":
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
    def unpack(cls, values: Array) -> "Parameters":
        count = len(World._fields)
        world = World(*values[: count - 2], *values[count - 2 : count].astype(jnp.int32))
        kinds = (bool, bool, float, float, int, float, int, int, int)
        return cls(world, *(v.astype(k) for v, k in zip(values[count:], kinds, strict=True)))


class Tile(NamedTuple):
    state: State
    memory: brain.BrainState
    verdict: referee.Verdict


def body_of(spheres: Any) -> Body:
    mount = Quat(*(spheres[:, k] for k in range(pack.MOUNT.start, pack.MOUNT.stop)))
    return Body(spheres[:, pack.RADIUS], spheres[:, pack.PARENT].astype(jnp.int32), mount)


def pose_of(packed: Array) -> Pose:
    return Pose(Vec(*packed[POSITION]), Quat(*packed[ORIENTATION]), packed[ANGLES])


def pose_rows(state: State, xp: Any = jnp) -> Any:
    """The reverse of `pose_of`."""
    root = [part[:1] for part in (*state.position.parts, *state.orientation)]
    return xp.concatenate([*root, state.angle])


def begin(engine: Engine, lineup: Lineup, world: World) -> tuple[Any, Tile]:
    """The engine's model of these bodies, and their fights at waking."""
    body, packed = body_of(lineup.spheres), lineup.pose
    model = engine.prepare(body, world)
    state = engine.init(model, pose_of(packed), world)
    memory = brain.blank_state(len(lineup.spheres), len(lineup.neurons), packed.shape[1:])
    return model, Tile(state, memory, referee.wake(body, state))


def think(lineup: Lineup, tile: Tile, parameters: Parameters) -> brain.BrainState:
    """Read the sensors and step the brains."""
    flags = jnp.where(tile.verdict.over, 0, lineup.flags)
    sensors = sense(body_of(lineup.spheres), tile.state, flags[SEARCHES].max() > 0)
    time = tile.verdict.steps * parameters.world.time_step
    count = flags[NEURON_COUNT].max()
    return brain.think(
        lineup.spheres, lineup.neurons, count, tile.memory, sensors, time, parameters.brain_step
    )


def judge(
    body: Body, state: State, verdict: referee.Verdict, parameters: Parameters
) -> referee.Verdict:
    return referee.judge(
        body,
        state,
        verdict,
        relaxing=parameters.relaxing,
        max_steps=parameters.max_steps,
        speed_limit=parameters.speed_limit,
        time_step=parameters.world.time_step,
    )


def move(engine: Engine, model: Any, body: Body, tile: Tile, parameters: Parameters) -> Tile:
    """The physics steps of one brain step, each of them judged."""

    def step(_: Array, carry: tuple[State, referee.Verdict]) -> tuple[State, referee.Verdict]:
        state, verdict = carry
        drive = Drive(
            tile.memory.motors,
            parameters.powered,
            parameters.damping,
            ~verdict.over | parameters.relaxing,
        )
        state = engine.step(model, state, drive, parameters.world)
        return state, judge(body, state, verdict, parameters)

    state, verdict = jax.lax.fori_loop(
        0, parameters.steps_per_tick, step, (tile.state, tile.verdict)
    )
    return Tile(state, tile.memory, verdict)


def tick(engine: Engine, model: Any, lineup: Lineup, tile: Tile, parameters: Parameters) -> Tile:
    """One brain step."""
    tile = Tile(tile.state, think(lineup, tile, parameters), tile.verdict)
    return move(engine, model, body_of(lineup.spheres), tile, parameters)


def advance(engine: Engine, lineup: Lineup, tile: Tile, parameters: Parameters) -> Tile:
    """Start the fresh lanes, and run on until `parameters` say to return."""
    vacant = lineup.flags[VACANT] > 0
    model, fresh = begin(engine, lineup, parameters.world)
    tile = choose(lineup.flags[FRESH] > 0, fresh, tile)
    tile = tile._replace(verdict=tile.verdict._replace(over=tile.verdict.over | vacant))

    def going_on(carry: tuple[Array, Tile]) -> Array:
        ticks, over = carry[0], carry[1].verdict.over[0]
        finished = (over & ~vacant[0]).sum()
        return (ticks < parameters.max_ticks) & (finished < parameters.max_finished) & ~over.all()

    def next_tick(carry: tuple[Array, Tile]) -> tuple[Array, Tile]:
        return carry[0] + 1, tick(engine, model, lineup, carry[1], parameters)

    return jax.lax.while_loop(going_on, next_tick, (jnp.int32(0), tile))[1]


def finish(engine: Engine, lineup: Lineup, parameters: Parameters) -> tuple[referee.Verdict, Array]:
    """Every lane from waking to its end. Also gives seat 0's pose [7 + S, B] at the end of that
    brain step, which is where a relaxed body has come to rest."""
    model, tile = begin(engine, lineup, parameters.world)
    tile = tile._replace(verdict=tile.verdict._replace(over=lineup.flags[VACANT] > 0))

    def next_tick(carry: tuple[Tile, Array]) -> tuple[Tile, Array]:
        before, pose = carry
        after = tick(engine, model, lineup, before, parameters)
        return after, jnp.where(before.verdict.over, pose, pose_rows(after.state))

    tile, pose = jax.lax.while_loop(
        lambda carry: ~carry[0].verdict.over.all(), next_tick, (tile, lineup.pose)
    )
    return tile.verdict, pose[:, 0]
