"""Imports Brax without its notes on optional packages reaching standard output."""

import contextlib
import io

with contextlib.redirect_stdout(io.StringIO()):
    from brax import base, envs, kinematics
    from brax.io import mjcf
    from brax.positional import collisions, integrator, joints
    from brax.positional.base import State

__all__ = ["State", "base", "collisions", "envs", "integrator", "joints", "kinematics", "mjcf"]
