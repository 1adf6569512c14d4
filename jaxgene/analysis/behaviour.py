"""What creatures do: speed, tracking, use of their senses and of their wiring."""

from collections.abc import Sequence

import numpy as np

from jaxgene.arena import starts as seeded
from jaxgene.arena.arena import Arena
from jaxgene.arena.settings import MAX_FITNESS
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.runs.names import load

ROUTES = ("root", "child", "spinal")
_CRIPPLED = 0.1  # of the way to the dummy


def closed_share(outcomes: np.ndarray, creature: int) -> np.ndarray:
    """How much of the way to its opponent a creature came in each fight: all of it, if it won."""
    fitness = outcomes["fitness"][outcomes["creatures"] == creature]
    return np.minimum(fitness / (MAX_FITNESS / 2), 1.0)


def against_dummy(outcomes: np.ndarray, creature: int, gap: float) -> dict[str, float]:
    """The share of starts with a hit, and the speed at which it closes the start gap. A touch of
    root on root is a draw, so it is no hit."""
    hits = outcomes["fitness"][outcomes["creatures"] == creature] == MAX_FITNESS
    seconds = outcomes["seconds"].sum()  # none, if it never wakes
    speed = gap * closed_share(outcomes, creature).sum() / seconds if seconds else 0.0
    return {"hit_rate": float(hits.mean()), "speed": float(speed)}


def hunt(arena: Arena, hunters: Sequence[Phenotype], starts: int, any_bearing: bool) -> np.ndarray:
    """Outcomes [hunters, starts] against `dummy`."""
    pairs = np.array([(i, len(hunters)) for i in range(len(hunters))])
    seats, drawn = seeded.series(pairs, starts, 0, arena.rules.arena.jitter, any_bearing)
    everyone = [*hunters, packed(load("dummy"))]
    return arena.fight(everyone, seats, drawn).reshape(len(hunters), starts)


def skills(arena: Arena, creatures: Sequence[Creature], starts: int) -> list[dict[str, float]]:
    """Speed and hit rate from facing starts; hit rate from any bearing, sighted and blinded."""
    bodies, gap = [packed(creature) for creature in creatures], arena.rules.arena.start_gap
    facing = hunt(arena, bodies, starts, False)
    turned = hunt(arena, bodies + [body.blinded() for body in bodies], starts, True)
    return [
        against_dummy(facing[i], i, gap)
        | {
            name: against_dummy(turned[k], k, gap)["hit_rate"]
            for name, k in (("tracking", i), ("tracking_blinded", len(bodies) + i))
        }
        for i in range(len(bodies))
    ]


def crippled(arena: Arena, population: Sequence[Creature]) -> np.ndarray:
    """Which of them, in two facing starts, never come a tenth of the way to `dummy`."""
    outcomes = hunt(arena, [packed(creature) for creature in population], 2, False)
    return np.array([closed_share(own, i).max() < _CRIPPLED for i, own in enumerate(outcomes)])


def crippled_share(arena: Arena, population: Sequence[Creature]) -> float:
    return float(crippled(arena, population).mean())


def wiring_use(population: Sequence[Creature]) -> dict[str, float]:
    """The share of creatures in which a signal from another sphere reaches a motor, by route."""
    used = [
        {
            wire.route
            for (sphere, _), cell in grow_circuit(grow(creature)).items()
            for wire in cell.wires
            if wire.source and (wire.source[0] != sphere or wire.route == "spinal")
        }
        for creature in population
    ]
    return {route: float(np.mean([route in routes for routes in used])) for route in ROUTES}
