"""The environment's states, in Brax's forms."""

import dataclasses
from typing import Any

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.envs.pairings import Episode
from jaxgene.sim.brax.quiet import base, envs
from jaxgene.sim.types import Data


@struct.dataclass
class FightState(base.State):
    """`x` and `xd` are the spheres' poses and velocities, the agent's first. `q` and `qd` are their
    joints' angles and speeds."""

    episode: Episode
    obs: Array  # the agent's observation
    opponent_obs: Array  # the same, for the other side

    @property
    def data(self) -> Data:
        return self.episode.data

    @property
    def mocap_pos(self) -> Array:
        """This and `mocap_quat` pose the spheres for Brax's renderer."""
        return self.x.pos

    @property
    def mocap_quat(self) -> Array:
        return self.x.rot


@struct.dataclass
class EnvState(envs.State):
    """Brax's `EpisodeWrapper` overwrites `truncation` by its own step count, and then replaces
    `done`. That is the one place at which a fight's own time limit can be put back in."""


def _replace(state: Any, **updates: Any) -> Any:
    state = dataclasses.replace(state, **updates)
    if "done" not in updates:
        return state
    truncation = jnp.maximum(state.info["truncation"], state.info["time_out"])
    return dataclasses.replace(state, info=state.info | {"truncation": truncation})


EnvState.replace = _replace  # after the decorator, which sets its own
