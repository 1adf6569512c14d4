"""Trajectories of named creatures, and of the fights that a run logged."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from jaxgene.arena.arena import Arena
from jaxgene.arena.recording import Recording, record
from jaxgene.arena.world import PHYSICS_VERSION
from jaxgene.backends import Choice, open_arena
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack
from jaxgene.runs.run import Layout, Run

log = logging.getLogger(__name__)


def record_creatures(
    arena: Arena, pair: Sequence[Creature], start: np.ndarray, swap: bool = False
) -> Recording:
    """With every neuron's output, also of those that reach no motor."""
    bodies = [grow(creature) for creature in pair]
    trajectory = record(arena, [pack(body, live_only=False) for body in bodies], start, swap=swap)
    labels = [
        (first + sphere, name)
        for first, body in zip((0, len(bodies[0])), bodies, strict=True)
        for (sphere, name), cell in grow_circuit(body, live_only=False).items()
        if cell.neuron
    ]
    return dataclasses.replace(
        trajectory,
        names=tuple(creature.name for creature in pair),
        neuron_sphere=tuple(sphere for sphere, _ in labels),
        neuron_id=tuple(name for _, name in labels),
    )


def best_fight(outcomes: np.ndarray, member: int, population: int) -> int | None:
    """Of a member's fights against any but past champions, that with its best score, and among
    wins, the one in which the loser came closest."""
    own = outcomes["creatures"] == member
    eligible = np.flatnonzero(own.any(axis=1) & (outcomes["creatures"] < population).all(axis=1))
    merit = (outcomes["fitness"] * np.where(own, 1000.0, 1.0)).sum(axis=1)
    return int(eligible[merit[eligible].argmax()]) if len(eligible) else None


def replay_logged(run: Run, generation: int, fight: int, backend: Choice = "auto") -> Recording:
    """Fight it again. If the physics has changed or it ends otherwise here, prefer the run's stored
    trajectory, and say so."""
    layout = Layout(run.path)
    outcomes = layout.read(generation, "outcomes")["outcomes"]
    if not 0 <= fight < len(outcomes):
        raise JaxgeneError(
            f"generation {generation} has fights 0 to {len(outcomes) - 1}. Pick one."
        )
    logged = outcomes[fight]
    pair = run.fighters(generation, logged["creatures"].tolist())
    then = [entry for entry in run.info["history"] if entry["from_generation"] <= generation][-1]
    stored = layout.trajectory(generation, fight)
    if then["physics_version"] != PHYSICS_VERSION:
        log.warning(
            "This fight was logged under physics version %s, and this is version %s. %s",
            *(then["physics_version"], PHYSICS_VERSION),
            "Using the run's stored trajectory." if stored.exists() else "It is fought anew.",
        )
        if stored.exists():
            return Recording.load(stored)
    if (
        backend == "auto"
        and then["backend"] == "jax"
        and then["physics_version"] == PHYSICS_VERSION
    ):
        backend = "jax"  # only the backend that fought it can repeat it
    arena = open_arena(run.settings.rules, backend)
    trajectory = record_creatures(arena, pair, logged["start"])
    same_time = abs(trajectory.time[-1] - logged["seconds"]) < run.settings.world.time_step / 2
    if same_time and np.array_equal(trajectory.fitness, logged["fitness"]):
        return trajectory
    ending = pair[logged["winner"]].name + " won" if logged["winner"] >= 0 else "nobody won"
    log.warning(
        "The replay diverged from the log. On %s (backend %s), %s after %.2f s; on %s: %s. %s",
        *(then["device"], then["backend"], ending, logged["seconds"]),
        *(arena.describe(), trajectory.summary),
        "Using the run's stored trajectory." if stored.exists() else "This is the diverged fight.",
    )
    return Recording.load(stored) if stored.exists() else trajectory


def champion_fight(run: Run, generation: int, backend: Choice = "auto") -> Recording:
    """A generation's champion in its best fight: as stored, or else fought again here. One that
    only ever met past champions is shown against itself."""
    layout, champion = Layout(run.path), run.metrics[generation]["champion"]
    outcomes, members = layout.read(generation, "outcomes")["outcomes"], run.population(generation)
    fight = best_fight(outcomes, champion, len(members))
    numbers = [champion] * 2 if fight is None else outcomes["creatures"][fight].tolist()
    pair = run.fighters(generation, numbers)
    if fight is not None and layout.trajectory(generation, fight).exists():
        stored = Recording.load(layout.trajectory(generation, fight))
        return dataclasses.replace(stored, names=tuple(creature.name for creature in pair))
    arena = open_arena(run.settings.rules, backend)
    return record_creatures(arena, pair, outcomes["start"][fight or 0])
