"""Evolve the bodies and brains of 3D sphere creatures by one-on-one combat.

The names here are the public API. Importing the package starts nothing and loads no JAX.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxgene.api import Score, evolve, fight, prepare, replay
    from jaxgene.core.errors import JaxgeneError
    from jaxgene.env import FightEnv
    from jaxgene.evolution.schemes import Contest
    from jaxgene.genome.creature import Creature
    from jaxgene.runs.names import load
    from jaxgene.runs.run import Run
    from jaxgene.settings import Settings
    from jaxgene.view.trajectory import Trajectory

__version__ = "0.1.0"
__all__ = [
    "Contest",
    "Creature",
    "FightEnv",
    "JaxgeneError",
    "Run",
    "Score",
    "Settings",
    "Trajectory",
    "evolve",
    "fight",
    "load",
    "prepare",
    "replay",
]
_HOMES = {
    "Contest": "evolution.schemes",
    "Creature": "genome.creature",
    "FightEnv": "env",
    "JaxgeneError": "core.errors",
    "Run": "runs.run",
    "Settings": "settings",
    "Trajectory": "view.trajectory",
    "load": "runs.names",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'jaxgene' has no attribute {name!r}")
    return getattr(importlib.import_module(f"jaxgene.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
