"""Noticing that the user's code gives other results than it did when its run was stopped."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from jaxgene.analysis.verify import why_unrepeatable
from jaxgene.core.errors import DamageError, JaxgeneError
from jaxgene.evolution.breed import BREEDING_VERSION
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.cohorts import Cohorts
from jaxgene.evolution.generation import Result, RunState, play
from jaxgene.sim import replays
from jaxgene.store import info, storage
from jaxgene.store.checkpoints import Checkpoints
from jaxgene.store.run import Run

Facts = dict[str, bytes]  # by what a message calls them


def check_results(run: Run, state_at: Callable[[int], RunState], breeder: Breeder) -> None:
    """Plays a generation again from a checkpoint, and refuses code under which it goes otherwise.
    Code that never repeats itself cannot be judged, and may go on."""
    checkpoints = Checkpoints(run.layout.checkpoints)
    sound = [g for g in checkpoints.steps() if not checkpoints.faults(g, run.generations)]
    known = [g for g in sound if g + 1 in sound or g + 1 < run.generations]
    if not known or not _is_repeatable(run, generation := known[-1]):
        return

    def played() -> Facts:
        results = _results(run, state_at(generation), breeder)
        first = next(results)
        bred = first.snapshot.creatures if generation + 1 in sound else next(results).members
        return _facts(first.outcomes, first.fitness, storage.genotypes_of(bred))

    with contextlib.suppress(DamageError):
        if generation + 1 in sound:
            bred = storage.genotypes_of(state_at(generation + 1).snapshot.creatures)
        else:
            bred = run.read(generation + 1, "genotypes")["genotypes"]
        then, now = _facts(**run.read(generation, "outcomes", "fitness"), offspring=bred), played()
        if now != then and now == played():
            names = " or ".join(f"the {role} {name}" for role, name in run.own_code.items())
            raise JaxgeneError(
                f"{run.path} was started with other code: {names} now gives other "
                f"{next(name for name in now if now[name] != then[name])} in generation "
                f"{generation}. Undo that edit, or start a new run from its creatures."
            )


def _is_repeatable(run: Run, generation: int) -> bool:
    def is_as_now(g: int) -> bool:
        then = info.machine_at(run.info, g)
        return then["breeding_version"] == BREEDING_VERSION and not why_unrepeatable(run, g)

    broken = any(row["invalid"] for row in run.metrics[generation : generation + 2])
    refereed = info.has_this_referee(run.info, generation) or not broken
    return refereed and is_as_now(generation) and is_as_now(generation + 1)


def _facts(outcomes: np.ndarray, fitness: np.ndarray, offspring: np.ndarray) -> Facts:
    return {
        "pairings": outcomes["creatures"].tobytes() + outcomes["start"].tobytes(),
        "results": outcomes["winner"].tobytes() + outcomes["fitness"].tobytes(),
        "fitness": np.nan_to_num(fitness.astype(np.float32)).tobytes(),
        "offspring": offspring.tobytes(),
    }


def _results(run: Run, state: RunState, breeder: Breeder) -> Iterator[Result]:
    runner, arena = Cohorts(state), replays.repeating_arena(run, state.snapshot.generation)
    while True:
        for k in range(len(runner.parts)):
            game = play(runner.parts[k], breeder)
            try:
                fights = next(game)
                while True:
                    outcomes = arena.fight(
                        fights.creatures, fights.seats, fights.starts, fights.physics
                    )
                    fights = game.send(outcomes)
            except StopIteration as ended:
                result = runner.take(k, ended.value)
            if result:
                yield result
