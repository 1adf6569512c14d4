"""What every physics engine takes and gives.

Shapes leave out the trailing lane axes `[2, B]` (see `lanes`). `S` is the padded number of
spheres: the root is first, a parent comes before its children, and padding has radius 0.
"""

import importlib
import math
from typing import Any, NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxgene.settings.world import WorldSettings
from jaxgene.sim.constants import LIGHTEST_ROTOR
from jaxgene.sim.jax.lanes import Quat, Vec, counting, pick, total


class World(NamedTuple):
    """`WorldSettings` as traced scalars, so that one compiled program serves every setting."""

    time_step: Any
    gravity: Any
    density: Any
    friction: Any
    motor_speed: Any
    motor_strength: Any
    motor_slip: Any
    motor_spin_up: Any
    solver_tolerance: Any
    solver_sweeps: Any
    brax_substeps: Any

    @classmethod
    def of(cls, settings: WorldSettings) -> "World":
        values = (getattr(settings, name) for name in cls._fields)
        return cls(*(np.int32(v) if isinstance(v, int) else np.float32(v) for v in values))


@struct.dataclass
class Body:
    radius: Array  # [S] m
    parent: Array  # [S] index; 0 for the root and for padding
    mount: Quat  # [S] the sphere's frame in its parent's at joint angle 0; z is the axle

    @property
    def real(self) -> Array:
        return self.radius > 0

    @property
    def jointed(self) -> Array:
        return self.real & (counting(len(self.radius)) > 0)

    def mass(self, world: World) -> Array:
        return world.density * (4 / 3 * math.pi) * self.radius**3

    def motors(self, world: World) -> "Motors":
        mass = self.mass(world)
        lighter = jnp.minimum(mass, pick(mass, self.parent))
        limit = jnp.where(self.jointed, world.motor_strength * lighter, 0.0)
        lightest = LIGHTEST_ROTOR * total(mass) * total(self.radius) ** 2
        rotor = jnp.maximum(limit * (world.motor_spin_up / world.motor_speed), lightest)
        return Motors(
            limit=limit,
            gain=limit / (world.motor_slip * world.motor_speed),
            rotor=jnp.where(self.jointed, rotor, 0.0),
        )


@struct.dataclass
class Motors:
    """Geared velocity servos. All zero for the root and for padding."""

    limit: Array  # [S] N m
    gain: Array  # [S] N m for each rad/s of speed error
    rotor: Array  # [S] kg m^2, the rotor's inertia as felt at the joint

    def torque(self, drive: "Drive", speed: Array, world: World) -> Array:
        wanted = self.gain * (drive.command * world.motor_speed - speed)
        return jnp.where(drive.powered, jnp.clip(wanted, -self.limit, self.limit), 0.0)


@struct.dataclass
class Pose:
    """Where a creature starts, at rest."""

    position: Vec  # [] of the root, m
    orientation: Quat  # [] of the root
    angle: Array  # [S] rad


@struct.dataclass
class Drive:
    command: Array  # [S] share of top speed, -1 to 1
    powered: Array  # [] False lets the joints swing freely
    damping: Array  # [] 1/s, the rate at which all motion is bled off while relaxing
    active: Array  # [] False where nobody will read the result, so an engine may skip work


@struct.dataclass
class State:
    """What sensors and the referee may read. Each engine adds its own fields."""

    position: Vec  # [S] m; z is up and the floor is at 0
    orientation: Quat  # [S]
    velocity: Vec  # [S] m/s, over the last step
    angle: Array  # [S] rad, in (-pi, pi]
    speed: Array  # [S] rad/s, of the joint
    overflow: Array  # [] contacts dropped so far for want of a slot
    work: Array  # [] J, done by the motors so far


class Engine(Protocol):
    """A module of pure functions. Every array of a state ends in the lane axes."""

    def prepare(self, body: Body, world: World) -> Any:
        """Work out the constants of these bodies: the model."""

    def init(self, model: Any, pose: Pose, world: World) -> State:
        """Put the bodies at rest in a pose."""

    def step(self, model: Any, state: Any, drive: Drive, world: World) -> State:
        """Advance by `world.time_step`."""

    def motion(self, model: Any, state: Any, world: World) -> tuple[Vec, Vec, Array]:
        """Each sphere's velocity and angular velocity, and each rotor's speed, at this instant."""


def load_engine(name: str) -> Engine:
    """The engine called `spheres` or `brax`. Brax is slow to import, so only on demand."""
    return importlib.import_module(f"jaxgene.sim.jax.{name}.pipeline")
