"""Fixed sets of champions from independent runs, and how others do against them."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.analysis.distinct import distinct_starts
from jaxgene.core import files
from jaxgene.games import starts as seeded
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.sim.arena import Arena


@functools.cache
def panel(version: int) -> tuple[Creature, ...]:
    """A released panel never changes; a new one gets the next number."""
    path = Path(__file__).with_name(f"panel_{version}.json")
    return tuple(Creature.from_dict(data, str(path)) for data in files.read_json(path)["creatures"])


def meet(
    arena: Arena, ours: Sequence[Phenotype], theirs: Sequence[Phenotype], starts: int, seat: int = 0
) -> np.ndarray:
    """Records [ours, theirs, starts] of whether ours `won` or `lost`, its `fitness`, and its
    `lead` in that. Only distinct starts are fought. In a game with roles, ours have that of
    `seat`. In a game for one, each plays alone, and the higher score wins."""
    game, spread = arena.rules.game, arena.rules.arena.spread
    starts = distinct_starts(starts, spread)
    pairs = np.indices((len(ours), len(theirs))).reshape(2, -1).T + np.array([0, len(ours)])
    seats, drawn = seeded.series(np.roll(pairs, seat, 1), starts, 0, spread, False, not game.roles)
    outcomes, swapped = arena.compare([*ours, *theirs], seats, drawn), seats[:, 0] >= len(ours)
    turned = np.zeros(len(seats), [("won", "?"), ("lost", "?"), ("fitness", "f8"), ("lead", "f8")])
    turned["won"], turned["lost"] = outcomes["winner"] == swapped, outcomes["winner"] == ~swapped
    turned["fitness"] = np.where(swapped, *outcomes["fitness"].T[::-1])
    turned["lead"] = np.where(swapped, -1, 1) * np.subtract(*outcomes["fitness"].T)
    return turned.reshape(len(ours), len(theirs), starts)


def record_against(
    arena: Arena, creatures: Sequence[Creature], judges: Sequence[Creature], starts: int
) -> dict[str, Any]:
    """Each creature's shares of fights won, drawn and lost, and those of its body held still.
    Armour alone draws many fights and wins some, so `earned` is the wins beyond those."""
    bodies = [packed(creature) for creature in creatures]
    bodies += [body.motionless() for body in bodies]
    met = meet(arena, bodies, [packed(judge) for judge in judges], starts)
    won, lost = (met[name].mean(axis=(1, 2)).reshape(2, -1) for name in ("won", "lost"))
    shares = {
        "won": won,
        "drawn": (~met["won"] & ~met["lost"]).mean((1, 2)).reshape(2, -1),
        "lost": lost,
    }
    return {
        **{name: share[0].tolist() for name, share in shares.items()},
        "motionless": {name: share[1].tolist() for name, share in shares.items()},
        "earned": (won[0] - won[1]).tolist(),
        "score": (0.5 + (won[0] - lost[0]) / 2).tolist(),
    }
