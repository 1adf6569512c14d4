"""MuJoCo and ODE replaying our fights: the same bodies, commands, step and cores. Physics only.

Each core replays every fight, which spares the peers any idle time. Building models is not timed.
A peer gives a function that runs them once and returns the seconds taken.
"""

import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco import rollout

from benchmarks.workloads import Workload
from jaxgene.phenotype.pack import Phenotype, joined_parents
from jaxgene.settings.rules import Rules
from jaxgene.sim.arena import Arena
from jaxgene.sim.mujoco.scene import Scene


class Replay(NamedTuple):
    pair: Sequence[Phenotype]
    pose: np.ndarray  # [2, 7 + S] at waking
    position: np.ndarray  # [T, 2, S, 3] at each brain step before the end
    command: np.ndarray  # [T, 2, S]

    def scene(self, rules: Rules) -> Scene:
        scene = Scene(self.pair, rules.world, self.command.shape[-1])
        scene.place(self.pose)
        return scene


def replays_of(arena: Arena, workload: Workload) -> list[Replay]:
    batch, replays = arena.place(*workload), []
    for who, pose, frames in zip(batch.roster, batch.poses, arena.record(*workload), strict=True):
        pair = [batch.creatures[i] for i in who]
        size = max(creature.size for creature in pair)
        position, command = (x[:-1, :, :size].copy() for x in (frames.position, frames.motors))
        replays.append(Replay(pair, pose[:, : 7 + size], position, command))
    return replays


class MissingPeerError(Exception):
    """Says how to get it."""


def mujoco_peer(
    replays: Sequence[Replay], rules: Rules, cores: int, _: Path
) -> Callable[[], float]:
    calls, full = [], mujoco.mjtState.mjSTATE_FULLPHYSICS
    for replay in replays:
        scene = replay.scene(rules)
        scene.model.opt.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL  # its default, and its faster one
        state = np.zeros(mujoco.mj_stateSize(scene.model, full))
        mujoco.mj_getState(scene.model, scene.data, state, full)
        control = replay.command[:, scene.jointed].repeat(rules.steps_per_tick, axis=0)
        control = np.ascontiguousarray(np.tile(control, (cores, 1, 1)), float)
        calls.append((scene.model, np.tile(state, (cores, 1)), control))

    def run() -> float:
        seconds = 0.0
        with rollout.Rollout(nthread=cores) as pool:
            for model, state, control in calls:
                data = [mujoco.MjData(model) for _ in range(cores)]
                started = time.perf_counter()
                options = {"nstep": control.shape[1], "skip_checks": True, "chunk_size": 1}
                pool.rollout([model] * cores, data, state, control, **options)
                seconds += time.perf_counter() - started
        return seconds

    return run


def ode_peer(
    replays: Sequence[Replay], rules: Rules, cores: int, folder: Path
) -> Callable[[], float]:
    program, world = _build_ode(folder), rules.world
    values = [world.time_step, world.gravity, world.friction, world.motor_speed]
    parts, spheres = [np.array([*values, rules.steps_per_tick, len(replays)])], 0
    for replay in replays:
        scene, parent = replay.scene(rules), joined_parents(*replay.pair)
        columns = (scene.constants[..., :3], *scene.pose()[:2])
        rows = np.column_stack([parent, *(column[scene.real] for column in columns)])
        commands = replay.command[:, scene.real]
        parts += [np.array([len(rows), len(commands)]), rows.ravel(), commands.ravel()]
        spheres += len(rows)
    data = np.concatenate(parts).astype(float).tobytes()

    def once(_: int) -> float:
        output = subprocess.run([program], input=data, capture_output=True, check=True).stdout
        seconds, standing = output.split()
        if int(standing) < 0.9 * spheres:
            raise RuntimeError("ODE's spheres fell through the floor, so its time means nothing.")
        return float(seconds)

    def run() -> float:
        with ThreadPoolExecutor(cores) as pool:
            return float(np.mean(list(pool.map(once, range(cores)))))

    return run


def _build_ode(folder: Path) -> Path:
    program, source = folder / "ode_driver", Path(__file__).with_name("ode_driver.c")
    command = ["cc", "-O2", str(source), "-o", str(program), "-lode", "-lm"]
    if not shutil.which("cc") or subprocess.run(command, capture_output=True).returncode:
        raise MissingPeerError("ode is skipped. On Debian or Ubuntu: apt install gcc libode-dev")
    return program


PEERS = {"mujoco": mujoco_peer, "ode": ode_peer}
