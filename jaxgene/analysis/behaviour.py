"""What creatures do: speed, tracking, use of their senses and of their wiring."""

from collections.abc import Sequence

import numpy as np

from jaxgene.games import starts as seeded
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow, root_exposure
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.settings.rules import MAX_FITNESS
from jaxgene.sim.arena import Arena

ROUTES = ("root", "child", "spinal")
GAIT = {"pace": "path", "power": "work", "airborne": "airborne_seconds"}  # each of these a second
_CRIPPLED = 0.1  # of the way to the dummy


def closed_share(outcomes: np.ndarray, creature: int) -> np.ndarray:
    """How much of the way to its opponent a creature came in each fight: all of it, if it won."""
    fitness = outcomes["fitness"][outcomes["creatures"] == creature]
    return np.minimum(fitness / (MAX_FITNESS / 2), 1.0)


def hit_rate(outcomes: np.ndarray, creature: int) -> float:
    """A touch of root on root is a draw, so it is no hit."""
    return float((outcomes["fitness"][outcomes["creatures"] == creature] == MAX_FITNESS).mean())


def against_dummy(
    arena: Arena, everyone: Sequence[Phenotype], outcomes: np.ndarray, creature: int
) -> dict[str, float]:
    """The share of starts with a hit, and its speed: the metres by which its nearest surface came
    nearer to the dummy's, over the seconds that its fights took."""
    closed = arena.first_reaches(everyone, outcomes) - outcomes["closest"]
    metres = np.maximum(closed[outcomes["creatures"] == creature], 0)[outcomes["seconds"] > 0].sum()
    speed = metres / outcomes["seconds"].sum() if metres else 0.0
    return {"hit_rate": hit_rate(outcomes, creature), "speed": float(speed)}


def hunt(arena: Arena, hunters: Sequence[Phenotype], starts: int, any_bearing: bool) -> np.ndarray:
    """Outcomes [hunters, starts] against `dummy`."""
    pairs = np.array([(i, len(hunters)) for i in range(len(hunters))])
    seats, drawn = seeded.series(pairs, starts, 0, arena.rules.arena.spread, any_bearing)
    return arena.fight([*hunters, packed(dummy())], seats, drawn).reshape(len(hunters), starts)


def skills(arena: Arena, creatures: Sequence[Creature], starts: int) -> list[dict[str, float]]:
    """Speed and hit rate from facing starts; hit rate from any bearing, sighted and blinded; and
    the root's exposure."""
    bodies = [packed(creature) for creature in creatures]
    facing = hunt(arena, bodies, starts, False)
    turned = hunt(arena, bodies + [body.blinded() for body in bodies], starts, True)
    return [
        against_dummy(arena, [*bodies, packed(dummy())], facing[i], i)
        | {
            name: hit_rate(turned[k], k)
            for name, k in (("tracking", i), ("tracking_blinded", len(bodies) + i))
        }
        | {"exposure": root_exposure(grow(creature), creature.body)}
        for i, creature in enumerate(creatures)
    ]


def gaits(
    arena: Arena, champions: Sequence[tuple[Creature, ...]], starts: int
) -> list[dict[str, float]]:
    """How each moves in the arena's game, against `dummy` or alone. A measure of a creature with a
    role is named for it, as `prey_pace`."""
    game, still = arena.rules.game, packed(dummy())
    found: list[dict[str, float]] = [{} for _ in champions]
    for seat, prefix in enumerate([f"{role}_" for role in game.roles] or [""]):
        bodies = [packed(team[-seat]) for team in champions]
        pairs = np.roll([(i, i if game.solo else len(bodies)) for i in range(len(bodies))], seat, 1)
        seats, drawn = seeded.series(pairs, starts, 0, arena.rules.arena.spread, False, False)
        outcomes = arena.fight([*bodies, still], seats, drawn).reshape(len(bodies), starts)
        for row, own in zip(found, outcomes, strict=True):
            seconds = max(float(own["seconds"].sum()), 1e-9)
            for name, measure in GAIT.items():
                row[prefix + name] = float(np.nan_to_num(own[measure][:, seat]).sum()) / seconds
    return found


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
