"""Fixed sets of champions from independent runs, and how others do against them."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.analysis import matches
from jaxgene.analysis.matches import Player, distinct_starts
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature, dummy
from jaxgene.sim.arena import Arena


@functools.cache
def panel(version: int) -> tuple[Creature, ...]:
    """A released panel never changes; a new one gets the next number."""
    path = Path(__file__).with_name(f"panel_{version}.json")
    return tuple(Creature.from_dict(data, str(path)) for data in files.read_json(path)["creatures"])


def judges(version: int, arena: Arena) -> list[Creature]:
    """Those of a panel that can start inside the game's ring. If none can, `dummy` stands in."""
    admitted = []
    for creature in panel(version):
        with contextlib.suppress(JaxgeneError):
            arena.admit([creature])
            admitted.append(creature)
    return admitted or [dummy()]


def record_against(
    arena: Arena, ours: Sequence[Player], judges: Sequence[Creature], starts: int
) -> dict[str, Any]:
    """The shares of its `fights` that each of ours won, drew and lost, and those of its body held
    still. Armour alone draws many fights and wins some, so `earned` is the wins beyond those. In a
    game with roles, each takes both, and `earned_as` tells them apart."""
    fielded, roles = [*ours, *map(matches.held_still, ours)], arena.rules.game.roles
    each = -(-distinct_starts(starts, arena.rules.arena.spread) // (len(roles) or 1))
    seats = range(len(roles) or 1)
    by_seat = [matches.won(matches.meet(arena, fielded, judges, each, seat)) for seat in seats]
    won, lost = np.moveaxis(np.concatenate(by_seat, axis=2), -1, 0)
    results = {"won": won, "drawn": ~won & ~lost, "lost": lost}
    shares = {name: _shares(flags) for name, flags in results.items()}
    return {
        "fights": won[0].size,
        **{name: share[0].tolist() for name, share in shares.items()},
        "motionless": {name: share[1].tolist() for name, share in shares.items()},
        "earned": np.subtract(*shares["won"]).tolist(),
        "earned_as": {
            role: np.subtract(*_shares(own[..., 0])).tolist()
            for role, own in zip(roles, by_seat, strict=False)
        },
        "score": (0.5 + (shares["won"][0] - shares["lost"][0]) / 2).tolist(),
    }


def _shares(flags: np.ndarray) -> np.ndarray:
    """[2, ours] moving, and held still."""
    return flags.mean(axis=(1, 2)).reshape(2, -1)


def record_alone(arena: Arena, ours: Sequence[Player], starts: int) -> dict[str, Any]:
    """In a game for one: the `mean` score of each, that mean's `variance` from start to start, and
    the score of its body held still."""
    fielded = [*ours, *map(matches.held_still, ours)]
    moving, still = np.split(
        matches.meet(arena, fielded, ours[:1], starts)["fitness"][:, 0, :, 0].astype(float), 2
    )
    return {
        "unit": arena.rules.game.unit,
        "mean": moving.mean(axis=1).tolist(),
        "variance": (moving.var(axis=1) / max(moving.shape[1] - 1, 1)).tolist(),
        "motionless": still.mean(axis=1).tolist(),
    }
