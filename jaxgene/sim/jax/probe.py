"""Stepping bodies by given motor commands, with no brains or referee, to measure the physics."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.games import poses
from jaxgene.settings.rules import Rules
from jaxgene.sim.backend import Batch
from jaxgene.sim.jax import rollout
from jaxgene.sim.jax.config import compiler_options
from jaxgene.sim.jax.engine import Drive, State, World, load_engine
from jaxgene.sim.jax.lanes import Vec
from jaxgene.sim.jax.queues import size_class
from jaxgene.sim.motion import Motion

WIDTH, _CHUNK = 16, 50  # fixed, so that one compilation serves every probe of a size class


def probe(
    rules: Rules, batch: Batch, commands: np.ndarray, powered: np.ndarray, launch: float
) -> Motion:
    """See `Backend.probe`."""
    steps, count, _, room = commands.shape
    size = int(size_class(room))
    spheres = poses.padded([creature.spheres for creature in batch.creatures], size)[batch.seats]
    start = _padded(batch.poses, {2: 7 + size})
    whole = -(-steps // _CHUNK) * _CHUNK
    on = _padded(powered, {0: whole}) > 0
    commands = _padded(commands, {0: whole, 3: size})
    scalars, tiles = World.of(rules.world), []
    begin, advance = _programs(rules.physics)
    for first in range(0, count, WIDTH):
        lanes = np.minimum(np.arange(first, first + WIDTH), count - 1)
        model, state = begin(spheres[lanes].transpose(2, 3, 1, 0), start[lanes].T, scalars)
        state, chunks = _launched(state, launch), []
        for t in range(0, whole, _CHUNK):
            drive = commands[t : t + _CHUNK, lanes].transpose(0, 3, 2, 1)
            state, rows = advance(model, state, drive, on[t : t + _CHUNK, lanes], scalars)
            chunks.append(np.asarray(rows))
        tiles.append(np.concatenate(chunks)[:steps].transpose(0, 4, 3, 2, 1))
    rows = np.concatenate(tiles, axis=1)[:, :count, :, :room].astype(float)
    body = rollout.body_of(spheres.transpose(2, 3, 1, 0))
    constants = (body.radius, body.mass(scalars), body.motors(scalars).rotor)
    return Motion.of(rows, np.stack(constants, dtype=float).T[:, :, :room])


def _launched(state: State, speed: float) -> State:
    names = [name for name in ("velocity", "centre_velocity") if hasattr(state, name)]
    push = Vec(*np.array([speed, 0, 0], np.float32))
    return dataclasses.replace(state, **{name: getattr(state, name) + push for name in names})


def _padded(array: np.ndarray, lengths: dict[int, int]) -> np.ndarray:
    widths = [(0, lengths.get(axis, length) - length) for axis, length in enumerate(array.shape)]
    return np.pad(array.astype(np.float32), widths)


@functools.cache
def _programs(physics: str) -> tuple:
    engine = load_engine(physics)

    def begin(spheres: Array, pose: Array, world: World) -> tuple:
        model = engine.prepare(rollout.body_of(spheres), world)
        return model, engine.init(model, rollout.pose_of(pose), world)

    def advance(model: object, state: State, commands: Array, on: Array, world: World) -> tuple:
        def step(state: State, inputs: tuple[Array, Array]) -> tuple[State, Array]:
            drive = Drive(inputs[0], inputs[1], jnp.float32(0), jnp.array(True))
            state = engine.step(model, state, drive, world)
            velocity, spin, rotor = engine.motion(model, state, world)
            pose = (*state.position.parts, *state.orientation)
            return state, jnp.stack([*pose, *velocity.parts, *spin.parts, state.angle, rotor])

        return jax.lax.scan(step, state, (commands, on))

    options = compiler_options(jax.local_devices()[0])
    return jax.jit(begin, compiler_options=options), jax.jit(advance, compiler_options=options)
