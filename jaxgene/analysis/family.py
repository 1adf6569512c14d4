"""The last champion's line of descent, and the steps in it that mattered."""

import itertools
from typing import NamedTuple

from jaxgene.analysis import matches, panels
from jaxgene.analysis.knockouts import chance_of_fall
from jaxgene.analysis.progress import cached, spread
from jaxgene.genome.creature import Creature, dummy
from jaxgene.genome.reflexes import in_words
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import packed
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.run import Run

_SHOWN = 12
_SIGNIFICANCE = 0.01  # of each step, so that about one line in ten has a false star


class Ancestor(NamedTuple):
    generation: int
    member: int
    creature: Creature
    changes: list[str]  # since the one before


class Milestone(NamedTuple):
    ancestor: Ancestor
    won: float  # shares of its fights against `dummy` and panel 1
    lost: float
    fitness: float  # its mean there
    mattered: bool  # it does better there than the one before, beyond chance


def family_line(run: Run, last: int = -1) -> list[tuple[int, int]]:
    """Generations and members up to the champion of `last`, by primary parents for as far as they
    are known. Those that are the same creature as their parent are left out."""
    generation = run.index(last)
    member, line, oldest = run.metrics[generation]["champion"], [], []
    with run.despite_damage("The family is followed no further."):
        while generation >= 0:
            stored = run.read(generation, "parents", "unchanged", optional="parent_gaps")
            oldest = [(generation, member)]
            if (parent := int(stored["parents"][member, 0])) < 0:
                break
            line += oldest * (not stored["unchanged"][member])
            generation -= 1 + (
                int(stored["parent_gaps"][member, 0]) if "parent_gaps" in stored else 0
            )
            member = parent
    return sorted({*line, *oldest})


def ancestors(run: Run, most: int, last: int = -1) -> list[Ancestor]:
    """Evenly along the line, and ending with the champion."""
    line = family_line(run, last)
    line = [line[k] for k in spread(len(line), most)] if line else []
    creatures = [run.population(generation)[member] for generation, member in line]
    return [
        Ancestor(*line[k], creature, changes(creatures[k - 1], creature) if k else [])
        for k, creature in enumerate(creatures)
    ]


def milestones(run: Run, starts: int, backend: Choice = "auto") -> list[Milestone]:
    line = ancestors(run, _SHOWN)
    creatures = [step.creature for step in line]
    arena = open_arena(run.settings.rules, backend)
    # Alone, it would do the very same before each judge.
    judges = [dummy(), *(() if arena.rules.game.solo else panels.judges(1, arena))]

    def compute() -> list[tuple]:
        met = matches.meet(arena, creatures, judges, starts)
        fitness, won = met["fitness"].astype(float), matches.won(met).mean(axis=(1, 2)).tolist()
        steps = itertools.pairwise(fitness[..., 0] - fitness[..., 1])
        chances = [1, *(chance_of_fall(later, earlier[None])[0] for earlier, later in steps)]
        return [
            (*shares, float(own[..., 0].mean()), bool(chance < _SIGNIFICANCE))
            for shares, own, chance in zip(won, fitness, chances, strict=True)
        ]

    results = (
        cached(run, "family", [*creatures, *judges], (starts, backend), compute) if line else []
    )
    return [Milestone(step, *result) for step, result in zip(line, results, strict=True)]


def changes(parent: Creature, child: Creature) -> list[str]:
    """In plain words."""
    (old, was_felt), (new, felt) = ((packed(c), _senses(c)) for c in (parent, child))
    found = _counted(new.size - old.size, "sphere") or ["reshaped"] * (
        _shape(parent) != _shape(child)
    )
    found += _counted(len(new.neurons) - len(old.neurons), "neuron")
    found += [f"now senses {name}" for name in sorted(felt - was_felt)]
    found += [f"no longer senses {name}" for name in sorted(was_felt - felt)]
    if new.reflexes.any() and not found:
        change = new.reflexes.sum(axis=0) - old.reflexes.sum(axis=0)
        found = [f"more: {words}" for words, _ in in_words(change.tolist())[:1]]
    return found or ["brain retuned" if old.digest != new.digest else "the same"]


def _counted(gain: int, thing: str) -> list[str]:
    plural = "s" * (abs(gain) > 1)
    return [f"{abs(gain)} {thing}{plural} {'more' if gain > 0 else 'fewer'}"] * bool(gain)


def _shape(creature: Creature) -> list[tuple]:
    return [(sphere.radius, sphere.position) for sphere in grow(creature)]


def _senses(creature: Creature) -> set[str]:
    read = {s[1] for cell in grow_circuit(grow(creature)).values() for s in cell.sources if s}
    kinds = {
        "root": "the enemy's root",
        "enemy": "the enemy's body",
        "joint": "its joints",
        "centre": "the centre",
        "ball": "the ball",
        "goal": "the goal",
    }
    return {
        next((words for key, words in kinds.items() if key in name), name)
        for name in read.intersection(ALL_SENSORS)
    }
