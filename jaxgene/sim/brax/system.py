"""One fight's bodies as a Brax `System`.

A fight has `L = 2 S` links, side 0's first. Brax's step uses `link_parents` only as an array, so
one template takes any pair of trees. Padding is hinged to the world, where it touches nothing.
"""

import functools
import warnings
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.sim.brax.quiet import base, mjcf


class Links(NamedTuple):
    radius: Array  # [L] m; 0 for padding
    parent: Array  # [L] -1 for roots and padding
    mass: Array  # [L] kg; 1 for padding
    inertia: Array  # [L] kg m^2; 1 for padding
    offset: Array  # [L, 3] m, in the parent's frame
    mount: Array  # [L, 4]
    partners: Array  # [L, S] as in `Tree`


@functools.cache
def _template(size: int) -> base.System:
    inertial = '<inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>'
    limb = f'<body><joint axis="0 0 1"/>{inertial}</body>'
    creature = f"<body><freejoint/>{inertial}{limb * (size - 1)}</body>"
    with jax.core.eval_context(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that Brax's physics is no longer maintained
        system = mjcf.loads(f"<mujoco><worldbody>{creature * 2}</worldbody></mujoco>")
    # With no limits at all, the positional pipeline would turn each hinge into a ball joint.
    unlimited = np.full(system.qd_size(), np.inf, np.float32)
    return system.replace(
        dof=system.dof.replace(limit=(-unlimited, unlimited)),
        # Joints are corrected all at once, so at Brax's 0.5 those that share a sphere overshoot.
        joint_scale_pos=0.25,
        joint_scale_ang=0.15,
        spring_mass_scale=0,
        spring_inertia_scale=0,
    )


def build_system(links: Links, time_step: Array, gravity: Array, damping: Array) -> base.System:
    system = _template(len(links.radius) // 2)
    system = system.replace(dof=jax.tree.map(jnp.asarray, system.dof))
    link = system.link
    # The anchor is where the two spheres touch, so that both have a lever against bending.
    anchor = jnp.where(links.parent >= 0, -links.radius, 0.0)[:, None] * jnp.array([0.0, 0.0, 1.0])
    link = link.replace(
        transform=base.Transform(links.offset, links.mount),
        joint=link.joint.replace(pos=anchor),
        inertia=link.inertia.replace(mass=links.mass, i=links.inertia[:, None, None] * jnp.eye(3)),
    )
    return system.replace(
        link=link,
        link_parents=links.parent,
        gravity=gravity * jnp.array([0.0, 0.0, -1.0]),
        opt=system.opt.replace(timestep=time_step),
        # Brax damps twice a step.
        vel_damping=-damping / 2,
        ang_damping=-damping / 2,
    )
