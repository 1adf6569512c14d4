"""Trajectories of named creatures, and of the fights that a run logged."""

import dataclasses
import logging
import math
from collections.abc import Sequence

import numpy as np

from jaxgene.core.errors import one_line, whole_number
from jaxgene.games.outcomes import physics_of
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack, packed
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim.arena import Arena, Physics
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.recording import Recording, other_way_round
from jaxgene.store import info
from jaxgene.store.run import Run

log = logging.getLogger(__name__)
_SQUARE = np.zeros(3, np.float32)  # the start with no jitter


def record_creatures(
    arena: Arena,
    pair: Sequence[Creature],
    start: np.ndarray = _SQUARE,
    swap: bool = False,
    physics: Physics = None,
) -> Recording:
    """With every neuron's output, also of those that reach no motor."""
    playing = pair[: 2 - arena.rules.game.solo]
    bodies = [grow(creature) for creature in playing]
    whole = [packed(c) if c.policy else pack(grow(c), live_only=False) for c in pair]
    [trajectory] = arena.recordings(
        whole, np.array([[0, 1]]), start[None], np.array([swap]), physics
    )
    labels = [
        (first + sphere, name)
        for first, body in zip((0, len(bodies[0])), bodies, strict=False)
        for (sphere, name), cell in grow_circuit(body, live_only=False).items()
        if cell.neuron
    ]
    return dataclasses.replace(
        trajectory,
        names=(*(creature.name for creature in playing), "")[:2],
        neuron_sphere=tuple(sphere for sphere, _ in labels),
        neuron_id=tuple(name for _, name in labels),
    )


def best_fight(outcomes: np.ndarray, member: int, population: float) -> int | None:
    """Of a member's fights against those numbered below `population`, that with its best score,
    and among wins, the one in which the loser came closest."""
    own = outcomes["creatures"] == member
    eligible = np.flatnonzero(own.any(axis=1) & (outcomes["creatures"] < population).all(axis=1))
    merit = (outcomes["fitness"] * np.where(own, 1000.0, 1.0)).sum(axis=1)
    return int(eligible[merit[eligible].argmax()]) if len(eligible) else None


def fight_to_store(
    arena: Arena, pair: Sequence[Creature], outcome: np.ndarray, generation: int
) -> bytes:
    named = [
        dataclasses.replace(creature, name=f"member {n} of generation {generation}")
        if n >= 0
        else creature
        for n, creature in zip(outcome["creatures"].tolist(), pair, strict=True)
    ]
    return record_creatures(arena, named, outcome["start"], False, physics_of(outcome)).to_npz()


def fight_to_store_again(run: Run, generation: int) -> bytes:
    outcomes, members = run.read(generation, "outcomes")["outcomes"], run.population(generation)
    outcome = outcomes[best_fight(outcomes, run.metrics[generation]["champion"], len(members))]
    pair = run.fighters(generation, outcome["creatures"].tolist())
    arena = repeating_arena(run, generation)
    return fight_to_store(arena, pair, outcome, generation)


def repeating_arena(run: Run, generation: int, backend: Choice = "auto") -> Arena:
    """With the backend and the referee of that generation, since only they repeat its fights."""
    then = info.machine_at(run.info, generation)
    if backend == "auto" and (then["backend"], then["physics_version"]) == ("jax", PHYSICS_VERSION):
        backend = "jax"
    return open_arena(run.settings.rules, backend).changed(
        ends_on_sinking="referee_version" in then
    )


def _stored(run: Run, generation: int, fight: int) -> Recording | None:
    path = run.layout.trajectory(generation, fight)
    with run.despite_damage("The fight is fought again."):
        return Recording.load(path) if path.exists() else None
    return None


def replay_logged(run: Run, generation: int, fight: int, backend: Choice = "auto") -> Recording:
    """Fight it again. If the physics has changed or it ends otherwise here, prefer the run's stored
    trajectory, and say so."""
    outcomes = run.read(generation, "outcomes")["outcomes"]
    fight = whole_number(f"a fight of generation {generation}", fight, 0, len(outcomes) - 1)
    logged = outcomes[fight]
    pair = run.fighters(generation, logged["creatures"].tolist())
    then, stored = info.machine_at(run.info, generation), _stored(run, generation, fight)
    if then["physics_version"] != PHYSICS_VERSION:
        log.warning(
            "This fight was logged under physics version %s, and this is version %s. %s",
            *(then["physics_version"], PHYSICS_VERSION),
            "Using the run's stored trajectory." if stored else "It is fought anew.",
        )
        if stored:
            return stored
    arena = repeating_arena(run, generation, backend)
    trajectory = record_creatures(arena, pair, logged["start"], False, physics_of(logged))
    same_time = abs(trajectory.time[-1] - logged["seconds"]) < run.settings.world.time_step / 2
    if same_time and np.array_equal(trajectory.fitness, logged["fitness"]):
        return trajectory
    winner = one_line(pair[logged["winner"]].name) if logged["winner"] >= 0 else "nobody"
    log.warning(
        "The replay diverged from the log. On %s (backend %s), %s won after %.2f s; on %s: %s. %s",
        *(then["device"], then["backend"], winner, logged["seconds"]),
        *(arena.describe(), trajectory.summary),
        "Using the run's stored trajectory." if stored else "This is the diverged fight.",
    )
    return stored or trajectory


def champion_fight(
    run: Run, generation: int, backend: Choice = "auto"
) -> tuple[Recording, list[Creature]]:
    """A generation's champion, listed first, in its best fight with another: as stored, or else
    fought again here. Failing that, it fights `dummy`. Also gives the two."""
    champion, arena = run.champion(generation), open_arena(run.settings.rules, backend)
    solo = arena.rules.game.solo
    with run.despite_damage():
        outcomes = run.read(generation, "outcomes")["outcomes"]
        member = run.metrics[generation]["champion"]
        others = np.flatnonzero((outcomes["creatures"] != member).any(axis=1) | solo)
        if (best := best_fight(outcomes[others], member, math.inf)) is not None:
            fight = int(others[best])
            seats = outcomes["creatures"][fight].tolist()
            seat = seats.index(member)
            pair = [champion, *run.fighters(generation, [seats[1 - seat]])]
            if stored := _stored(run, generation, fight):
                stored = other_way_round(stored) if seat else stored
                return dataclasses.replace(
                    stored, names=(champion.name, "" if solo else pair[1].name)
                ), pair
            start, physics = outcomes["start"][fight], physics_of(outcomes[fight])
            return record_creatures(arena, pair, start, bool(seat), physics), pair
    pair = [champion, dummy()]
    return record_creatures(arena, pair), pair
