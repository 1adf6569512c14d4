"""The stored fights by which a new build proves that it gives the right bits.

Between them they use every lane width, neuron type and sensor, all three kinds of contact, and
split steps.
"""

import hashlib
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxgene.arena.arena import Arena
from jaxgene.arena.settings import ArenaSettings, Rules
from jaxgene.arena.starts import series
from jaxgene.arena.world import PHYSICS_VERSION, WorldSettings
from jaxgene.backends.kernel.backend import KernelBackend
from jaxgene.backends.kernel.compiler import KernelError
from jaxgene.backends.kernel.library import Library
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import Phenotype, pack

STORED = Path(__file__).with_name("check.json")
RULES = Rules("spheres", WorldSettings(), ArenaSettings(fight_seconds=3, start_gap=0.05))
# By physics version. Never change an entry: a change of results takes a new version.
DIGESTS = {2: "d5e8b88b04ee8bb1"}


def stored_fights() -> tuple[list[Phenotype], np.ndarray, np.ndarray]:
    stored = files.read_json(STORED)
    bodies = [grow(Creature.from_dict(data)) for data in stored["creatures"]]
    creatures = [pack(body, live_only=False) for body in bodies]
    return creatures, *series(np.array(stored["pairs"]), 1, 0, 15.0, False)


def digest(arena: Arena) -> str:
    """Of every frame and verdict."""
    fields = (field for frames in arena.record(*stored_fights()) for field in frames[1:])
    return hashlib.sha256(b"".join(field.tobytes() for field in fields)).hexdigest()[:16]


def verify(library: Library, device: Any) -> None:
    try:
        found = digest(Arena(KernelBackend(RULES, library, [device])))
    except (jax.errors.JaxRuntimeError, JaxgeneError) as error:
        raise KernelError(f"it was built, but failed to run: {error}") from None
    if found != DIGESTS.get(PHYSICS_VERSION):
        raise KernelError(
            f"it fought the stored fights otherwise than physics version {PHYSICS_VERSION} does "
            f"(digest {found}). Please report this with your processor or GPU"
        )
