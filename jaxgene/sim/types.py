"""`Model`, what a fight never changes, and `Data`, all that it does change.

Every array begins with the batch's axes, normally one row a fight, which the shapes here leave out.
A group marked `sides()` then has an axis of 2, with the first creature of the pair first. Bodies
are padded to S spheres, and brains to N neurons. Units are SI, z is up and the floor is at 0.
Quaternions have w first.

This is the one definition of the layout: the kernel's header is generated from it. It imports no
JAX; `blocks.py` tells JAX of these types.
"""

import dataclasses
import enum
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from jaxgene import games
from jaxgene.core.trees import BOOL, FLOAT, INT, Arrays, array
from jaxgene.games.measures import Stats
from jaxgene.games.poses import ANGLES, ORIENTATION, POSITION
from jaxgene.genome.reflexes import SIGNALS
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.sim.constants import SLOTS

Engine = Literal["kernel", "reference", "brax"]
TO_THE_END = 2**31 - 1  # ticks; no fight has so many


class Shape(NamedTuple):
    """The sizes that arrays are padded to. XLA compiles a program for each."""

    fights: int
    creatures: int
    spheres: int
    neurons: int


@dataclasses.dataclass(frozen=True)
class Spec:
    """An array's type, and its shape within one fight."""

    dtype: np.dtype
    shape: tuple[int | str, ...]

    def sized(self, spheres: int, neurons: int) -> tuple[int, ...]:
        sizes = {"S": spheres, "N": neurons}
        return tuple(sizes[n] if isinstance(n, str) else n for n in self.shape)


def sides() -> Any:
    return dataclasses.field(metadata={"shape": (2,)})


def shared() -> Any:
    return dataclasses.field()


class Body(Arrays):
    """The root comes first, and a parent before its children."""

    size: Any = array(INT)  # spheres
    radius: Any = array(FLOAT, "S")
    parent: Any = array(INT, "S")  # 0 for the root
    mount: Any = array(FLOAT, "S", 4)  # its frame in its parent's at joint angle 0; z is the axle


class Brain(Arrays):
    """A source is the number of a signal, as `phenotype/pack.py` gives them."""

    size: Any = array(INT)  # neurons
    opcode: Any = array(INT, "N")  # the types in the manual's order, from 0
    sources: Any = array(INT, "N", 3)
    weights: Any = array(FLOAT, "N", 3)
    parameters: Any = array(FLOAT, "N", 3)
    motor_source: Any = array(INT, "S")
    motor_weight: Any = array(FLOAT, "S")
    has_reflexes: Any = array(BOOL)  # without this, the next is not read
    reflexes: Any = array(FLOAT, len(SIGNALS), "S")  # each sphere's weight for each reflex signal


class Start(Arrays):
    """The pose in which a creature wakes, at rest."""

    position: Any = array(FLOAT, 3)  # of the root
    orientation: Any = array(FLOAT, 4)
    angle: Any = array(FLOAT, "S")  # of each joint
    unsettled: Any = array(BOOL)  # it broke the physics while it relaxed, so the fight is invalid

    @classmethod
    def of(cls, poses: Any, unsettled: Any) -> Self:
        return cls(poses[..., POSITION], poses[..., ORIENTATION], poses[..., ANGLES], unsettled)


class World(Arrays):
    """The physical constants. All but `damping` are the settings of the same names."""

    time_step: Any = array(FLOAT)
    gravity: Any = array(FLOAT)
    density: Any = array(FLOAT)
    friction: Any = array(FLOAT)
    motor_speed: Any = array(FLOAT)
    motor_strength: Any = array(FLOAT)
    motor_slip: Any = array(FLOAT)
    motor_spin_up: Any = array(FLOAT)
    solver_tolerance: Any = array(FLOAT)
    solver_sweeps: Any = array(INT)
    brax_substeps: Any = array(INT)
    damping: Any = array(FLOAT)  # 1/s, the rate at which all motion fades; 0 but while relaxing


