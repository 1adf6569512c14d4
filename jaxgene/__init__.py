"""Evolve the bodies and brains of 3D sphere creatures by one-on-one combat.

The names here are the public API. Importing the package starts nothing and loads no JAX.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxgene.analysis.knockouts import Knockouts
    from jaxgene.api.breeding import Anatomy, anatomy, cross, mutate, random_creature
    from jaxgene.api.evolving import evolve
    from jaxgene.api.fighting import (
        Score,
        fight,
        fight_function,
        fight_many,
        knockouts,
        replay,
    )
    from jaxgene.api.tournaments import Tournament, tournament
    from jaxgene.core.errors import JaxgeneError
    from jaxgene.envs.brax import FightEnv
    from jaxgene.evolution.strategies.schemes import Contest
    from jaxgene.evolution.strategy import Fights, Generation, Strategy, Turn
    from jaxgene.genome.creature import Creature
    from jaxgene.phenotype.vector import Genes
    from jaxgene.settings import Settings
    from jaxgene.sim.packed import PackedFights
    from jaxgene.store.names import load
    from jaxgene.store.run import Run
    from jaxgene.store.verify import Verification, verify
    from jaxgene.view.trajectory import Trajectory

__version__ = "0.1.0"
__all__ = [
    "Anatomy",
    "Contest",
    "Creature",
    "FightEnv",
    "Fights",
    "Generation",
    "Genes",
    "JaxgeneError",
    "Knockouts",
    "PackedFights",
    "Run",
    "Score",
    "Settings",
    "Strategy",
    "Tournament",
    "Trajectory",
    "Turn",
    "Verification",
    "anatomy",
    "cross",
    "evolve",
    "fight",
    "fight_function",
    "fight_many",
    "knockouts",
    "load",
    "mutate",
    "random_creature",
    "replay",
    "tournament",
    "verify",
]
_EXPORTS = {
    "analysis.knockouts": "Knockouts",
    "api.breeding": "Anatomy anatomy cross mutate random_creature",
    "api.evolving": "evolve",
    "api.fighting": "Score fight fight_function fight_many knockouts replay",
    "api.tournaments": "Tournament tournament",
    "sim.packed": "PackedFights",
    "core.errors": "JaxgeneError",
    "envs.brax": "FightEnv",
    "evolution.strategies.schemes": "Contest",
    "evolution.strategy": "Fights Generation Strategy Turn",
    "genome.creature": "Creature",
    "phenotype.vector": "Genes",
    "store.names": "load",
    "store.run": "Run",
    "store.verify": "Verification verify",
    "settings": "Settings",
    "view.trajectory": "Trajectory",
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names.split():
            globals()[name] = getattr(importlib.import_module(f"jaxgene.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'jaxgene' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
