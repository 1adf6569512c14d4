"""Stepping bodies by given motor commands, with no brains or referee, to measure the physics."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.arena import backend, poses, rollout
from jaxgene.arena.program import compiler_options
from jaxgene.arena.tiles import size_class
from jaxgene.phenotype.pack import Phenotype
from jaxgene.physics.engine import Drive, State, World, load_engine
from jaxgene.physics.lanes import Vec
from jaxgene.physics.settings import WorldSettings

WIDTH, _CHUNK = 16, 50  # fixed, so that one compilation serves every probe of a size class


class Motion(NamedTuple):
    """After each step: [T, pairs, 2, S, ...], with S padded. Padding has no mass."""

    position: np.ndarray  # [..., 3]
    orientation: np.ndarray  # [..., 4]
    velocity: np.ndarray  # [..., 3]
    spin: np.ndarray  # [..., 3] rad/s, in world axes
    angle: np.ndarray
    rotor_speed: np.ndarray
    radius: np.ndarray  # [pairs, 2, S]
    mass: np.ndarray
    rotor: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, constants: np.ndarray) -> "Motion":
        """From the fields side by side on a last axis: 15 that change, and 3 that do not."""
        vectors = np.split(rows[..., :13], [3, 7, 10], axis=-1)
        return cls._make([*vectors, rows[..., 13], rows[..., 14], *np.moveaxis(constants, -1, 0)])

    def energy(self, gravity: float) -> np.ndarray:
        """[T, pairs, 2] J, with the floor as zero."""
        moving = (self.velocity**2).sum(-1) + 0.4 * self.radius**2 * (self.spin**2).sum(-1)
        spheres = self.mass * (moving / 2 + gravity * self.position[..., 2])
        return (spheres + self.rotor * self.rotor_speed**2 / 2).sum(-1)

    def centre(self) -> np.ndarray:
        """[T, pairs, 2, 3] of mass."""
        return (self.position * self.mass[..., None]).sum(-2) / self.mass.sum(-1)[..., None]

    def angular_momentum(self) -> np.ndarray:
        """[T, pairs, 2, 3] about the centre of mass."""
        orbit = np.cross(self.position - self.centre()[..., None, :], self.velocity)
        own = 0.4 * self.radius[..., None] ** 2 * self.spin
        return (self.mass[..., None] * (orbit + own)).sum(-2)


def probe(
    physics: str,
    world: WorldSettings,
    pairs: Sequence[Sequence[Phenotype]],
    start: np.ndarray,
    commands: np.ndarray,
    powered: np.ndarray | bool = True,
    launch: float = 0.0,
) -> Motion:
    """`start` [pairs, 2, 7 + S] are packed poses, `commands` [T, pairs, 2, S] shares of top speed,
    and `powered` [T, pairs] says when the motors are on. S may be short of the padded size. Bodies
    set out at `launch` m/s along x."""
    backend.prepare()
    size, count, steps = (
        int(size_class(max(c.size for p in pairs for c in p))),
        len(pairs),
        len(commands),
    )
    spheres = poses.padded([c.spheres for pair in pairs for c in pair], size)
    spheres = spheres.reshape(count, 2, size, -1)
    start = _padded(start, {2: 7 + size})
    whole = -(-steps // _CHUNK) * _CHUNK
    on = _padded(np.broadcast_to(powered, (steps, count)), {0: whole}) > 0
    commands = _padded(commands, {0: whole, 3: size})
    scalars, tiles = World.of(world), []
    begin, advance = _programs(physics)
    for first in range(0, count, WIDTH):
        lanes = np.minimum(np.arange(first, first + WIDTH), count - 1)
        model, state = begin(spheres[lanes].transpose(2, 3, 1, 0), start[lanes].T, scalars)
        state, chunks = _launched(state, launch), []
        for t in range(0, whole, _CHUNK):
            drive = commands[t : t + _CHUNK, lanes].transpose(0, 3, 2, 1)
            state, rows = advance(model, state, drive, on[t : t + _CHUNK, lanes], scalars)
            chunks.append(np.asarray(rows))
        tiles.append(np.concatenate(chunks)[:steps].transpose(0, 4, 3, 2, 1))
    rows = np.concatenate(tiles, axis=1)[:, :count].astype(float)
    body = rollout.body_of(spheres.transpose(2, 3, 1, 0))
    constants = (body.radius, body.mass(scalars), body.motors(scalars).rotor)
    return Motion.of(rows, np.stack(constants, dtype=float).T)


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

    options = compiler_options()
    return jax.jit(begin, compiler_options=options), jax.jit(advance, compiler_options=options)
