"""Physics cases with a known answer. Each gives its errors; tests bound them, and
`python -m experiments.physics` prints them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from benchmarks.workloads import creatures_of_size
from jaxgene import Creature
from jaxgene.analysis import faults
from jaxgene.games import poses
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import Phenotype, pack
from jaxgene.phenotype.quaternions import z_axis
from jaxgene.settings.rules import ArenaSettings, Physics, Rules
from jaxgene.settings.world import WorldSettings
from jaxgene.sim import frames
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.motion import Motion
from jaxgene.sim.mujoco.scene import probe_mujoco

WORLD = WorldSettings()
UPRIGHT, LYING = (1, 0, 0, 0), (math.sqrt(0.5), 0, math.sqrt(0.5), 0)  # z up; z along x
FAR = (0, 50, 0.2)
ENGINES: dict[str, tuple[Physics, Choice]] = {
    "spheres": ("spheres", "kernel"),
    "spheres_jax": ("spheres", "jax"),
    "brax": ("brax", "jax"),
}
Errors = dict[str, float]


def probe(engine: str, world: WorldSettings, *scenes: Any, **options: Any) -> Motion:
    physics, backend = ENGINES[engine]
    return frames.probe(
        open_arena(Rules(physics, world, ArenaSettings()), backend), *scenes, **options
    )


def chain(*radii: float, polar: float = 0.0, twist: float = 0.0) -> Phenotype:
    nodes = [{"id": f"n{i}", "limit": 32} for i in range(len(radii))]
    links = [
        {
            "id": f"k{i}",
            "parent": f"n{i}",
            "child": f"n{i + 1}",
            "radius": r,
            "polar": polar * (i > 0),
            "twist": twist,
        }
        for i, r in enumerate(radii[1:])
    ]
    data = {"root_radius": radii[0], "nodes": nodes, "links": links, "body": {"max_spheres": 32}}
    return pack(grow(Creature.from_dict(data)))


def simulate(
    engine: str,
    pair: Sequence[Phenotype],
    places: Sequence[Sequence[float]],
    seconds: float,
    command: Any = 0.0,
    world: WorldSettings = WORLD,
) -> Motion:
    """A scene for every two places. A place is the root's position and, if given, its
    orientation. `command` is broadcast to [T, 2, S]."""
    size, steps = max(creature.size for creature in pair), round(seconds / world.time_step)
    start = poses.padded([np.array([*place, *UPRIGHT][:7]) for place in places], 7 + size)
    count = len(places) // 2
    commands = np.broadcast_to(command, (count, steps, 2, size)).swapaxes(0, 1)
    return probe(engine, world, [pair] * count, start.reshape(count, 2, -1), commands)


def free_fall(engine: str) -> Errors:
    motion = simulate(engine, [chain(0.1)] * 2, [(0, 0, 10), FAR], 1.0)
    return {
        "speed, m/s": abs(motion.velocity[-1, 0, 0, 0, 2] + WORLD.gravity),
        "height, m": abs(motion.position[-1, 0, 0, 0, 2] - (10 - WORLD.gravity / 2)),
    }


def launched(speed: float, data: Any) -> Any:
    """Along x."""
    name = "centre_velocity" if hasattr(data.state, "centre_velocity") else "velocity"
    velocity = getattr(data.state, name) + np.array([speed, 0, 0], np.float32)
    return data.replace(state=data.state.replace(**{name: velocity}))


def slide_to_roll(engine: str) -> Errors:
    """A ball set sliding at 3 m/s slows at mu g, and then rolls at 5/7 of that speed."""
    start = poses.padded([np.array([*place, *UPRIGHT]) for place in ((0, 0, 0.1), FAR)], 8)
    commands = np.zeros((100, 1, 2, 1))
    motion = probe(
        engine,
        WORLD,
        [[chain(0.1)] * 2],
        start[None],
        commands,
        prepare=functools.partial(launched, 3.0),
    )
    speed, spin = motion.velocity[:, 0, 0, 0, 0], motion.spin[-1, 0, 0, 0, 1]
    return {
        "friction": abs((3 - speed[4]) / (0.05 * WORLD.friction * WORLD.gravity) - 1),
        "final speed": abs(speed[-1] / (3 * 5 / 7) - 1),
        "slip": abs(0.1 * spin / speed[-1] - 1),
    }


def reaction(engine: str) -> Errors:
    """In the air, a child and its parent turn opposite ways in inverse ratio to their inertia."""
    world = WORLD.model_copy(update={"gravity": 0.0})
    motion = simulate(engine, [chain(0.15, 0.1), chain(0.1)], [(0, 0, 1), FAR], 0.5, 0.5, world)
    parent, child = motion.spin[-1, 0, 0, :2, 2]
    return {
        "ratio of spins": abs(-child / parent / 1.5**5 - 1),
        "joint speed": abs((child - parent) / 5 - 1),
    }


def stall_torque(engine: str) -> Errors:
    """Far from its target speed a motor gives its limit, which shows in how fast it spins up."""
    world = WORLD.model_copy(update={"gravity": 0.0})
    motion = simulate(engine, [chain(0.2, 0.2), chain(0.1)], [(0, 0, 1), FAR], 0.07, 1.0, world)
    mass = world.density * 4 / 3 * math.pi * 0.2**3
    limit = world.motor_strength * mass
    inertia = 0.4 * mass * 0.2**2 / 2 + limit * world.motor_spin_up / world.motor_speed
    speed = motion.rotor_speed[:, 0, 0, 1]
    return {"torque": abs(inertia * (speed[6] - speed[1]) / 0.05 / limit - 1)}


def many_turns(engine: str) -> Errors:
    """100 turns each way. A fault where the angle wraps at pi would show as a spike."""
    world, steps = WORLD.model_copy(update={"gravity": 0.0}), 6400
    pair, command = [chain(0.1, 0.1)] * 2, np.array([[1.0], [-1.0]])
    motion = simulate(engine, pair, [(0, 0, 1), FAR], steps / 100, command, world)
    angle = motion.angle[:, 0, :, 1].T
    speed = np.diff(np.unwrap(angle))[:, 100:] / world.time_step
    return {
        "largest spike": abs(abs(speed) / 10 - 1).max(),
        "beyond pi, rad": max(abs(angle).max() - math.pi, 0),
    }


def _depth(motion: Motion, pair: Sequence[Phenotype], scene: int = 0) -> Errors:
    depth = faults.penetration(motion.position[:, scene], pair)
    return {
        "deepest, radii": depth.max(),
        "stays sunk": float(faults.stays_sunk(depth, WORLD.time_step)),
    }


def large_on_small(engine: str) -> Errors:
    """The largest sphere dropped squarely on the smallest, which is 16 times lighter."""
    pair = [chain(0.2), chain(0.08)]
    motion = simulate(engine, pair, [(0, 0, 0.46), (0, 0, 0.08)], 2.0)
    return _depth(motion, pair) | {"final height, m": abs(motion.position[-1, 0, 0, 0, 2] - 0.36)}


def flat_worm(engine: str) -> Errors:
    pair = [chain(*[0.1] * 32)] * 2
    motion = simulate(engine, pair, [(0, 0, 0.15, *LYING), (0, 0.201, 0.1, *LYING)], 2.0)
    return _depth(motion, pair) | {"final speed, m/s": abs(motion.velocity[-1]).max()}


def entangled(engine: str) -> Errors:
    """Two hooks dropped across each other, with every motor at full speed. Rounding decides whether
    they catch, which two in three do, so this is the worst of several drops."""
    pair, drops, longest = [chain(*[0.1] * 8, polar=0.5)] * 2, [], 0
    above = [(x, 0.45, 1.9, 0.5, 0.5, 0.5, -0.5) for x in 0.4 + 1e-5 * np.arange(12)]
    places = [place for upper in above for place in ((0, 0, 1.0, *LYING), upper)]
    for position in simulate(engine, pair, places, 6.0, 1.0).position.swapaxes(0, 1):
        apart = np.linalg.norm(position[:, 0, :, None] - position[:, 1, None], axis=-1)
        longest = max(longest, (apart.min(axis=(1, 2)) < 0.202).sum())
        drops.append(np.split(faults.penetration(position, pair), [16], axis=1))
    on_floor, between = zip(*drops, strict=True)
    return {
        "deepest between spheres, radii": np.max(between),
        "they stay sunk": float(any(faults.stays_sunk(one, WORLD.time_step) for one in between)),
        "never met": float(longest < 20),
        "deepest in the floor, radii": np.max(on_floor),
    }


def fast_chain(engine: str) -> Errors:
    """A helix of 32 with every motor at full speed. Their speeds add up along it."""
    helix = chain(*[0.08] * 32, polar=0.3, twist=2.5)
    [stance] = poses.stand([helix], poses.tilted(80)[None], np.zeros((1, 32)))
    pair = [helix, chain(0.1)]
    return _depth(simulate(engine, pair, [stance.pose[:7].tolist(), FAR], 5.0, 1.0), pair)


def fast_strike(engine: str) -> Errors:
    """The smallest sphere falls on a root at 45 m/s, nearly the limit: over 5 radii a step."""
    pair, worst = [chain(0.08), chain(0.08)], []
    places = [(0, 0, z) for height in 103 + np.linspace(0, 0.45, 6) for z in (height, 0.08)]
    motion = simulate(engine, pair, places, 5.0)
    for k in range(6):
        passed = (motion.position[:, k, 0, 0, 2] < motion.position[:, k, 1, 0, 2]).any()
        worst.append(_depth(motion, pair, k) | {"passed through": float(passed)})
    return {name: max(errors[name] for errors in worst) for name in worst[0]}


def random_scenes(count: int, size: int, seconds: float, lift: float) -> tuple:
    """Random bodies, two a scene and far apart, each driven by sine waves held for a brain step."""
    bodies, rng = creatures_of_size(size, count), np.random.default_rng(0)
    stances = poses.stand(bodies, np.tile(poses.tilted(70), (count, 1)), np.zeros((count, size)))
    start = np.array([stance.pose for stance in stances]).reshape(-1, 2, 7 + size)
    start[:, 1, 1], start[..., 2] = 80, start[..., 2] + lift
    time = np.arange(round(seconds / WORLD.time_step))[:, None, None, None] // 2 / 50
    bias, hertz, phase = rng.uniform(-1, 1, (3, count // 2, 2, size))
    commands = (bias + np.sin(math.tau * (hertz * time + phase))).clip(-1, 1)
    return list(zip(bodies[::2], bodies[1::2], strict=True)), start, commands


def _against_mujoco(engine: str, lift: float, finer: int) -> Errors:
    pairs, start, commands = random_scenes(16, 8, 0.3, lift)
    world = WORLD.model_copy(update={"time_step": WORLD.time_step / finer})
    scenes = (world, pairs, start, commands.repeat(finer, axis=0))
    ours, theirs = probe(engine, *scenes), probe_mujoco(*scenes)
    turned = abs(np.angle(np.exp(1j * (ours.angle[-1] - theirs.angle[-1])))).max(axis=-1)
    moved = np.linalg.norm(ours.position[-1] - theirs.position[-1], axis=-1).max(axis=-1)
    return {
        "median angle, rad": np.median(turned),
        "median place, m": np.median(moved),
        "worst place, m": moved.max(),
    }


def flight_in_mujoco(engine: str) -> Errors:
    return _against_mujoco(engine, 5.0, 1)


def fine_flight_in_mujoco(engine: str) -> Errors:
    """At a tenth of the step, the two integrators must come ten times closer."""
    return _against_mujoco(engine, 5.0, 10)


def floor_in_mujoco(engine: str) -> Errors:
    return _against_mujoco(engine, 0.0, 1)


def joints(engine: str, size: int = 4, count: int = 32) -> Errors:
    """How far joints stretch, in radii of the smaller sphere, and how far axles bend, over 3 s."""
    pairs, start, commands = random_scenes(count, size, 3.0, 0.0)
    motion = probe(engine, WORLD, pairs, start, commands)
    parent = np.array([[creature.parent[1:] for creature in pair] for pair in pairs])
    arm = motion.position[..., 1:size, :] - np.take_along_axis(
        motion.position, parent[None, ..., None], 3
    )
    radii = np.stack([motion.radius[..., 1:size], np.take_along_axis(motion.radius, parent, 2)])
    axle = z_axis(motion.orientation[..., 1:size, :])
    length = np.linalg.norm(arm, axis=-1)
    return {
        "stretch, radii": (abs(length - radii.sum(axis=0)) / radii.min(axis=0)).max(),
        "bend, rad": np.arcsin(
            (np.linalg.norm(np.cross(axle, arm), axis=-1) / length).clip(0, 1)
        ).max(),
    }


CASES: tuple[Callable[[str], Errors], ...] = (
    *(free_fall, slide_to_roll, reaction, stall_torque, many_turns, joints),
    *(flight_in_mujoco, fine_flight_in_mujoco, floor_in_mujoco),
    *(large_on_small, flat_worm, entangled, fast_chain, fast_strike),
)