class Game(Arrays):
    """How a fight is clocked, sensed, ended and scored. The arena's centre is the origin."""

    steps_per_tick: Any = array(INT)  # physics steps in a tick, which is one step of the brains
    tick_seconds: Any = array(FLOAT)
    max_steps: Any = array(INT)  # it ends after so many physics steps,
    speed_limit: Any = array(FLOAT)  # or when a sphere is faster than this,
    ends_on_sinking: Any = array(BOOL)  # or when one has sunk by half a radius,
    ends_on_hit: Any = array(BOOL)  # or when a root is touched,
    ends_at_rest: Any = array(BOOL)  # or when nothing has moved for a while
    ring: Any = array(FLOAT)  # or when a root is farther from the centre, if this is above 0,
    goal: Any = array(FLOAT)  # or when a root is nearer to the centre than this
    knockout: Any = array(FLOAT)  # or when a side has dealt this much damage, if it is above 0
    ring_shrink: Any = array(FLOAT)  # m/s, that the ring's radius loses
    first_attacks: Any = array(BOOL)  # only a touch by seat 0 is a hit
    solo: Any = array(BOOL)  # seat 1 is a placeholder of one sphere, far away, that never moves
    senses: Any = array(INT)  # a bit for each of `ALL_SENSORS` that is there
    sensor_noise: Any = array(FLOAT)  # the largest error, as a share of each sensor's range
    seed: Any = array(INT)  # of that noise
    # From this time on, the distance within which a root counts as hit grows. It is infinite but in
    # a tie-break.
    sudden_death: Any = array(FLOAT)
    consolation: Any = array(BOOL)
    # The first creature takes seat 1. The solver visits contacts seat by seat, so this changes how
    # a fight rounds. The engines exchange the sides as they read and write them.
    swapped: Any = array(BOOL)


class Pitch(Arrays):
    """The fields of the game's `jaxgene.Ball`. There is none if the radius is 0."""

    radius: Any = array(FLOAT)
    mass: Any = array(FLOAT)
    bounce: Any = array(FLOAT)
    resistance: Any = array(FLOAT)
    x: Any = array(FLOAT)
    y: Any = array(FLOAT)
    drop: Any = array(FLOAT)
    pitch_length: Any = array(FLOAT)
    pitch_width: Any = array(FLOAT)
    goal_width: Any = array(FLOAT)


class Model(Arrays):
    """What F fights never change, as a JAX tree of arrays with a row for each fight.

    docs/stepping.md has an example, and describes the parts.
    """

    body: Body = sides()  # each side's spheres
    brain: Brain = sides()  # each side's neurons
    start: Start = sides()  # the poses in which they wake
    world: World = shared()  # the physical constants
    game: Game = shared()  # what ends a fight, and what its creatures sense
    pitch: Pitch = shared()  # the ball, if there is one, and the walls around it
    engine: Engine = dataclasses.field(default="kernel", metadata={"static": True})  # what runs it
    # the `Game` that scores the fights; the JAX engine reads only whether it has a ball
    definition: games.Game = dataclasses.field(default=games.COMBAT, metadata={"static": True})
    # Whose arena `make` used. It is no part of the tree, so a model made from this one has None.
    arena: ClassVar[Any] = None


class Spheres(Arrays):
    """What can be seen of a creature now. `advance` works it out from the state."""

    position: Any = array(FLOAT, "S", 3)
    orientation: Any = array(FLOAT, "S", 4)
    velocity: Any = array(FLOAT, "S", 3)
    spin: Any = array(FLOAT, "S", 3)  # angular velocity, in world axes
    rotor_speed: Any = array(FLOAT, "S")  # of each motor
    sensors: Any = array(FLOAT, "S", len(ALL_SENSORS))  # 0 where the game has none


