"""The stored fights by which a new build proves that it gives the right bits.

Between them they use every lane width, neuron type and sensor, all three kinds of contact, and
split steps. A short fight of each game adds every reflex, blows and kicks.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.games import BUILT_IN
from jaxgene.games.starts import series
from jaxgene.genome import reflexes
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
# By physics version. Never change a word: a change of results takes a new version.
DIGESTS = {2: "d5e8b88b04ee8bb1 f16550b1e0881e3f e9be018f9bd450a9"}


def stored_fights(spheres: int = 32) -> tuple[list[Phenotype], np.ndarray, np.ndarray]:
    """With each body cut to its first `spheres`."""
    stored = files.read_json(STORED)
    bodies = [grow(Creature.from_dict(data)) for data in stored["creatures"]]
    creatures = [pack(body[:spheres], live_only=False) for body in bodies]
    return creatures, *series(np.array(stored["pairs"]), 1, 0, 15.0, False)


def game_fights(backend: Backend) -> Iterator[Frames]:
    """Reflexes against a graph, in each built-in game."""
    graph = files.read_json(STORED)["creatures"][0]
    weights = {name: (k % 5 - 2.5) / 16 for k, name in enumerate(reflexes.NAMES)} | {
        "roll": 4,
        "ball_roll": 4,
    }
    pair = [Creature.from_dict(data) for data in (graph | {"reflexes": weights}, graph)]
    bodies = [pack(grow(creature)[:5], live_only=False) for creature in pair]
    for name, game in BUILT_IN.items():
        gap: dict[str, Any] = {} if game.solo else {"start_gap": 0.42}
        arena = ArenaSettings(game=name, fight_seconds=1.9, relax_seconds=0, **gap)
        starts = series(np.array([[0, 1]]), 1, 0, 15.0, False)
        yield from Arena(Rules("spheres", WorldSettings(motor_speed=28), arena), backend).record(
            bodies, *starts
        )


def digest(arena: Arena) -> str:
    """Of every frame and statistic, for each of the cuts and then for the games."""
    recorded = (arena.record(*stored_fights(cut)) for cut in CUTS)
    hashed = [[x for frames in fights for x in _hashed(frames)] for fights in recorded]
    hashed.append([x for f in game_fights(arena.backend) for x in (*_hashed(f), f.damage, f.ball)])
    data = (b"".join(x.tobytes() for x in arrays) for arrays in hashed)
    return " ".join(hashlib.sha256(each).hexdigest()[:16] for each in data)


def _hashed(frames: Frames) -> list[np.ndarray]:
    stats = vars(frames.stats) | {"steps": frames.steps[[-1, -1]]}
    words = [stats[name].astype("<i4") for name in _COUNTS.split()]
    return [*frames[1:6], np.column_stack(words + [stats[k].view("<i4") for k in _FLOATS.split()])]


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
