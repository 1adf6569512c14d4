"""The stored fights by which a new build proves that it gives the right bits.

Between them they use every lane width, neuron type and sensor, all three kinds of contact, and
split steps.
"""

import hashlib
from pathlib import Path

import numpy as np

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.games.starts import series
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import Phenotype, pack
from jaxgene.settings.rules import ArenaSettings, Rules
from jaxgene.settings.world import PHYSICS_VERSION, WorldSettings
from jaxgene.sim.arena import Arena
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.recording import Frames
from jaxgene.sim.run import DEVICE_ERRORS, Backend, Worker, summary

STORED = Path(__file__).with_name("check.json")
RULES = Rules("spheres", WorldSettings(), ArenaSettings(fight_seconds=3, start_gap=0.05))
CUTS = (32, 24)  # the largest body stands for both of the widest vectors
# The statistics that the digests cover.
_COUNTS = "steps hit broken overflow"
_FLOATS = """reach apart first_reach first_apart work path displacement closest contact_seconds
airborne_seconds mean_height"""
# By physics version. Never change an entry: a change of results takes a new version.
DIGESTS = {2: "d5e8b88b04ee8bb1 f16550b1e0881e3f"}


def stored_fights(spheres: int = 32) -> tuple[list[Phenotype], np.ndarray, np.ndarray]:
    """With each body cut to its first `spheres`."""
    stored = files.read_json(STORED)
    bodies = [grow(Creature.from_dict(data)) for data in stored["creatures"]]
    creatures = [pack(body[:spheres], live_only=False) for body in bodies]
    return creatures, *series(np.array(stored["pairs"]), 1, 0, 15.0, False)


def digest(arena: Arena) -> str:
    """Of every frame and statistic, for each of the cuts."""
    recorded = (arena.record(*stored_fights(cut)) for cut in CUTS)
    data = (
        b"".join(field.tobytes() for frames in fights for field in _hashed(frames))
        for fights in recorded
    )
    return " ".join(hashlib.sha256(each).hexdigest()[:16] for each in data)


def _hashed(frames: Frames) -> list[np.ndarray]:
    stats = vars(frames.stats) | {"steps": frames.steps[[-1, -1]]}
    words = [stats[name].astype("<i4") for name in _COUNTS.split()]
    return [*frames[1:-1], np.column_stack(words + [stats[k].view("<i4") for k in _FLOATS.split()])]


def verify(worker: Worker) -> None:
    try:
        found = digest(Arena(RULES, Backend([worker])))
    except (*DEVICE_ERRORS, JaxgeneError) as error:
        raise KernelError(f"it was built, but failed to run: {summary(error)}") from None
    if found != DIGESTS.get(PHYSICS_VERSION):
        raise KernelError(
            f"it fought the stored fights otherwise than physics version {PHYSICS_VERSION} does "
            f"(digest {found}). Please report this with your processor or GPU"
        )