class State(Arrays):
    """A creature in reduced coordinates. It holds momenta and not speeds, so angular momentum is
    simply kept while the pose changes, and a creature cannot swim through the air."""

    root: Any = array(FLOAT, 4)  # its orientation
    centre: Any = array(FLOAT, 3)  # of mass
    centre_velocity: Any = array(FLOAT, 3)
    angular_momentum: Any = array(FLOAT, 3)  # about the centre of mass
    last_spin: Any = array(FLOAT, 3)  # of the root, as the last step set out
    energy: Any = array(FLOAT)  # kinetic, about the centre of mass
    angle: Any = array(FLOAT, "S")  # of each joint, in (-pi, pi]
    momentum: Any = array(FLOAT, "S")
    last_speed: Any = array(FLOAT, "S")  # as the last step set out
    speed: Any = array(FLOAT, "S")  # the mean over the last step
    velocity: Any = array(FLOAT, "S", 3)  # over the last step, relative to the centre of mass
    work: Any = array(FLOAT, "S")  # done by each motor so far


class BraxState(Arrays):
    """A creature in Brax, where every sphere is a body of its own."""

    position: Any = array(FLOAT, "S", 3)
    orientation: Any = array(FLOAT, "S", 4)
    velocity: Any = array(FLOAT, "S", 3)
    spin: Any = array(FLOAT, "S", 3)
    angle: Any = array(FLOAT, "S")
    speed: Any = array(FLOAT, "S")
    rotor_speed: Any = array(FLOAT, "S")
    spring: Any = array(FLOAT, "S")  # the torque that ties each rotor to its joint
    work: Any = array(FLOAT, "S")


class Solver(Arrays):
    """What the contact solver carries from step to step, and its statistics. Brax uses none."""

    substeps: Any = array(INT)  # into which the next physics step is split: 1, 2, 4, 8 or 16
    last_step: Any = array(FLOAT)  # the length of the last substep
    count: Any = array(INT)  # contacts, whose impulses the next step starts from
    # Names a contact. It is 1024 g + 32 i + 31 - j for spheres i and j, or i and i for the floor.
    # g is 0 between the creatures, 1 within seat 0 and 2 within seat 1. Keys rise.
    key: Any = array(INT, 2 * SLOTS)
    impulse: Any = array(FLOAT, 2 * SLOTS, 3)  # along the normal and two tangents
    substeps_taken: Any = array(INT)  # so far, with those that were taken again
    deepest: Any = array(FLOAT)  # penetration so far, as a share of the smaller radius


class Signals(Arrays):
    """What a brain remembers from one tick to the next."""

    motors: Any = array(FLOAT, "S")  # the commands of the last tick, as shares of top speed
    outputs: Any = array(FLOAT, "N")
    last_inputs: Any = array(FLOAT, "N")  # each neuron's first input


class Ball(Arrays):
    """All 0 in a game without one."""

    position: Any = array(FLOAT, 3)
    orientation: Any = array(FLOAT, 4)
    velocity: Any = array(FLOAT, 3)
    spin: Any = array(FLOAT, 3)


class Data(Arrays):
    """All that F fights change, as a JAX tree of arrays with a row for each fight.

    docs/stepping.md has an example, and describes the parts.
    """

    done: Any = array(BOOL)  # whether the fight is over
    refused: Any = array(BOOL)  # an index or a count was out of bounds, so the fight is invalid
    steps: Any = array(INT)  # physics steps since waking
    seconds: Any = array(FLOAT)  # simulated seconds since waking
    contact_steps: Any = array(INT)  # physics steps in which the creatures touched
    still_seconds: Any = array(FLOAT)  # seconds for which nothing has moved
    stats: Stats = sides()  # what the referee has measured of each side
    spheres: Spheres = sides()  # each sphere's position, orientation, velocity, spin and sensors
    state: State | BraxState = sides()  # what the physics goes on from
    signals: Signals = sides()  # the motors' last commands, and the neurons' outputs
    solver: Solver = shared()  # the last contacts, from which the next step's solving starts
    ball: Ball = shared()  # its position, orientation, velocity and spin


class Drive(enum.IntEnum):
    """What a side's motors follow. Its brain is paused under the last two."""

    brain = 0
    actions = 1
    limp = 2


class Control(Arrays):
    """What one call of `advance` asks of a fight."""

    ticks: Any = array(INT)
    drive: Any = array(INT, 2)
    actions: Any = array(FLOAT, 2, "S")
    # The fight begins again from its start poses, whatever its data. Launches alone ask for this.
    restart: Any = array(BOOL)
