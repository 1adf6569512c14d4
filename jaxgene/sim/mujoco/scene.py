"""Stepping one or two bodies in MuJoCo."""

import logging
from collections.abc import Sequence

import mujoco
import numpy as np

from jaxgene.games.ball import Ball
from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.motion import Motion, motor_constants
from jaxgene.sim.mujoco.mjcf import to_mjcf
from jaxgene.sim.reference import blows


def _warn(text: str) -> None:
    logging.getLogger(__name__).warning("MuJoCo says: %s", text)


class Scene:
    """One or two creatures. Arrays in and out are [sides, S, ...], padded to `size` spheres."""

    def __init__(
        self,
        creatures: Sequence[Phenotype],
        world: WorldSettings,
        size: int,
        ball: Ball | None = None,
    ) -> None:
        self.model = model = mujoco.MjModel.from_xml_string(
            to_mjcf(creatures, world, [(20.0 * k, 0, 1) for k in range(len(creatures))], ball=ball)
        )
        self.data = mujoco.MjData(model)
        self.real = np.arange(size) < np.array([[creature.size] for creature in creatures])
        self.jointed = self.real & (np.arange(size) > 0)
        names = [f"{'ab'[side]}{i}" for side, i in np.argwhere(self.real)]
        # MuJoCo numbers bodies depth first, and we breadth first.
        self._body, self._qpos, self._dof = (np.zeros(self.real.shape, int) for _ in range(3))
        self._body[self.real] = [model.body(name).id for name in names]
        self._qpos[self.real] = [model.joint(name).qposadr[0] for name in names]
        self._dof[self.real] = [model.joint(name).dofadr[0] for name in names]
        self._sphere = np.full((model.nbody, 2), -1)  # each body's side and number
        self._sphere[self._body[self.real]] = np.argwhere(self.real)
        self.constants = np.zeros((*self.real.shape, 5))
        self.constants[self.real] = np.vstack([motor_constants(c, world) for c in creatures])

    def place(self, poses: np.ndarray) -> None:
        """At rest, in packed poses [sides, 7 + S]."""
        mujoco.mj_resetData(self.model, self.data)
        for address, pose in zip(self._qpos[:, 0], poses, strict=True):
            self.data.qpos[address : address + 7] = pose[:7]
        self.data.qpos[self._qpos[self.jointed]] = poses[:, 7:][self.jointed]
        mujoco.mj_kinematics(self.model, self.data)

    def step(self, commands: np.ndarray, powered: bool = True) -> None:
        flag = int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
        self.model.opt.disableflags = 0 if powered else flag
        self.data.ctrl[:] = commands[self.jointed]
        theirs = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(_warn)  # or it writes a log into the working folder
        mujoco.mj_step(self.model, self.data)
        mujoco.set_mju_user_warning(theirs)
        mujoco.mj_kinematics(self.model, self.data)

    def spar(self, commands: np.ndarray) -> np.ndarray:
        """As `step`. Gives the damage [2] that each side dealt."""
        before = self.velocities()[0]
        self.step(commands)
        contacts, force, found = self.data.contact, np.zeros(6), []
        spheres = self._sphere[self.model.geom_bodyid[contacts.geom]]  # [contacts, 2, 2]
        for k in np.flatnonzero(
            (spheres[..., 0] >= 0).all(axis=1) & (spheres[..., 0].sum(axis=1) == 1)
        ):
            mujoco.mj_contactForce(self.model, self.data, k, force)
            flipped = spheres[k, 0, 0]
            numbers, normal = (
                spheres[k, :: 1 - 2 * flipped, 1],
                contacts.frame[k, :3] * (1 - 2 * flipped),
            )
            approach, later = (
                v[(0, 1), numbers] @ normal * (1, -1) for v in (before, self.velocities()[0])
            )
            found.append(
                (force[0] * self.model.opt.timestep, approach, later.sum(), numbers[::-1] == 0)
            )
        if not found:
            return np.zeros(2)
        impulse, approach, after, on_root = map(np.array, zip(*found, strict=True))
        return blows.damage(impulse, approach, after, on_root, np)

    def pose(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Positions, orientations, joint angles and joint speeds."""
        data, turned = self.data, self.data.qpos[self._qpos] * self.jointed
        angle = np.pi - (np.pi - turned) % (2 * np.pi)
        return (
            data.xpos[self._body],
            data.xquat[self._body],
            angle,
            data.qvel[self._dof] * self.jointed,
        )

    def velocities(self) -> tuple[np.ndarray, np.ndarray]:
        """Linear and angular, in world axes."""
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_comVel(self.model, self.data)
        spin, at_centre = np.split(self.data.cvel[self._body], 2, axis=-1)
        arm = self.data.xpos[self._body] - self.data.subtree_com[self._body[:, :1]]
        return at_centre + np.cross(spin, arm), spin


def probe_mujoco(
    world: WorldSettings,
    pairs: Sequence[Sequence[Phenotype]],
    start: np.ndarray,
    commands: np.ndarray,
    powered: np.ndarray | bool = True,
) -> Motion:
    """As `frames.probe`."""
    on = np.broadcast_to(powered, commands.shape[:2])
    rows, constants = np.zeros((*commands.shape, 15)), []
    for k, pair in enumerate(pairs):
        scene = Scene(pair, world, commands.shape[-1])
        scene.place(start[k])
        for t in range(len(commands)):
            scene.step(commands[t, k], on[t, k])
            position, orientation, angle, speed = scene.pose()
            parts = (position, orientation, *scene.velocities(), angle[..., None], speed[..., None])
            rows[t, k] = np.concatenate(parts, axis=-1)
        constants.append(scene.constants)
    return Motion.of(rows, np.array(constants))
