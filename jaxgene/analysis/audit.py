"""Does a creature live on a fault of the physics?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.analysis import faults
from jaxgene.analysis.behaviour import against_dummy
from jaxgene.analysis.distinct import distinct_starts
from jaxgene.games import starts as seeded
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.pack import packed
from jaxgene.phenotype.policy import policy_of
from jaxgene.settings.rules import Rules
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.sim.mujoco.fight import fight_in_mujoco

_SHARE = 0.05  # of starts that may sink or gain energy
_ENERGY_GAIN = 0.01
_CENTRE_DRIFT = 0.01  # m
_SPIN_DRIFT = 0.01  # kg m^2/s; less than this is no fault, however well MuJoCo does
_HIT_RATE_LOSS = 0.3  # wider than the noise between two sets of 32 chaotic fights
PEERS = ("quarter_step", "brax", "mujoco")


def audit(
    creature: Creature,
    rules: Rules,
    starts: int = 32,
    seed: int = 0,
    peers: Sequence[str] = PEERS,
    backend: Choice = "auto",
) -> dict[str, Any]:
    """Measurements, the faults that they show, and a verdict."""
    arena, pair = open_arena(rules, backend), [packed(creature), packed(dummy())]
    starts = distinct_starts(starts, rules.arena.jitter)
    pairs = np.array([[0, 1], [0, 0]])  # against the dummy, then against itself
    seats, drawn = seeded.series(pairs, starts, seed, rules.arena.jitter, False)
    outcomes, depths, commands = arena.fight(pair, seats, drawn), [], []
    for k, frames in enumerate(arena.record(pair, seats, drawn)):
        depths.append(faults.penetration(frames.position[:-1], [pair[i] for i in seats[k]]))
        if k < starts:
            commands.append(frames.motors[:-1, k % 2].copy())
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
    if policy_of(pair[0]):  # fights in MuJoCo run only brains
        peers = [name for name in peers if name != "mujoco"]
    results = {"default": outcomes[:starts]} | {name: elsewhere[name]() for name in peers}
    findings = {
        "creature": creature.name,
        "physics": rules.physics,
        "backend": arena.backend.name,
        "starts": starts,
        "invalid": int(outcomes["broken"].any(axis=1).sum()),
        "contact_overflow": int(outcomes["overflow"].sum()),
        "deepest_penetration": max(0.0, *(float(np.nanmax(depth)) for depth in depths)),
        "sunk_share": float(
            np.mean([faults.stays_sunk(d, 1 / rules.arena.brain_rate) for d in depths])
        ),
        "energy_gain": float(gains.max()),
        "energy_gain_share": float((gains > _ENERGY_GAIN).mean()),
        **faults.flight_drift(arena, pair[0], pose, commands[:8]),
        "dummy": {name: against_dummy(arena, pair, o, 0) for name, o in results.items()},
    }
    found = _faults(findings)
    return findings | {"faults": found, "verdict": "suspect" if found else "sound"}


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
        if name in f["dummy"]:
            loss = f["dummy"]["default"]["hit_rate"] - f["dummy"][name]["hit_rate"]
            checks[f"it hits far less often {where}"] = loss > _HIT_RATE_LOSS
    return [fault for fault, seen in checks.items() if seen]


def describe(f: dict[str, Any]) -> str:
    rows = {
        "Invalid fights": f"{f['invalid']} of {2 * f['starts']}",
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
        label = f"Dummy, {name.replace('_', ' ')}"
        rows[label] = (
            f"hit in {result['hit_rate']:.0%} of starts, closing at {result['speed']:.2f} m/s"
        )
    verdict = f"Suspect: {'; '.join(f['faults'])}." if f["faults"] else "Sound: no fault was found."
    lines = (f"  {label:28}{value}" for label, value in rows.items())
    return "\n".join([f"{f['creature']} in the {f['physics']} engine", *lines, verdict])
