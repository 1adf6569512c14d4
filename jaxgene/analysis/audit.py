"""Does a creature live on a fault of the physics?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import faults
from jaxgene.analysis.behaviour import against_dummy
from jaxgene.analysis.matches import distinct_starts
from jaxgene.games import COMBAT
from jaxgene.games import starts as seeded
from jaxgene.games.roles import seat_of
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.pack import Phenotype, packed
from jaxgene.settings.rules import Rules
from jaxgene.sim.arena import PLACEHOLDER, Arena
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.mujoco.fight import fight_in_mujoco

_SHARE = 0.05  # of starts that may sink or gain energy
_ENERGY_GAIN = 0.01
_CENTRE_DRIFT = 0.01  # m
_SPIN_DRIFT = 0.01  # kg m^2/s; less than this is no fault, however well MuJoCo does
_LOSS = 0.3  # of hit rate or score; wider than the noise between two sets of 32 chaotic fights
_SMALL_SCORE = 10  # points or metres; a smaller one may lose as much as this one
PEERS = ("quarter_step", "mujoco")  # and "brax" if asked, which takes a minute to compile


def audit(
    creature: Creature,
    rules: Rules,
    starts: int = 32,
    seed: int = 0,
    peers: Sequence[str] = PEERS,
    backend: Choice = "auto",
    role: str | None = None,
) -> dict[str, Any]:
    """Measurements, the faults that they show, and a verdict."""
    arena = open_arena(rules, backend)
    pair = [*arena.admit([creature]), packed(dummy())]
    game, spread = rules.game, rules.arena.spread
    seat = seat_of(creature, game, role)
    starts = distinct_starts(starts, spread) if spread or game.alternates else 1
    pairs = [[0, 0]] if game.solo else [[seat, 1 - seat], [0, 0]]  # the dummy, then itself
    seats, drawn = seeded.series(np.array(pairs), starts, seed, spread, False, game.alternates)
    outcomes, depths, commands = arena.fight(pair, seats, drawn), [], []
    for k, frames in enumerate(arena.record(pair, seats, drawn)):
        present = [pair[0], PLACEHOLDER] if game.solo else [pair[i] for i in seats[k]]
        depths.append(faults.penetration(frames.position[:-1], present))
        if k < starts:
            commands.append(frames.motors[:-1, seats[k].argmin()].copy())
    pose = arena.settle(pair)[0].pose
    gains = faults.energy_gains(arena, pair[0], pose, commands)

    seats, drawn = seats[:starts], drawn[:starts]
    finer = rules.world.model_copy(update={"time_step": rules.world.time_step / 4})
    elsewhere = {
        "quarter_step": lambda: open_arena(rules._replace(world=finer), backend).fight(
            pair, seats, drawn
        ),
        "brax": lambda: open_arena(rules._replace(physics="brax")).fight(pair, seats, drawn),
        "mujoco": lambda: fight_in_mujoco(arena, pair, seats, drawn),
    }
    if creature.policy:  # fights in MuJoCo run only brains
        peers = [name for name in peers if name != "mujoco"]
    if game.ball:  # which Brax's physics lacks
        peers = [name for name in peers if name != "brax"]
    results = {"default": outcomes[:starts]} | {name: elsewhere[name]() for name in peers}
    # A fight that MuJoCo cannot finish says nothing about the creature.
    failed = results.get("mujoco", outcomes[:0])["broken"].any(axis=1)
    if not failed.all():
        results["mujoco"] = results["mujoco"][~failed]
    findings = {
        "creature": creature.name,
        "physics": rules.physics,
        "backend": arena.backend.name,
        "game": rules.arena.game,
        "starts": starts,
        "fights": len(outcomes),
        "invalid": int(outcomes["broken"].any(axis=1).sum()),
        "invalid_in_mujoco": int(failed.sum()),
        "contact_overflow": int(outcomes["overflow"].sum()),
        "deepest_penetration": max(0.0, *(float(np.nanmax(depth)) for depth in depths)),
        "sunk_share": float(
            np.mean([faults.stays_sunk(d, 1 / rules.arena.brain_rate) for d in depths])
        ),
        "energy_gain": float(gains.max()),
        "energy_gain_share": float((gains > _ENERGY_GAIN).mean()),
        **faults.flight_drift(arena, pair[0], pose, commands[:8]),
        "dummy": {name: _skill(arena, pair, o) for name, o in results.items()},
    }
    found = _faults(findings)
    return findings | {"faults": found, "verdict": "suspect" if found else "sound"}


def _skill(arena: Arena, pair: Sequence[Phenotype], outcomes: np.ndarray) -> dict[str, float]:
    """How well the first of the pair did, against the dummy or alone."""
    if arena.rules.game is COMBAT:
        return against_dummy(arena, pair, outcomes, 0)
    own = outcomes["fitness"][np.arange(len(outcomes)), outcomes["creatures"].argmin(axis=1)]
    return {"score": float(own.mean())}


def _faults(f: dict[str, Any]) -> list[str]:
    allowed_spin = max(f["mujoco_angular_momentum_drift"], _SPIN_DRIFT)
    checks = {
        "some of its fights are invalid": f["invalid"] > 0,
        "some of its contacts are dropped": f["contact_overflow"] > 0,
        "its spheres sink and stay sunk": f["sunk_share"] > _SHARE,
        "it gains energy with its motors off": f["energy_gain_share"] > _SHARE,
        "it swims through the air": f["centre_drift"] > _CENTRE_DRIFT,
        "it gains spin from nothing": f["angular_momentum_drift"] > allowed_spin,
    }
    # Brax's joints are soft and its friction is approximate, so it is shown but not judged by.
    for name, where in (("quarter_step", "at a quarter of the step"), ("mujoco", "in MuJoCo")):
        here, there = f["dummy"]["default"], f["dummy"].get(name, {})
        if name == "mujoco" and 2 * f["invalid_in_mujoco"] > f["starts"]:
            continue
        if "hit_rate" in there:
            checks[f"it hits far less often {where}"] = here["hit_rate"] - there["hit_rate"] > _LOSS
        if "score" in there:
            allowed = _LOSS * max(abs(here["score"]), _SMALL_SCORE)
            checks[f"it scores far less {where}"] = here["score"] - there["score"] > allowed
    return [fault for fault, seen in checks.items() if seen]


def describe(f: dict[str, Any]) -> str:
    rows = {
        "Invalid fights": f"{f['invalid']} of {f['fights']}",
        "Contact overflow": f["contact_overflow"],
        "Deepest penetration": f"{f['deepest_penetration']:.1%} of a radius",
        "Fights sunk 10% for 0.1 s": f"{f['sunk_share']:.0%}",
        "Energy gained, motors off": f"{f['energy_gain']:.2%} at most; over 1% in "
        f"{f['energy_gain_share']:.0%} of starts",
        "Centre's drift in flight": f"{f['centre_drift'] * 1000:.2f} mm",
        "Spin gained in flight": f"{f['angular_momentum_drift']:.2g} kg m^2/s (MuJoCo: "
        f"{f['mujoco_angular_momentum_drift']:.2g})",
    }
    for name, result in f["dummy"].items():
        alone = f["fights"] == f["starts"]
        rows[f"{'Alone' if alone else 'Dummy'}, {name.replace('_', ' ')}"] = (
            f"a mean score of {result['score']:.1f} in {f['game']}"
            if "score" in result
            else f"hit in {result['hit_rate']:.0%} of starts, closing at {result['speed']:.2f} m/s"
        )
    if failed := f["invalid_in_mujoco"]:
        rows["Not judged"] = f"the {failed} of {f['starts']} starts that MuJoCo could not finish"
    verdict = f"Suspect: {'; '.join(f['faults'])}." if f["faults"] else "Sound: no fault was found."
    lines = (f"  {label:28}{value}" for label, value in rows.items())
    return "\n".join([f"{f['creature']} in the {f['physics']} engine", *lines, verdict])
