"""Working complexity: the spheres, neurons and reflexes without which a creature does worse."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from jaxgene.analysis import matches, panels
from jaxgene.games import COMBAT, Game
from jaxgene.genome.creature import Creature, dummy
from jaxgene.genome.reflexes import NAMES
from jaxgene.phenotype.circuit import Address, grow_circuit
from jaxgene.phenotype.develop import Sphere, grow
from jaxgene.phenotype.pack import pack, packed
from jaxgene.sim.arena import Arena
from jaxgene.store.match_setup import ArenaUsed

# Fights are chaotic, so nearly any knockout changes some result. A part counts only if the loss is
# beyond chance, which lets about this share of idle parts through.
_SIGNIFICANCE = 0.01
_LEAST_ERROR = 0.1  # points; fights that all end alike would make any fall seem certain
_WHOLE = 4  # times as many starts for the whole creature, since every knockout is held against it
_ALONE = 4  # times as many starts in a game for one


class Knockouts(NamedTuple):
    """What `knockouts` gives. A part's *worth* is the points that the creature loses without it, in
    an average fight. The method is in docs/report.md#working-complexity.

        print(jaxgene.knockouts("hedgehog", ["dummy"], starts=2).spheres)
    """

    spheres: dict[int, float]  # each one's worth, by its number
    neurons: dict[Address, float]  # each live one's worth, by its sphere's number and its ID
    working_spheres: list[int]  # those whose worth is beyond chance
    working_neurons: list[Address]  # likewise
    conclusive: bool  # False if no fight was decided and no part was seen to work
    starts: int  # how many different fights each knockout had against each opponent
    arena: ArenaUsed | None = None  # which settings were used
    reflexes: Mapping[str, float] = {}  # each signal's worth, in all its spheres
    working_reflexes: Sequence[str] = ()  # those whose worth is beyond chance


def usual_opponents(arena: Arena) -> list[Creature]:
    """A weak creature loses to the whole panel with or without a part, but still hunts `dummy`."""
    return [dummy(), *panels.judges(2, arena)]


def knock_out(
    arena: Arena, creature: Creature, opponents: Sequence[Creature], starts: int, seat: int = 0
) -> Knockouts:
    """Each sphere but the root, each live neuron and each reflex signal, in turn. In a game with
    roles, it has that of `seat`."""
    game = arena.rules.game
    opponents = [dummy()] if game.solo else opponents
    # With no panel to meet, it takes more starts to tell a loss from chance.
    starts *= _ALONE if game.solo else 1
    body, whole = grow(creature), packed(creature)
    others = list({packed(c).digest: packed(c) for c in opponents}.values())  # each counts once
    spheres = list(range(1, len(body)))
    neurons = [address for address, cell in grow_circuit(body).items() if cell.neuron]
    if not spheres:
        return Knockouts({}, {}, [], [], True, starts)
    maimed = [pack(_without(body, i)) for i in spheres]
    maimed += [whole.silenced(k) for k in range(len(neurons))]
    signals = np.flatnonzero(whole.reflexes.any(axis=0)).tolist()
    maimed += map(whole.without_reflexes, signals)
    met = matches.meet(arena, [whole], others, _WHOLE * starts, seat)[0]
    before, after = (
        _points(met, game),
        _points(matches.meet(arena, maimed, others, starts, seat), game),
    )
    worth = (before.mean() - after.mean(axis=(1, 2))).round(2).tolist()
    works = (chance_of_fall(before, after) < _SIGNIFICANCE).tolist()
    places = list(enumerate(signals, len(spheres) + len(neurons)))
    return Knockouts(
        dict(zip(spheres, worth, strict=False)),
        dict(zip(neurons, worth[len(spheres) :], strict=False)),
        [i for i, yes in zip(spheres, works, strict=False) if yes],
        [a for a, yes in zip(neurons, works[len(spheres) :], strict=False) if yes],
        conclusive=any(works) or bool(matches.won(met).any()),
        starts=after.shape[-1],
        reflexes={NAMES[k]: worth[at] for at, k in places},
        working_reflexes=[NAMES[k] for at, k in places if works[at]],
    )


def _points(met: np.ndarray, game: Game) -> np.ndarray:
    """In combat, the lead in fitness. Both sides of a draw score alike, so there it is the fitness
    itself, which lies between the leads of a loss and of a win."""
    ours, theirs = np.moveaxis(met["fitness"].astype(float), -1, 0)
    return ours - theirs * (matches.won(met).any(axis=-1) & (game is COMBAT))


def chance_of_fall(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Of so large a fall by luck, in a t-test within opponents. `before` is [opponents, starts],
    and `after` [knockouts, opponents, starts]."""
    squares = before.var(axis=-1).sum() * before.shape[-1] + after.var(-1).sum(-1) * after.shape[-1]
    freedom = before.size + after[0].size - 2 * len(before)
    error = np.sqrt(squares / freedom * (1 / before.size + 1 / after[0].size))
    return stats.t.sf(
        (before.mean() - after.mean(axis=(1, 2))) / np.maximum(error, _LEAST_ERROR), freedom
    )


def _without(body: tuple[Sphere, ...], sphere: int) -> tuple[Sphere, ...]:
    stem = body[sphere].path
    kept = [i for i, other in enumerate(body) if other.path[: len(stem)] != stem]
    return tuple(body[i]._replace(parent=kept.index(body[i].parent) if i else -1) for i in kept)
