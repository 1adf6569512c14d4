"""Fights as environments, for reinforcement learning. See docs/learning.md.

Importing this package registers `jaxgene/Fight-v0` with Gymnasium, and loads no JAX.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from jaxgene.core.errors import JaxgeneError

if TYPE_CHECKING:
    from jaxgene.envs.pairings import OneOrMore
    from jaxgene.envs.pettingzoo import ParallelFightEnv

if find_spec("gymnasium"):  # it is an extra
    from gymnasium import register as _register

    _register(
        "jaxgene/Fight-v0",
        entry_point="jaxgene.envs.gymnasium:SingleFightEnv",
        vector_entry_point="jaxgene.envs.gymnasium:VectorFightEnv",
    )


def parallel_env(
    first: "OneOrMore", second: "OneOrMore | None" = None, **options: Any
) -> "ParallelFightEnv":
    """A PettingZoo environment in which you drive both bodies, `first` and `second`. `options` are
    `render_mode`, any setting, and those in docs/learning.md#environments.

        env = jaxgene.envs.parallel_env("buggy", "hedgehog", game="sumo")
        observations, infos = env.reset(seed=0)
    """
    if not find_spec("pettingzoo"):
        raise JaxgeneError("PettingZoo is not installed. Run: pip install 'jaxgene[envs]'")
    from jaxgene.envs.pettingzoo import ParallelFightEnv

    return ParallelFightEnv(first, second, **options)
